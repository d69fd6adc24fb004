#include "core/train/fit/loss_choice.h"

#include <fmt/ranges.h>

#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/model/batch/axes.h"
#include "core/model/nodes.h"
#include "core/model/operators.h"
#include "core/settings/choices.h"
#include "core/train/fit/target_fit.h"

namespace stagecraft {
namespace {

using Ports = std::vector<Port>;

bool is_real(const Graph& graph, const Port& output) {
  return is_differentiable(graph.values[output.value].type.dtype);
}

bool may_be_loss(const Graph& graph, const Port& output) {
  const Value& value = graph.values[output.value];
  const bool is_batch_of_one = !value.type.shape.empty() && (graph.example_batch == 1 || is_dynamic(value, 0));
  return output.name == "loss" || (is_real(graph, output) && value.type.elements() == 1 && !is_batch_of_one);
}

/// "0 (Bx16), 1 'logits' (Bx4)"
std::string listed(const Graph& graph, const Ports& outputs) {
  std::vector<std::string> entries;
  for (const Port& it : outputs) {
    entries.push_back(fmt::format("{}{} ({})", it.position, it.name.empty() ? "" : fmt::format(" '{}'", it.name),
                                  format_shape(graph.values[it.value].type.shape)));
  }
  return fmt::format("{}", fmt::join(entries, ", "));
}

class LossChooser {
 public:
  LossChooser(const Graph& graph, const Recipe& recipe, const LossData& data)
      : graph_(graph), recipe_(recipe), data_(data), producers_(producers_of(graph)), outputs_(graph.outputs) {
    if (!recipe.output.empty()) outputs_ = {named_output()};
  }

  LossChoice run() const {
    const bool has_targets = data_.spec != nullptr && data_.spec->targets;
    if (recipe_.loss == Loss::model || (recipe_.loss == Loss::automatic && prefers_own_loss())) return own();
    if (data_.spec != nullptr && !has_targets)
      refuse("no-targets", "@data {}: has no targets. Add a tensor 'targets', or use @loss=model.", data_.name);
    const Ports outputs = candidates({"logits", "out"}, /*losses=*/false);
    if (!has_targets) {
      const Port& output = last_of(outputs) != nullptr ? *last_of(outputs) : outputs.front();
      return {output, loss_without_targets(graph_, output.value, recipe_)};
    }
    Ports fitting, same_classes;
    for (const Port& output : outputs) {
      const TargetFit it = fit(output, /*last_axis=*/true);
      if (it.misfit.empty()) fitting.push_back(output);
      if (it.misfit.empty() && it.same_classes) same_classes.push_back(output);
    }
    const Port output = fitting.empty() ? outputs.front() : logits_among(fitting, same_classes);
    TargetFit chosen = fit(output, data_.as_version_2);
    if (!chosen.misfit.empty())
      refuse("targets-misfit", "@data {}: does not fit the model: {}", data_.name, chosen.misfit);
    return {output, std::move(chosen.spec)};
  }

 private:
  Port named_output() const {
    const auto found = std::ranges::find_if(graph_.outputs, [&](const Port& it) {
      return it.name == recipe_.output || std::to_string(it.position) == recipe_.output;
    });
    if (found == graph_.outputs.end())
      refuse("unknown-output", "@output is '{}', but the model's outputs are {}.", recipe_.output,
             listed(graph_, graph_.outputs));
    return *found;
  }

  TargetFit fit(const Port& output, bool last_axis) const {
    return fit_targets(graph_, output.value, recipe_, *data_.spec, last_axis);
  }

  bool feeds(const Port& from, const Port& to) const { return ancestors_of(graph_, to.value)[from.value]; }

  /// The output that all the others go into; null if there is none.
  const Port* last_of(const Ports& outputs) const {
    const auto found = std::ranges::find_if(outputs, [&](const Port& to) {
      const std::vector<bool> sources = ancestors_of(graph_, to.value);
      return std::ranges::all_of(outputs, [&](const Port& from) { return sources[from.value]; });
    });
    return found == outputs.end() ? nullptr : &*found;
  }

  /// Whether `to` is a function of `from` alone, as probabilities are of logits.
  bool follows_alone(const Port& from, const Port& to) const {
    ValueId id = to.value;
    while (id != from.value && producers_[id] != nullptr && reads_of(*producers_[id]).size() == 1)
      id = reads_of(*producers_[id]).front();
    return id == from.value;
  }

  /// The output with the first of these names. Else those of the kind that have a gradient, each once: of two that tell
  /// the same, the one that is not a softmax or the like, else the first.
  Ports candidates(std::initializer_list<std::string_view> names, bool losses) const {
    for (const std::string_view name : names) {
      const auto named = std::ranges::find(outputs_, name, &Port::name);
      if (named != outputs_.end() && (!data_.as_version_2 || name == *names.begin())) return {*named};
    }
    if (data_.as_version_2 || outputs_.size() == 1) return {outputs_.front()};
    const std::vector<bool> trains = requires_gradient(graph_, passes_gradient);
    Ports found;
    for (const bool trained : {true, false}) {
      for (const Port& it : outputs_) {
        if (is_real(graph_, it) && may_be_loss(graph_, it) == losses && trains[it.value] == trained)
          add_once(found, it);
      }
      if (!found.empty()) return found;
    }
    return {outputs_.front()};
  }

  void add_once(Ports& found, const Port& output) const {
    for (Port& earlier : found) {
      if (follows_alone(earlier, output)) return;
      if (!follows_alone(output, earlier)) continue;
      const std::string_view name = bare_name(*producers_[earlier.value]);
      if (name == "softmax" || name == "_softmax" || name == "exp") earlier = output;
      return;
    }
    found.push_back(output);
  }

  /// Unless the data has targets of their own for another output.
  bool prefers_own_loss() const {
    const auto loss = std::ranges::find_if(outputs_, [&](const Port& it) { return may_be_loss(graph_, it); });
    if (loss == outputs_.end()) return false;
    const Ports others = candidates({"logits", "out"}, /*losses=*/false);
    if (may_be_loss(graph_, others.front())) return true;
    if (data_.spec == nullptr) return loss->name == "loss" || feeds(others.front(), *loss);
    if (!data_.spec->targets) return true;
    const std::string& alias = data_.spec->target_values.name;
    const auto is_input = [&](const Port& it) { return it.name == (alias.empty() ? "targets" : alias); };
    return std::ranges::any_of(graph_.inputs, is_input) ||
           std::ranges::none_of(others, [&](const Port& it) { return fit(it, /*last_axis=*/true).misfit.empty(); });
  }

  LossChoice own() const {
    const Ports losses = candidates({"loss"}, /*losses=*/true);
    if (!may_be_loss(graph_, losses.front()) && recipe_.output.empty()) {
      refuse("no-own-loss",
             "@loss model: no output of the model is named 'loss' or is one number: they are {}. Export it with its "
             "labels.",
             listed(graph_, graph_.outputs));
    }
    const Port* total = last_of(losses);
    if (total == nullptr && data_.spec != nullptr) reject_choice(losses);
    return {total != nullptr ? *total : losses.front(), {{Loss::model}}};
  }

  /// Features and auxiliary heads may fit the targets too. The logits have the data's classes and go into no other
  /// output that fits, or else come first and are computed from all the others.
  Port logits_among(const Ports& fitting, const Ports& same_classes) const {
    const Port* last = last_of(fitting);
    const auto is_it = [](const Port& a, const Port& b) { return a.position == b.position; };
    if (last != nullptr && is_it(*last, fitting.front()) &&
        (same_classes.empty() || is_it(*last, same_classes.front())))
      return *last;
    if (same_classes.size() == 1 && std::ranges::none_of(fitting, [&](const Port& other) {
          return !is_it(other, same_classes.front()) && feeds(same_classes.front(), other);
        })) {
      return same_classes.front();
    }
    reject_choice(fitting);
  }

  [[noreturn]] void reject_choice(const Ports& outputs) const {
    refuse("several-outputs", "The loss could read any of these outputs of the model: {}. Choose one with @output.",
           listed(graph_, outputs));
  }

  const Graph& graph_;
  const Recipe& recipe_;
  const LossData& data_;
  std::vector<const Operation*> producers_;
  Ports outputs_;  ///< that may be chosen
};

void check_loss_options(const Recipe& recipe, const Criterion& criterion) {
  const auto check = [&](const char* option, bool given, bool applies) {
    if (given && !applies)
      refuse("idle-under-loss", "{} cannot take effect under @loss {}. Leave it out.", mention_of(option),
             word_of(criterion.loss));
  };
  const auto& [name, has_classes, skips_targets] = kind_of(criterion.loss);
  check("label-smoothing", recipe.label_smoothing > 0, has_classes);
  check("class-axis", recipe.class_axis.has_value(), has_classes);
  check("ignore-index", recipe.ignore_index != kIgnoredTarget, skips_targets);
  if (recipe.ignore_index != kIgnoredTarget && criterion.probabilities)
    refuse("idle-ignore-index", "@ignore-index cannot take effect on targets that are probabilities. Leave it out.");
}

}  // namespace

bool has_own_loss(const Graph& graph) {
  return std::ranges::any_of(graph.outputs, [&](const Port& it) { return may_be_loss(graph, it); });
}

LossChoice choose_loss(const Graph& graph, const Recipe& recipe, const LossData& data) {
  LossChoice choice = LossChooser(graph, recipe, data).run();
  if (data.spec != nullptr) check_loss_options(recipe, choice.spec.criterion);
  return choice;
}

std::optional<OwnClassifier> find_classifier(const Graph& graph, ValueId loss) {
  const std::vector<bool> used = ancestors_of(graph, loss);
  std::vector<OwnClassifier> found;
  for (int index = 0; index < count_of(graph.operations); ++index) {
    const Operation& it = graph.operations[index];
    const std::string_view name = bare_name(it);
    const bool binary = name.starts_with("binary_cross_entropy");
    const ValueId predictions = it.value_of("self"), targets = it.value_of("target");
    if (!binary && name != "cross_entropy_loss" && !name.starts_with("nll_loss")) continue;
    if (predictions == kNoValue || targets == kNoValue || !used[it.results.front()] || it.when == When::training)
      continue;
    const Criterion criterion{
        .loss = binary ? Loss::binary_cross_entropy : Loss::cross_entropy,
        .class_axis = std::min(1, count_of(graph.values[predictions].type.shape) - 1),
        .probabilities = !binary && is_differentiable(graph.values[targets].type.dtype),
        .after_sigmoid = name == "binary_cross_entropy",
        .ignore_index = static_cast<std::int64_t>(number_in(it, "ignore_index").value_or(kIgnoredTarget))};
    found.push_back({index, predictions, targets, criterion});
  }
  return found.size() == 1 ? std::optional(found.front()) : std::nullopt;
}

}  // namespace stagecraft
