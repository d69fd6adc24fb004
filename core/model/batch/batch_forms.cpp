#include "core/model/batch/batch_forms.h"

#include <cmath>
#include <ranges>

#include "core/base/indices.h"
#include "core/model/batch/axes.h"
#include "core/model/batch/sample_axis.h"
#include "core/model/operators.h"

namespace stagecraft {
namespace {

/// How a value depends on the micro-batch, once the operations before it are corrected.
struct BatchForm {
  enum class Kind {
    constant,  ///< not at all
    size,      ///< only on its number of samples
    total,     ///< on the whole batch, and so the same in each of its micro-batches
    samples,   ///< each element on one sample
    linear,    ///< its mean over the micro-batches is its value for the whole batch
    coupled,   ///< otherwise
  };
  Kind kind = Kind::constant;
  SampleAxis at;                      ///< of samples, and of the axis that a size is of
  std::optional<int> power;           ///< of a size: it is in proportion to the samples to this power
  bool summed = false;                ///< of a linear value: it holds a sum over the samples that nothing has divided
  bool from_inputs = true;            ///< no parameter, random number or other sample goes into it
  const Operation* origin = nullptr;  ///< where its samples met
};
using Form = BatchForm::Kind;

bool is_named(const Operation& operation, std::initializer_list<std::string_view> names) {
  return contains(names, bare_name(operation));
}

/// Whether the argument tells only how large the result is, or how its rows are grouped.
bool gives_shape(const Operation& operation, std::string_view argument, bool is_tensor) {
  using Names = std::initializer_list<std::string_view>;
  if (!is_tensor) {
    return contains(Names{"size", "sizes", "shape", "repeats", "start", "end", "length", "split_size", "split_sizes",
                          "output_size", "N", "C", "HxW"},
                    argument);
  }
  const std::string_view name = bare_name(operation);
  return argument == "offs" || (argument == "other" && (name.ends_with("_as") || name == "to")) ||
         (argument == "self" && name.starts_with("new_"));
}

class FormFinder {
 public:
  FormFinder(const Graph& graph, const IsRandom& is_random)
      : graph_(graph), is_random_(is_random), producers_(producers_of(graph)), forms_(graph.values.size()) {
    for (const State& state : graph.state) forms_[state.value].from_inputs = !state.parameter;
    for (const Port& input : graph.inputs) forms_[input.value].kind = input.batched ? Form::samples : Form::constant;
    for (const Operation& operation : graph.operations) {
      if (operation.target == kStore) forms_[operation.value_of("self")].from_inputs = false;
    }
    for (const Operation& operation : graph.operations) {
      outermost_ = &operation;
      visit(operation);
    }
  }

  BatchDependence result(ValueId output, bool is_loss) const {
    // A value is `exact` if it is in a term of the loss that can be corrected, and `as_is` if in one that cannot.
    std::vector<bool> exact(forms_.size()), as_is(forms_.size());
    (is_loss ? exact : as_is)[output] = true;
    for (const ValueId id : totals_in_shapes_) as_is[id] = true;
    const Operation* coupling = is_loss ? nullptr : forms_[output].origin;
    for (const Step& step : std::views::reverse(steps_)) {
      const bool is_leaf = exact[step.result] && forms_[step.result].kind == Form::coupled && !step.adds_terms;
      if (is_leaf) coupling = forms_[step.result].origin;
      for (const ValueId id : step.reads) {
        as_is[id] = as_is[id] || as_is[step.result] || is_leaf;
        exact[id] = exact[id] || (exact[step.result] && !is_leaf);
      }
    }
    BatchDependence found;
    for (const auto& [correction, operation] : corrections_) {
      if (as_is[correction.result] && coupling == nullptr) coupling = operation;
      if (as_is[correction.result] && exact[correction.result]) return {.coupling = coupling->name};
      if (exact[correction.result]) found.corrections.push_back(correction);
    }
    // Where the export takes one sample, its batch axis cannot be told from others of that size.
    if (coupling != nullptr && (graph_.example_batch > 1 || graph_.dynamic_batch)) found.coupling = coupling->name;
    return found;
  }

 private:
  struct Step {
    ValueId result;
    std::vector<ValueId> reads;  ///< for their content
    bool adds_terms;             ///< it adds them up, each times a constant
  };
  struct Operands {
    std::vector<SampleOperand> all, samples;
    std::vector<SampleOperand> sizes;  ///< that give the result's shape, and grow with the batch
    bool from_inputs = true;
  };

  Operands operands_of(const Operation& operation) {
    Operands found{.from_inputs = outermost_->target != kCond && !is_random_(operation)};
    for (const auto& [name, argument] : operation.arguments) {
      const auto* given = argument.as<Argument::List>();
      const Argument::List list = given != nullptr ? *given : Argument::List{argument};
      for (int position = 0; position < count_of(list); ++position) {
        const Ref* ref = list[position].as<Ref>();
        if (ref == nullptr || ref->id == kNoValue) continue;
        const BatchForm& form = forms_[ref->id];
        const SampleOperand operand{name, position, ref->id, form.at};
        found.from_inputs &= form.from_inputs;
        if (gives_shape(operation, name, graph_.values[ref->id].is_tensor)) {
          if (form.kind == Form::size) found.sizes.push_back(operand);
          if (form.kind == Form::total) totals_in_shapes_.push_back(ref->id);
          continue;
        }
        found.all.push_back(operand);
        if (form.kind == Form::samples) found.samples.push_back(operand);
      }
    }
    return found;
  }

  const SampleOperand* first_of(const Operands& operands, Form kind) const {
    const auto found =
        std::ranges::find(operands.all, kind, [&](const SampleOperand& it) { return forms_[it.value].kind; });
    return found == operands.all.end() ? nullptr : &*found;
  }

  BatchForm coupled(const Operation* origin = nullptr) const {
    return {.kind = Form::coupled, .from_inputs = false, .origin = origin != nullptr ? origin : outermost_};
  }

  void correct(const Correction& correction) { corrections_.emplace_back(correction, outermost_); }

  void visit(const Operation& operation) {
    if (!operation.blocks.empty()) return visit_blocks(operation);
    if (operation.target == kByMode) return visit_modes(operation);
    const Operands operands = operands_of(operation);
    std::vector<ValueId> reads;
    for (const SampleOperand& it : operands.all) reads.push_back(it.value);
    const bool adds_terms = first_of(operands, Form::samples) == nullptr && first_of(operands, Form::size) == nullptr &&
                            is_linear(operation, operands, /*by_totals=*/false);
    for (const ValueId result : operation.results) {
      if (result == kNoValue) continue;
      forms_[result] = form_of(operation, operands, result);
      forms_[result].from_inputs &= operands.from_inputs;
      steps_.push_back({result, is_size_query(operation) ? std::vector<ValueId>() : reads, adds_terms});
    }
  }

  void visit_modes(const Operation& operation) {
    const ValueId trained = operation.value_of("self"), evaluated = operation.value_of("other");
    BatchForm form = forms_[forms_[evaluated].kind > forms_[trained].kind ? evaluated : trained];
    form.from_inputs = forms_[trained].from_inputs && forms_[evaluated].from_inputs;
    forms_[operation.results[0]] = form;
    steps_.push_back({operation.results[0], {trained, evaluated}, true});
  }

  /// A result has the form of the worse branch of a `cond`, or of a copy and of what a block writes into that.
  void visit_blocks(const Operation& operation) {
    for (const Block& block : operation.blocks) {
      for (const Operation& inner : block.operations) visit(inner);
    }
    for (std::size_t i = 0; i < operation.results.size(); ++i) {
      const ValueId result = operation.results[i], predicate = operation.value_of("predicate");
      if (result == kNoValue) continue;
      std::vector<ValueId> sources;
      for (const Block& block : operation.blocks) sources.push_back(block.results[i]);
      if (operation.target == kRunBlock) sources.push_back(operation.blocks[0].operations.back().results.at(0));
      std::erase(sources, kNoValue);
      BatchForm form;
      for (const ValueId id : sources) {
        const bool from_inputs = form.from_inputs && forms_[id].from_inputs;
        if (forms_[id].kind > form.kind) form = forms_[id];
        form.from_inputs = from_inputs;
      }
      if (form.kind == Form::samples && forms_[sources.front()].kind != Form::samples) {
        const SampleFlow flow = spread_over(graph_, result);
        form.at = flow.at;
        if (flow.kind != SampleFlow::Kind::apart) form = coupled();
      }
      const bool branches_on_batch = predicate != kNoValue && forms_[predicate].kind != Form::constant;
      forms_[result] = branches_on_batch ? coupled(forms_[predicate].origin) : form;
      steps_.push_back({result, sources, !branches_on_batch});
    }
  }

  BatchForm form_of(const Operation& operation, const Operands& operands, ValueId result) {
    if (is_size_query(operation)) return size_form(operation);
    if (const auto* it = first_of(operands, Form::coupled)) return coupled(forms_[it->value].origin);
    const SampleOperand *size = first_of(operands, Form::size), *linear = first_of(operands, Form::linear);
    if (size != nullptr && !graph_.values[result].is_tensor) return arithmetic_form(operation, operands);
    if (size != nullptr && is_named(operation, {"scalar_tensor", "to", "_to_copy"})) return forms_[size->value];
    if (size != nullptr && !correct_size(operation, operands, result)) return coupled();
    if (linear != nullptr) return linear_form(operation, operands, result);
    if (!operands.samples.empty()) return samples_form(operation, operands, result);
    if (!operands.sizes.empty()) return made_for_samples(operation, operands.sizes, result);
    if (size == nullptr && first_of(operands, Form::total) == nullptr) return {};
    return {.kind = Form::total, .from_inputs = false};
  }

  BatchForm size_form(const Operation& operation) const {
    const ValueId tensor = operation.value_of("self");
    if (tensor == kNoValue || forms_[tensor].kind != Form::samples) return {};
    const SampleAxis& at = forms_[tensor].at;
    const auto dim = number_in(operation, "dim");
    const int rank = count_of(graph_.values[tensor].type.shape);
    if (dim && (static_cast<int>(*dim) + rank) % rank != at.axis) return {};
    return {.kind = Form::size, .at = at, .power = at.even ? std::optional(1) : std::nullopt};
  }

  /// The power of the samples by which a product or quotient with sizes grows.
  std::optional<int> power_of(const Operation& operation, const Operands& operands) const {
    const bool divides = is_named(operation, {"div", "truediv", "true_divide", "floordiv"});
    if (!divides && !is_named(operation, {"mul", "sym_float", "neg"})) return std::nullopt;
    int power = 0;
    for (const SampleOperand& it : operands.all) {
      if (forms_[it.value].kind != Form::size) continue;
      if (!forms_[it.value].power) return std::nullopt;
      power += *forms_[it.value].power * (divides && it.name != operation.arguments.front().name ? -1 : 1);
    }
    return power;
  }

  BatchForm arithmetic_form(const Operation& operation, const Operands& operands) const {
    const auto is_plain = [&](const SampleOperand& it) { return forms_[it.value].kind <= Form::size; };
    if (!std::ranges::all_of(operands.all, is_plain)) return coupled();
    const std::optional<int> power = power_of(operation, operands);
    if (power == 0) return {};
    return {.kind = Form::size, .at = first_of(operands, Form::size)->at, .power = power};
  }

  /// Has a product or quotient with the micro-batch's size use the batch's.
  bool correct_size(const Operation& operation, const Operands& operands, ValueId result) {
    const std::optional<int> power = power_of(operation, operands);
    const bool is_real = is_differentiable(graph_.values[result].type.dtype);
    if (!power || !is_real || operation.find("rounding_mode") != nullptr) return false;
    correct({.result = result, .power = *power});
    return true;
  }

  /// As `zeros(x.size(0), 8)` and `token.expand(x.size(0), -1, -1)` are.
  BatchForm made_for_samples(const Operation& operation, const std::vector<SampleOperand>& sizes,
                             ValueId result) const {
    const Value& value = graph_.values[result];
    const SampleOperand& size = sizes.front();
    const auto* list = operation.find(size.name)->as<Argument::List>();
    const int rank = count_of(value.type.shape);
    const int axis = list != nullptr ? rank - count_of(*list) + size.position : spread_over(graph_, result).at.axis;
    if (sizes.size() > 1 || axis < 0 || axis >= rank) return coupled();
    const bool even = size.at.even;
    const std::int64_t run = even ? value.type.shape[axis] / std::max(1, graph_.example_batch) : 0;
    return {.kind = Form::samples, .at = {axis, run, even}};
  }

  /// In the operands that depend on the micro-batch. Without `by_totals`, only constants may be their factors.
  bool is_linear(const Operation& operation, const Operands& operands, bool by_totals) const {
    if (is_reshape(operation) || operation.target == kCopy ||
        is_named(operation, {"add",      "sub",     "rsub",   "neg",   "sum",    "mean",   "to",
                             "_to_copy", "type_as", "clone",  "copy",  "alias",  "detach", "contiguous",
                             "stack",    "cat",     "select", "slice", "unbind", "expand", "nan_to_num"})) {
      return true;
    }
    const auto is_factor = [&](const SampleOperand& it) {
      return forms_[it.value].kind <= (by_totals ? Form::total : Form::constant);
    };
    if (is_named(operation, {"mul", "dot"}))
      return std::ranges::count_if(operands.all, is_factor) + 1 >= std::ssize(operands.all);
    const std::string_view factor = is_named(operation, {"where"}) ? "condition" : "other";
    return is_named(operation, {"div", "true_divide", "where"}) && operation.find("rounding_mode") == nullptr &&
           std::ranges::all_of(operands.all, [&](const auto& it) { return it.name != factor || is_factor(it); });
  }

  BatchForm linear_form(const Operation& operation, const Operands& operands, ValueId result) {
    const BatchForm& first = forms_[first_of(operands, Form::linear)->value];
    if (!operands.samples.empty() || !is_linear(operation, operands, /*by_totals=*/true)) return coupled(first.origin);
    BatchForm form{.kind = Form::linear, .from_inputs = false, .origin = first.origin};
    form.summed = first_of(operands, Form::total) == nullptr && std::ranges::all_of(operands.all, [&](const auto& it) {
                    return forms_[it.value].kind != Form::linear || forms_[it.value].summed;
                  });
    // An export of a fixed size has `x.size(0)` as a number.
    const double batch = graph_.example_batch, other = number_in(operation, "other").value_or(0);
    const bool by_batch = is_named(operation, {"div", "true_divide"})
                              ? other > 0 && std::fmod(other, batch) == 0
                              : is_named(operation, {"mul"}) && batch > 2 && other == 1 / batch;
    if (!graph_.dynamic_batch && form.summed && by_batch) {
      correct({.result = result, .power = -1});
      form.summed = false;
    }
    return form;
  }

  BatchForm samples_form(const Operation& operation, const Operands& operands, ValueId result) {
    if (!graph_.values[result].is_tensor) return coupled();
    const auto [flow, at] = follow_samples(graph_, producers_, operation, operands.samples, result);
    if (flow == SampleFlow::Kind::apart)
      return {.kind = Form::samples, .at = at, .from_inputs = first_of(operands, Form::size) == nullptr};
    const bool summed = flow == SampleFlow::Kind::summed;
    if (flow == SampleFlow::Kind::mixed || operation.results.size() > 1) return coupled();
    const bool is_count = operands.from_inputs && is_named(operation, {"sum", "mean", "count_nonzero"}) &&
                          !contains(graph_.values[result].dynamic, true);
    if (is_count && (summed || at.even)) {
      const BatchSum sum{summed ? BatchSum::Kind::sum : BatchSum::Kind::mean, result};
      correct({.result = result, .sum = sum, .replaces = true});
      return {.kind = Form::total, .from_inputs = false};
    }
    if (summed) correct({.result = result, .power = 1});
    if (!summed && !correct_mean(operation, operands.samples.front(), result)) return coupled();
    return {.kind = Form::linear, .summed = summed, .from_inputs = false, .origin = outermost_};
  }

  /// A mean is right as it is if every sample has as many entries in it. Returns false if their count is not known.
  bool correct_mean(const Operation& operation, const SampleOperand& entries, ValueId result) {
    constexpr double kUsualIgnored = -100;
    const ValueId targets = operation.value_of("target"), weight = operation.value_of("weight");
    const bool has_classes = is_named(operation, {"cross_entropy_loss", "nll_loss", "nll_loss_nd", "nll_loss2d"});
    if (has_classes && targets != kNoValue && !is_differentiable(graph_.values[targets].type.dtype)) {
      const auto ignored = static_cast<std::int64_t>(number_in(operation, "ignore_index").value_or(kUsualIgnored));
      if (forms_[targets].from_inputs && (weight == kNoValue || forms_[weight].from_inputs)) {
        correct({.result = result, .power = 1, .sum = BatchSum{BatchSum::Kind::targets, targets, weight, ignored}});
        return true;
      }
      const bool all_count = producers_[targets] != nullptr && is_named(*producers_[targets], {"argmax", "max"});
      return all_count && weight == kNoValue && ignored < 0 && entries.at.even;
    }
    if (entries.at.even) return true;
    const Value& value = graph_.values[entries.value];
    const bool by_element = bare_name(operation).starts_with("binary_cross_entropy") ||
                            is_named(operation, {"mean", "mse_loss", "l1_loss", "smooth_l1_loss", "huber_loss"});
    const ValueId mask = entries.at.mask;
    if (!by_element || mask == kNoValue || !forms_[mask].from_inputs || std::ranges::count(value.dynamic, true) > 1)
      return false;
    const auto elements = [](const TensorType& type) { return static_cast<double>(type.elements()); };
    correct({.result = result,
             .power = 1,
             .sum = BatchSum{BatchSum::Kind::mask, mask},
             .divisor = elements(value.type) / elements(graph_.values[result].type) /
                        static_cast<double>(value.type.shape[entries.at.axis])});
    return true;
  }

  const Graph& graph_;
  const IsRandom& is_random_;
  std::vector<const Operation*> producers_;
  std::vector<BatchForm> forms_;  ///< by ValueId
  std::vector<Step> steps_;
  std::vector<ValueId> totals_in_shapes_;  ///< which must stay the micro-batch's own
  std::vector<std::pair<Correction, const Operation*>> corrections_;
  const Operation* outermost_ = nullptr;  ///< that is being visited, or holds the one that is
};

}  // namespace

BatchDependence find_batch_dependence(const Graph& graph, ValueId output, bool is_loss, const IsRandom& is_random) {
  return FormFinder(graph, is_random).result(output, is_loss);
}

}  // namespace stagecraft
