#include "core/train/fit/weight_names.h"

#include <algorithm>
#include <optional>

#include "core/base/error.h"

namespace stagecraft {
namespace {

/// By their unwrapped form.
using WrappedNames = std::map<std::string, std::string>;

/// The file's names begin with `saved` where the model's begin with `own`. One of the two is empty.
struct Prefixes {
  std::string saved;
  std::string own;

  auto operator<=>(const Prefixes&) const = default;
};

/// Those under which more names match than without any.
std::optional<Prefixes> best_prefixes(const WrappedNames& saved, const WrappedNames& own, const std::string& path) {
  std::map<Prefixes, int> votes;
  for (const bool in_file : {true, false}) {
    const WrappedNames &longer = in_file ? saved : own, &shorter = in_file ? own : saved;
    for (const auto& [name, wrapped] : longer) {
      for (auto dot = name.find('.'); dot != std::string::npos; dot = name.find('.', dot + 1)) {
        const std::string prefix = name.substr(0, dot + 1);
        if (shorter.contains(name.substr(dot + 1))) ++votes[in_file ? Prefixes{prefix, ""} : Prefixes{"", prefix}];
      }
    }
  }
  const auto as_they_are = std::ranges::count_if(saved, [&](const auto& it) { return own.contains(it.first); });
  const auto best = std::ranges::max_element(votes, {}, [](const auto& it) { return it.second; });
  if (best == votes.end() || best->second <= as_they_are) return std::nullopt;
  const auto rival =
      std::find_if(std::next(best), votes.end(), [&](const auto& it) { return it.second == best->second; });
  if (rival != votes.end()) {
    refuse("several-prefixes",
           "@weights {}: fits the model with the prefix '{}{}' as well as with '{}{}'. Save the tensors under the "
           "model's names.",
           path, best->first.saved, best->first.own, rival->first.saved, rival->first.own);
  }
  return best->first;
}

}  // namespace

std::string unwrapped_name(const std::string& name) {
  std::string plain = "." + name;
  for (const std::string_view wrapper : {"._orig_mod.", "._fsdp_wrapped_module.", "._checkpoint_wrapped_module."}) {
    for (auto at = plain.find(wrapper); at != std::string::npos; at = plain.find(wrapper))
      plain.erase(at, wrapper.size() - 1);
  }
  constexpr std::string_view kParallel = ".module.";
  while (plain.starts_with(kParallel)) plain.erase(0, kParallel.size() - 1);
  // The first BERT files have TensorFlow's words, which Transformers too translates.
  if (plain.ends_with(".LayerNorm.gamma")) plain.replace(plain.rfind('.'), std::string::npos, ".weight");
  if (plain.ends_with(".LayerNorm.beta")) plain.replace(plain.rfind('.'), std::string::npos, ".bias");
  return plain.substr(1);
}

SavedTensors under_own_names(const SavedTensors& saved, Graph& graph, const std::string& path) {
  WrappedNames saved_names, own_names;
  bool complete = true;
  for (const State& state : graph.state) {
    for (const std::string& name : state.names) own_names[unwrapped_name(name)] = name;
    const auto is_saved = [&](const std::string& name) { return saved.contains(name); };
    complete = complete && (!state.parameter || std::ranges::any_of(state.names, is_saved));
  }
  if (complete) return saved;
  for (const auto& [name, tensor] : saved) {
    if (const auto [other, added] = saved_names.emplace(unwrapped_name(name), name); !added)
      refuse("name-twice", "@weights {}: has both '{}' and '{}'. Keep one of them.", path, other->second, name);
  }
  const auto prefixes = best_prefixes(saved_names, own_names, path);
  if (prefixes) {
    graph.notes.push_back(
        prefixes->own.empty()
            ? diagnose("prefix-dropped", "@weights {}: its names are read without their '{}'.", path, prefixes->saved)
            : diagnose("prefix-added", "@weights {}: is loaded into the model's '{}*'.", path, prefixes->own));
  }
  SavedTensors named;
  for (const auto& [name, wrapped] : saved_names) {
    const bool has_prefix = prefixes && name.starts_with(prefixes->saved);
    const std::string moved = has_prefix ? prefixes->own + name.substr(prefixes->saved.size()) : name;
    if (own_names.contains(moved) && has_prefix) {
      named[own_names.at(moved)] = saved.at(wrapped);
    } else {
      named.emplace(own_names.contains(name) ? own_names.at(name) : moved, saved.at(wrapped));
    }
  }
  return named;
}

}  // namespace stagecraft
