#include "core/train/fit/weight_fit.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <regex>
#include <set>

#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/base/text.h"
#include "core/train/fit/weight_names.h"

namespace stagecraft {
namespace {

/// "layers.0.norm." for "layers.0.norm.weight"
std::string module_part(const std::string& name) { return name.substr(0, name.rfind('.') + 1); }

/// "layers.#.norm.weight", which a tensor shares with its like in other layers.
std::string numberless(const std::string& name) {
  static const std::regex kNumber(R"((^|\.)\d+(?=\.))");
  return std::regex_replace(unwrapped_name(name), kNumber, "$1#");
}

/// "layers.0." for what lies in a module of that numbered block; else empty.
std::string numbered_block(const std::string& name) {
  static const std::regex kBlock(R"(^.*\.\d+\.(?=[^.]+\.))");
  std::smatch block;
  return std::regex_search(name, block, kBlock) ? block.str() : "";
}

/// Whether these entries of the state are the last layers: every parameter that is read only with or after them is one
/// of them.
bool is_head(const Dag& dag, const std::vector<int>& entries) {
  std::vector<bool> reached(dag.nodes.size());
  for (const int index : entries) {
    for (const int node : dag.state[index].readers) reached[node] = true;
  }
  const Adjacency adjacency = adjacency_of(dag);
  for (int node = 0; node < count_of(dag.nodes); ++node) {
    for (const int next : adjacency.successors[node]) reached[next] = reached[next] || reached[node];
  }
  bool has_body = false;
  for (int index = 0; index < count_of(dag.state); ++index) {
    const DagState& state = dag.state[index];
    if (!state.parameter || state.readers.empty() || contains(entries, index)) continue;
    if (std::ranges::all_of(state.readers, [&](int node) { return reached[node]; })) return false;
    has_body = true;
  }
  return has_body;
}

/// Holds the weights against the model.
class WeightFit {
 public:
  WeightFit(const Model& model, const StateDict& weights, const std::string& path)
      : model_(model), state_(model.graph.state), weights_(weights), path_(path) {
    std::set<std::string> known;
    for (int index = 0; index < count_of(state_); ++index) {
      known.insert(state_[index].names.begin(), state_[index].names.end());
      if (const SavedTensor* given = weights.find(state_[index].names)) {
        (given->type.shape == type(index).shape ? loaded_ : resized_).push_back(index);
      } else if (state_[index].persistent && !is_counter(name(index))) {
        missing_.push_back(index);
      }
    }
    for (const auto& [name, tensor] : weights.tensors()) {
      // What a checkpoint holds beside the weights has a slash in its name.
      if (!known.contains(name) && !is_counter(name) && name.find('/') == std::string::npos) unused_.push_back(name);
    }
  }

  void check() const {
    if (!resized_.empty()) check_resized();
    if (!missing_.empty()) check_missing();
    check_unused();
    for (const int index : loaded_) check_loaded(index);
  }

  /// Of the model's head, by name: why it is not loaded.
  std::map<std::string, Diagnostic> left_out() const {
    std::map<std::string, Diagnostic> reasons;
    for (const int index : resized_) reasons[name(index)] = sizes_of(index);
    for (const int index : missing_) reasons[name(index)] = diagnose("tensor-missing", "'{}' is missing", name(index));
    return reasons;
  }

  const std::vector<std::string>& unused() const { return unused_; }

 private:
  /// PyTorch too does without these, which the older of torchvision's files lack.
  static bool is_counter(const std::string& name) { return name.ends_with("num_batches_tracked"); }

  const std::string& name(int index) const { return state_[index].names.front(); }
  const TensorType& type(int index) const { return model_.graph.values[state_[index].value].type; }
  const TensorType& given(int index) const { return weights_.find(state_[index].names)->type; }
  const Shape& shape_in_file(const std::string& name) const { return weights_.tensors().at(name).type.shape; }

  Diagnostic sizes_of(int index) const {
    return diagnose("tensor-resized", "'{}' is {}, but the model's is {}", name(index),
                    format_shape(given(index).shape), format_shape(type(index).shape));
  }

  void check_resized() const {
    const bool from_zoo = model_.graph.archive.empty();
    const auto wants_colour = [&](int index) {
      const Shape &saved = given(index).shape, &own = type(index).shape;
      return saved.size() == 4 && own.size() == 4 && saved[1] == 3 && own[1] == 1;
    };
    if (from_zoo && std::ranges::any_of(resized_, wants_colour)) {
      refuse("weights-for-colour",
             "@weights {}: are for colour images, but the data's are grey. To read them as colour, give three means: "
             "@mean=0.485,0.456,0.406.",
             path_);
    }
    const bool parameters = std::ranges::all_of(resized_, [&](int index) { return state_[index].parameter; });
    if (parameters && missing_.empty() && is_head(model_.nodes.dag, resized_)) return;
    refuse("weights-resized", "@weights {}: {}. Give the weights of this model{}.", path_, sizes_of(resized_.front()),
           from_zoo ? diagnose("or-image-size", ", or the @image-size that they were made for") : Diagnostic());
  }

  /// A head is whole modules at the end, and the smaller part. More of the layers that the body has are no head, though
  /// a Sequential's last one is.
  bool lacks_only_a_head() const {
    std::set<std::string> modules, loaded_modules, loaded_kinds;
    for (const int index : loaded_) {
      loaded_modules.insert(module_part(name(index)));
      loaded_kinds.insert(numberless(name(index)));
    }
    bool repeats = false;
    for (const int index : missing_) {
      if (loaded_modules.contains(module_part(name(index)))) return false;
      modules.insert(module_part(name(index)));
      repeats |= loaded_kinds.contains(numberless(name(index)));
    }
    return missing_.size() <= loaded_.size() && (!repeats || modules.size() == 1) &&
           is_head(model_.nodes.dag, missing_);
  }

  void check_missing() const {
    std::multimap<Shape, std::string> spare;
    for (const std::string& it : unused_) spare.emplace(shape_in_file(it), it);
    std::vector<std::pair<std::string, std::string>> twins;
    for (const int index : missing_) {
      if (const auto twin = spare.lower_bound(type(index).shape);
          twin != spare.end() && twin->first == type(index).shape)
        twins.emplace_back(name(index), spare.extract(twin).mapped());
    }
    const bool all_paired = twins.size() == missing_.size() && spare.empty();
    if (!all_paired && lacks_only_a_head()) return;
    if (2 * twins.size() > missing_.size()) {
      refuse("weights-renamed",
             "@weights {}: its tensors seem to be renamed: it has no '{}', but others of that shape, such as '{}' ({} "
             "tensor(s) like that). Load it in Python, for Transformers with from_pretrained, and save "
             "model.state_dict().",
             path_, twins.front().first, twins.front().second, twins.size());
    }
    refuse("weights-missing",
           "@weights {}: has no tensor '{}', and lacks {} in all, which are not just a head. Give the weights of this "
           "model.",
           path_, name(missing_.front()), missing_.size());
  }

  /// A deeper or richer model of the same family would otherwise load as a broken one. Another head, or a buffer that
  /// older code saved, does no harm.
  void check_unused() const {
    std::set<std::string> modules, blocks;
    std::map<std::string, std::set<Shape>> kinds;
    for (int index = 0; index < count_of(state_); ++index) {
      if (!state_[index].parameter) continue;
      modules.insert(module_part(unwrapped_name(name(index))));
      blocks.insert(numbered_block(unwrapped_name(name(index))));
      kinds[numberless(name(index))].insert(type(index).shape);
    }
    for (const std::string& wrapped : unused_) {
      const std::string it = unwrapped_name(wrapped), module = module_part(it), block = numbered_block(it);
      const std::string leaf = it.substr(module.size());
      const auto kind = kinds.find(numberless(it));
      const bool further_layer =
          kind != kinds.end() && (!block.empty() || kind->second.contains(shape_in_file(wrapped)));
      const bool further_part = (leaf == "weight" && !block.empty() && blocks.contains(block)) ||
                                ((leaf == "bias" || leaf == "running_mean") && modules.contains(module));
      if (!further_layer && !further_part) continue;
      refuse("weights-of-other-model",
             "@weights {}: the model lacks its '{}', so these are the weights of a {} model. Give this model's, or "
             "remove from the file what is to be dropped.",
             path_, wrapped, further_layer ? diagnose("deeper", "deeper") : diagnose("different", "different"));
    }
  }

  void check_loaded(int index) const {
    if (state_[index].parameter && is_differentiable(type(index).dtype) && !is_differentiable(given(index).dtype)) {
      refuse("weights-quantised",
             "@weights {}: '{}' is {}, as if quantised, but the model's is {}. Give weights in floating point.", path_,
             name(index), name_of(given(index).dtype), name_of(type(index).dtype));
    }
    const SavedTensor* first = weights_.find(state_[index].names);
    for (const std::string& tied : state_[index].names) {
      const SavedTensor* other = weights_.find({tied});
      if (other == nullptr || other == first || have_same_values(*other, *first)) continue;
      refuse("weights-untied",
             "@weights {}: has different values for '{}' and '{}', which the model ties. Export it without the tie.",
             path_, name(index), tied);
    }
  }

  const Model& model_;
  const std::vector<State>& state_;
  const StateDict& weights_;
  const std::string& path_;
  std::vector<int> loaded_, resized_, missing_;  ///< entries of the state
  std::vector<std::string> unused_;              ///< the file's tensors that the model has no place for
};

}  // namespace

void fit_weights(Model& model, const StateDict& weights, const std::string& path) {
  const WeightFit fit(model, weights, path);
  fit.check();
  std::vector<Diagnostic> reasons;
  for (const auto& [name, reason] : fit.left_out()) {
    model.left_out.push_back(name);
    reasons.push_back(reason);
  }
  std::vector<Diagnostic>& notes = model.graph.notes;
  if (!reasons.empty()) {
    notes.push_back(diagnose("fresh-head", "@weights {}: its head is left out, and the model's own starts fresh: {}.",
                             path, joined(reasons, "; ")));
  }
  if (!fit.unused().empty()) {
    notes.push_back(diagnose("unused-weights",
                             "@weights {}: the model has no place for {} tensor(s) of it, such as '{}'.", path,
                             fit.unused().size(), fit.unused().front()));
  }
}

}  // namespace stagecraft
