#include "core/train/fit/target_fit.h"

#include <fmt/ranges.h>

#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/model/batch/axes.h"

namespace stagecraft {
namespace {

constexpr std::int64_t kAnySize = -1;

/// Whether they agree but for axes of one element.
bool is_same_layout(Shape output, Shape targets) {
  const auto agree = [&] {
    return std::ranges::equal(output, targets, [](std::int64_t a, std::int64_t b) { return a == b || a == kAnySize; });
  };
  if (agree()) return true;
  std::erase(output, 1);
  std::erase(targets, 1);
  return agree();
}

bool ends_in_sigmoid(const Graph& graph, ValueId output) {
  const std::vector<const Operation*> producers = producers_of(graph);
  const Operation* maker = producers[output];
  while (maker != nullptr && is_reshape(*maker)) maker = producers[maker->value_of("self")];
  return maker != nullptr && bare_name(*maker) == "sigmoid";
}

/// Counted from 0, with the batch.
std::optional<int> given_class_axis(const Recipe& recipe, int rank) {
  if (!recipe.class_axis) return std::nullopt;
  const int axis = *recipe.class_axis + (*recipe.class_axis < 0 ? rank : 0);
  if (axis < 1 || axis >= rank) {
    refuse("bad-class-axis",
           "@class-axis is {}, but the model's output has {} axes, of which axis 0 is the batch. Give another.",
           *recipe.class_axis, rank);
  }
  return axis;
}

class TargetFitter {
 public:
  TargetFitter(const Graph& graph, ValueId output, const Recipe& recipe, const DataSpec& data, bool last_axis)
      : graph_(graph),
        output_(output),
        recipe_(recipe),
        data_(data),
        values_(data.target_values),
        targets_(data.targets->type.shape),
        last_axis_(last_axis) {
    const Value& value = graph.values[output];
    for (int axis = 1; axis < count_of(value.type.shape); ++axis)
      sample_.push_back(is_dynamic(value, axis) ? kAnySize : value.type.shape[axis]);
    fit_.spec.criterion.ignore_index = recipe.ignore_index;
  }

  TargetFit run() {
    if (graph_.values[output_].type.shape.empty())
      return misfit(
          diagnose("output-is-a-loss", "The model returns one number: if that is its loss, use @loss=model."));
    const bool by_element = fits_by_element();
    if (recipe_.loss == Loss::mse)
      return by_element ? with(Loss::mse) : misfit(diagnose("mse-shapes", "For @loss=mse they must agree."));
    const bool is_share = values_.from_zero_to_one() && (!values_.whole || data_.classes <= 2);
    if (recipe_.loss == Loss::binary_cross_entropy) {
      if (!by_element) return misfit(diagnose("bce-shapes", "For @loss bce they must agree."));
      return is_share ? binary()
                      : misfit(diagnose("bce-range", "For @loss bce the targets must be from 0 to 1.{}", skip_hint()));
    }
    if (by_element && is_share) return of_shares();
    if (by_element && !contains(sample_, kAnySize)) {
      return misfit(diagnose(
          "real-targets",
          "These targets are neither class indices nor probabilities: to predict them, use @loss=mse.{}", skip_hint()));
    }
    return of_indices();
  }

 private:
  TargetFit misfit(const Diagnostic& remedy) const {
    TensorType output = graph_.values[output_].type;
    if (!output.shape.empty()) output.shape.erase(output.shape.begin());
    return {.misfit = diagnose("target-and-output", "a target is {} {}, but the output for a sample is {} {}. {}",
                               name_of(data_.targets->type.dtype), format_shape(targets_), name_of(output.dtype),
                               format_shape(output.shape), remedy)};
  }

  Diagnostic skip_hint() const {
    if (!values_.whole || values_.highest <= 1) return {};
    return diagnose("skip-hint", " If {0} marks what has no label, give @ignore-index={0}.", data_.classes - 1);
  }

  TargetFit with(Loss loss) {
    fit_.spec.criterion.loss = loss;
    return fit_;
  }

  TargetFit binary() {
    fit_.spec.criterion.after_sigmoid = ends_in_sigmoid(graph_, output_);
    fit_.same_classes = true;
    return with(Loss::binary_cross_entropy);
  }

  /// Whether there is a target for each element of the output.
  bool fits_by_element() {
    if (is_same_layout(sample_, targets_)) return true;
    if (targets_.size() >= 2 && targets_.size() == sample_.size()) {
      Shape channels_first = targets_;
      std::ranges::rotate(channels_first, channels_first.end() - 1);
      const bool are_images = targets_.size() > 2;
      if (are_images && is_same_layout(sample_, channels_first)) return fit_.spec.channels_last_targets = true;
    }
    const auto is_flat = [](const Shape& it) { return std::ranges::count(it, 1) + 1 >= std::ssize(it); };
    if (!is_flat(sample_) && !is_flat(targets_)) return false;
    if (contains(sample_, kAnySize)) return recipe_.loss == Loss::mse;
    return TensorType{.shape = sample_}.elements() == data_.targets->type.elements();
  }

  /// The one of these axes, counted with the batch, that holds the classes.
  int choose_axis(const std::vector<int>& axes) const {
    if (axes.size() == 1 || last_axis_) return axes.back();
    if (const auto followed = feature_axis(graph_, output_); followed && contains(axes, *followed)) return *followed;
    refuse("several-class-axes", "The model's output is {}, so the classes could be on axis {}. Give @class-axis.",
           format_shape(graph_.values[output_].type.shape), fmt::join(axes, " or "));
  }

  /// Rows that add up to 1 are one class each, or its probabilities. Otherwise each label applies or not by itself.
  TargetFit of_shares() {
    const int rank = count_of(sample_) + 1;
    std::vector<bool> sums_to_one = values_.sums_to_one;
    if (fit_.spec.channels_last_targets && !sums_to_one.empty())
      std::rotate(sums_to_one.begin(), sums_to_one.end() - 1, sums_to_one.end());
    const std::optional<int> given = given_class_axis(recipe_, rank),
                             known = given ? given : feature_axis(graph_, output_);
    std::vector<int> axes;
    for (int axis = 1; axis < rank && sums_to_one.size() == sample_.size(); ++axis) {
      if (sums_to_one[axis - 1] && sample_[axis - 1] != 1 && axis == known.value_or(axis)) axes.push_back(axis);
    }
    if (!axes.empty()) {
      fit_.spec.criterion.class_axis = choose_axis(axes);
      fit_.spec.criterion.probabilities = fit_.same_classes = true;
      return with(Loss::cross_entropy);
    }
    if (values_.whole) return binary();
    return misfit(
        diagnose("not-probabilities",
                 "These targets are not the probabilities of one class: use @loss=bce, or @loss=mse to predict them."));
  }

  TargetFit of_indices() {
    const int rank = count_of(sample_) + 1;
    const std::optional<int> given = given_class_axis(recipe_, rank);
    std::vector<int> axes;
    for (const bool open : {false, true}) {
      for (int axis = 1; axis < rank; ++axis) {
        Shape positions = sample_;
        positions.erase(positions.begin() + axis - 1);
        const bool may_hold_classes = given ? axis == *given : (sample_[axis - 1] == kAnySize) == open;
        if (may_hold_classes && is_same_layout(positions, targets_)) axes.push_back(axis);
      }
      if (!axes.empty()) break;
    }
    if (axes.empty()) return misfit(diagnose("index-per-row", "Give one class index for each row of logits."));
    if (!values_.whole) return misfit(diagnose("fractional-indices", "Class indices must be whole numbers."));
    const int axis = fit_.spec.criterion.class_axis = choose_axis(axes);
    const std::int64_t classes = sample_[axis - 1];
    if (values_.lowest < 0) {
      return {.misfit = diagnose("negative-target",
                                 "it has the target {0}, but classes count from 0. To skip it, give @ignore-index={0}.",
                                 values_.lowest)};
    }
    if (classes != kAnySize && data_.classes > classes) {
      return {.misfit = diagnose(
                  "more-classes",
                  "it has {} classes, but the model has {}. Give other data, or export the model with more outputs.{}",
                  data_.classes, classes, skip_hint())};
    }
    fit_.same_classes = classes == data_.classes;
    return with(Loss::cross_entropy);
  }

  const Graph& graph_;
  ValueId output_;
  const Recipe& recipe_;
  const DataSpec& data_;
  const TargetValues& values_;
  const Shape& targets_;
  bool last_axis_;
  Shape sample_;  ///< of the output, without the batch
  TargetFit fit_;
};

}  // namespace

TargetFit fit_targets(const Graph& graph, ValueId output, const Recipe& recipe, const DataSpec& data, bool last_axis) {
  return TargetFitter(graph, output, recipe, data, last_axis).run();
}

LossSpec loss_without_targets(const Graph& graph, ValueId output, const Recipe& recipe) {
  const TensorType& type = graph.values[output].type;
  const int rank = count_of(type.shape);
  Criterion criterion{.loss = recipe.loss, .after_sigmoid = ends_in_sigmoid(graph, output)};
  if (recipe.loss != Loss::automatic && recipe.loss != Loss::cross_entropy) return {criterion};
  const int followed = rank > 1 ? feature_axis(graph, output).value_or(0) : 0;
  criterion.class_axis = given_class_axis(recipe, rank).value_or(followed > 0 ? followed : rank - 1);
  const bool has_classes = rank > 1 && type.shape[criterion.class_axis] > 1;
  criterion.loss = has_classes ? Loss::cross_entropy : Loss::binary_cross_entropy;
  return {criterion};
}

}  // namespace stagecraft
