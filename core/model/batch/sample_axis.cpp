#include "core/model/batch/sample_axis.h"

#include <numeric>
#include <optional>

#include "core/base/indices.h"
#include "core/model/batch/axes.h"

namespace stagecraft {
namespace {

using Flow = SampleFlow::Kind;

SampleFlow apart_at(SampleAxis at, int axis) {
  at.axis = axis;
  return {Flow::apart, at};
}

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) { return contains(names, name); }

std::int64_t elements_after(const Shape& shape, int axis) {
  return std::accumulate(shape.begin() + axis + 1, shape.end(), std::int64_t{1}, std::multiplies<>());
}

/// The letters of one term of an einsum, with a dot for each axis under its ellipsis.
std::string einsum_letters(std::string term, int rank) {
  std::erase(term, ' ');
  if (const auto dots = term.find("..."); dots != std::string::npos)
    term.replace(dots, 3, std::max(0, rank + 3 - count_of(term)), '.');
  return term;
}

class SampleFollower {
 public:
  SampleFollower(const Graph& graph, const std::vector<const Operation*>& producers, const Operation& operation,
                 const std::vector<SampleOperand>& operands, ValueId result)
      : graph_(graph),
        producers_(producers),
        operation_(operation),
        operands_(operands),
        result_(result),
        name_(bare_name(operation)),
        shape_(shape_of(result)),
        rank_(count_of(shape_)) {}

  /// All operands must have their samples in the same axis of the result, or two samples share an element.
  SampleFlow run() const {
    if (const auto flow = of_whole_operation()) return *flow;
    std::optional<SampleFlow> agreed;
    for (const SampleOperand& operand : operands_) {
      const SampleFlow flow = of_operand(operand);
      if (flow.kind != Flow::apart) return flow;
      if (flow.at.axis < 0 || flow.at.axis >= rank_ || (agreed && agreed->at.axis != flow.at.axis)) return {};
      if (!agreed || (agreed->at.run == 0 && flow.at.run > 0)) agreed = flow;
    }
    return *agreed;
  }

 private:
  const Shape& shape_of(ValueId id) const { return graph_.values[id].type.shape; }
  int rank_of(ValueId id) const { return id == kNoValue ? 0 : count_of(shape_of(id)); }
  std::int64_t size_of(const SampleOperand& it) const { return shape_of(it.value)[it.at.axis]; }
  std::int64_t batch() const { return std::max(1, graph_.example_batch); }

  const SampleOperand* operand(std::string_view name) const {
    const auto found = std::ranges::find(operands_, name, &SampleOperand::name);
    return found == operands_.end() ? nullptr : &*found;
  }

  /// The axes that the operator works along, in a tensor of that rank. Empty for one that takes no such argument.
  Shape dims(int rank) const {
    std::optional<Shape> given;
    for (const char* argument : {"dimension", "dims", "dim"}) {
      if (!given) given = integers_in(operation_, argument);
    }
    if (!given && is_among(name_, {"topk", "sort", "argsort", "kthvalue", "mode", "diff", "glu"})) given = Shape{-1};
    if (!given && name_ == "cosine_similarity") given = Shape{1};
    if (!given && (name_.find("split") != std::string_view::npos ||
                   is_among(name_, {"cat", "concat", "stack", "slice", "chunk", "unbind", "slice_scatter"}))) {
      given = Shape{0};
    }
    Shape axes = given.value_or(Shape());
    for (std::int64_t& axis : axes) axis += axis < 0 ? rank : 0;
    return axes;
  }

  std::optional<SampleFlow> of_whole_operation() const {
    if (name_ == "index") return indexed();
    if (is_among(name_, {"index_select", "gather", "take_along_dim"})) return gathered();
    if (name_.starts_with("index_") || name_.starts_with("scatter") || name_ == "masked_scatter") return scattered();
    if (is_among(name_, {"nonzero", "nonzero_numpy", "argwhere", "masked_select"}) ||
        (name_ == "where" && operation_.arguments.size() == 1)) {
      const ValueId mask = operation_.value_of("mask");
      const bool is_whole = mask != kNoValue && shape_of(mask) == shape_of(operands_.front().value);
      return apart_at({.run = 0, .even = false, .mask = is_whole ? mask : kNoValue}, 0);
    }
    if (name_.find("loss") != std::string_view::npos || name_.starts_with("binary_cross_entropy") || name_ == "kl_div")
      return reduced_loss();
    if (name_ == "broadcast_tensors") {
      const auto position = std::ranges::find(operation_.results, result_) - operation_.results.begin();
      const auto own = std::ranges::find(operands_, position, &SampleOperand::position);
      const SampleFlow first = located(operands_.front()), flow = own != operands_.end() ? located(*own) : first;
      return flow.at.axis == first.at.axis ? flow : SampleFlow();
    }
    return std::nullopt;
  }

  SampleFlow of_operand(const SampleOperand& it) const {
    const int rank = rank_of(it.value), axis = it.at.axis;
    if (is_reshape(operation_)) return reshaped(it);
    if (const auto order = permutation_of(operation_, rank))
      return apart_at(it.at, static_cast<int>(std::ranges::find(*order, axis) - order->begin()));
    if (const auto flow = multiplied(it)) return *flow;
    if (is_among(name_, {"embedding", "one_hot"})) return it.name == "weight" ? SampleFlow() : apart_at(it.at, axis);
    if (name_.starts_with("conv")) return axis == 0 && it.name != "weight" ? apart_at(it.at, 0) : SampleFlow();
    if (operation_.find("has_biases") != nullptr) return recurrent(it);
    if (name_.find("attention") != std::string_view::npos && axis >= rank - 2) return {};
    if (const auto tail = integers_in(operation_, "normalized_shape"); tail && axis >= rank - count_of(*tail))
      return {};
    if (is_among(name_, {"repeat", "tile", "expand", "expand_as", "broadcast_to"}))
      return apart_at(it.at, axis + rank_ - rank);
    if (is_among(name_, {"cov", "corrcoef", "pdist", "histc", "bincount"})) return {};
    return along_dims(it);
  }

  SampleFlow located(const SampleOperand& it) const {
    const Shape& own = shape_of(it.value);
    const int axis = it.at.axis, added = rank_ - count_of(own);
    const auto holds = [&](int in) { return in >= 0 && in < rank_ && shape_[in] == own[axis]; };
    if (added >= 0 && holds(axis + added)) return apart_at(it.at, axis + added);
    const auto is_alike = [&](int in) {
      return holds(in) && is_dynamic(graph_.values[result_], in) == is_dynamic(graph_.values[it.value], axis);
    };
    if (is_alike(axis)) return apart_at(it.at, axis);
    for (int in = 0; in < rank_; ++in) {
      if (is_alike(in)) return apart_at(it.at, in);
    }
    return {};
  }

  /// Sample i has the row-major elements from i * stride on, and again in each period.
  SampleFlow reshaped(const SampleOperand& it) const {
    const Value &from = graph_.values[it.value], &to = graph_.values[result_];
    const std::int64_t after = elements_after(from.type.shape, it.at.axis), stride = it.at.run * after;
    const bool grows = is_dynamic(from, it.at.axis);
    for (int axis = 0; axis < rank_; ++axis) {
      const std::int64_t own_after = elements_after(shape_, axis), span = own_after * shape_[axis];
      if (own_after == 0 || (grows && !is_dynamic(to, axis))) continue;
      SampleAxis at = it.at;
      if (!at.even) {
        // Sizes that follow the data have no example, so only the others can be compared.
        if (own_after != after) at.mask = kNoValue;
        return apart_at(at, axis);
      }
      const bool fits = stride > 0 ? stride % own_after == 0 && span % (stride * batch()) == 0
                                   : span == after * size_of(it) && shape_[axis] > 1;
      at.run = stride / own_after;
      if (fits) return apart_at(at, axis);
    }
    return {};
  }

  std::optional<SampleFlow> multiplied(const SampleOperand& it) const {
    const int rank = rank_of(it.value), axis = it.at.axis;
    if (name_ == "einsum") return by_equation(it);
    if (name_ == "outer") return apart_at(it.at, it.name == "self" ? 0 : 1);
    if (name_ == "linear" || name_ == "inner" || name_.find("cdist") != std::string_view::npos) {
      if (it.name == "bias" || axis == rank - 1) return SampleFlow();
      const bool is_second = it.name == "weight" || it.name == "other" || it.name == "x2";
      return apart_at(it.at, is_second && axis == rank - 2 ? rank_ - 1 : axis);
    }
    const bool adds = is_among(name_, {"addmm", "baddbmm", "addmv"});
    if (adds ? it.name == "self" : !is_among(name_, {"matmul", "mm", "bmm", "mv", "dot"})) return std::nullopt;
    const bool is_left = is_among(it.name, {"self", "mat1", "batch1", "mat"});
    if (axis == (is_left || rank == 1 ? rank - 1 : rank - 2)) return SampleFlow();
    // A product with a vector has one axis less.
    return apart_at(it.at, rank_ < rank ? std::min(axis, rank_ - 1) : axis + rank_ - rank);
  }

  SampleFlow by_equation(const SampleOperand& it) const {
    const Argument* argument = operation_.find("equation");
    const std::string equation = argument != nullptr && argument->as<std::string>() ? *argument->as<std::string>() : "";
    const auto arrow = equation.find("->");
    if (arrow == std::string::npos) return located(it);
    std::string term = equation.substr(0, arrow);
    for (int skipped = 0; skipped < it.position; ++skipped) term.erase(0, term.find(',') + 1);
    const std::string own = einsum_letters(term.substr(0, term.find(',')), rank_of(it.value));
    const std::string result = einsum_letters(equation.substr(arrow + 2), rank_);
    if (it.at.axis >= count_of(own) || result.find(own[it.at.axis]) == std::string::npos) return {};
    const auto last = static_cast<int>(result.rfind(own[it.at.axis]));
    return apart_at(it.at, last - (static_cast<int>(own.rfind(own[it.at.axis])) - it.at.axis));
  }

  SampleFlow recurrent(const SampleOperand& it) const {
    const Argument* first = operation_.find("batch_first");
    const int sequence_axis = first != nullptr && first->as<bool>() != nullptr && *first->as<bool>() ? 0 : 1;
    if (it.at.axis != (it.name == "input" ? sequence_axis : 1)) return {};
    return apart_at(it.at, result_ == operation_.results.front() ? sequence_axis : 1);
  }

  SampleFlow along_dims(const SampleOperand& it) const {
    int rank = 0;
    for (const ValueId id : reads_of(operation_)) rank = std::max(rank, rank_of(id));
    const int axis = it.at.axis + rank - rank_of(it.value);
    if (name_ == "stack") return apart_at(it.at, axis + (dims(rank + 1).front() <= axis ? 1 : 0));
    const Shape along = dims(rank);
    const bool over_all =
        along.empty() && (shape_.empty() || is_among(name_, {"sum", "mean", "roll", "repeat_interleave"}));
    if (over_all || contains(along, axis)) return along_samples(it, axis);
    if (along.empty()) return located(it);
    const auto dropped = rank_ < rank ? std::ranges::count_if(along, [&](std::int64_t dim) { return dim < axis; }) : 0;
    return apart_at(it.at, axis - static_cast<int>(dropped));
  }

  SampleFlow along_samples(const SampleOperand& it, int axis) const {
    if (name_ == "sum" || name_ == "count_nonzero") return {Flow::summed, it.at};
    if (name_ == "mean") return {Flow::averaged, it.at};
    if (rank_ != rank_of(it.value)) return {};
    SampleAxis at = it.at;
    const bool is_cut = name_.find("split") != std::string_view::npos || is_among(name_, {"slice", "chunk", "narrow"});
    if (is_cut && shape_[axis] == size_of(it) && at.even) return apart_at(at, axis);
    at.mask = kNoValue;
    // Two views of a batch are often joined for one pass, and then parted again.
    if (is_cut) return at.run == 0 || shape_[axis] % (at.run * batch()) == 0 ? apart_at(at, axis) : SampleFlow();
    if (name_ == "cat" || name_ == "concat") {
      if (count_of(reads_of(operation_)) > count_of(operands_)) return {};
      for (const SampleOperand& other : operands_) {
        at.run = other.at.run == at.run ? at.run : 0;
        at.even &= other.at.even;
      }
      return apart_at(at, axis);
    }
    if (name_ == "repeat_interleave" && it.name == "self" && operation_.value_of("repeats") == kNoValue) {
      at.run *= shape_[axis] / std::max<std::int64_t>(size_of(it), 1);
      return apart_at(at, axis);
    }
    // Tokens are sorted by the number of their expert. Sorting real numbers ranks samples against each other.
    at.run = 0;
    const bool routes = name_.ends_with("sort") && !is_differentiable(graph_.values[it.value].type.dtype);
    return routes ? apart_at(at, axis) : SampleFlow();
  }

  std::optional<SampleFlow> reduced_loss() const {
    constexpr double kNone = 0, kMean = 1;
    const SampleOperand& first = operands_.front();
    const double reduction = number_in(operation_, "reduction").value_or(kMean);
    if (operand("weight") != nullptr && !name_.starts_with("binary")) return SampleFlow();
    const bool has_classes = name_.starts_with("nll_loss") || name_ == "cross_entropy_loss";
    if (has_classes && first.name == "self" && first.at.axis == std::min(1, rank_of(first.value) - 1))
      return SampleFlow();
    if (reduction != kNone) return SampleFlow{reduction == kMean ? Flow::averaged : Flow::summed, first.at};
    if (!has_classes) return std::nullopt;
    return apart_at(first.at, first.at.axis - (first.name == "self" && first.at.axis > 1 ? 1 : 0));
  }

  /// Whether it is `arange(n)` under another shape, which as an index leaves the entries in their order.
  bool counts_up(ValueId id) const {
    const Operation* maker = producers_[id];
    while (maker != nullptr && (is_reshape(*maker) || is_among(bare_name(*maker), {"slice", "to", "expand"})))
      maker = maker->value_of("self") != kNoValue ? producers_[maker->value_of("self")] : nullptr;
    return maker != nullptr && bare_name(*maker) == "arange";
  }

  struct Index {
    ValueId value;
    int position;     ///< in the list
    int first, axes;  ///< of the indexed tensor
  };

  std::vector<Index> indices() const {
    const Argument* list = operation_.find("indices");
    if (list == nullptr || list->as<Argument::List>() == nullptr) return {};
    std::vector<Index> found;
    int position = 0, axis = 0;
    for (const Argument& element : *list->as<Argument::List>()) {
      const ValueId id = element.as<Ref>() != nullptr ? element.as<Ref>()->id : kNoValue;
      const int axes = is_mask(id) ? rank_of(id) : 1;
      if (id != kNoValue) found.push_back({id, position, axis, axes});
      ++position;
      axis += axes;
    }
    return found;
  }

  bool is_mask(ValueId id) const { return id != kNoValue && graph_.values[id].type.dtype == DType::boolean; }

  const SampleOperand* operand_of(const Index& index) const {
    const auto found = std::ranges::find_if(
        operands_, [&](const SampleOperand& it) { return it.name == "indices" && it.position == index.position; });
    return found == operands_.end() ? nullptr : &*found;
  }

  /// The index that chooses among the samples of `self`, if one does.
  static const Index* over_samples(const std::vector<Index>& all, const SampleOperand& self) {
    const auto found = std::ranges::find_if(
        all, [&](const Index& it) { return it.first <= self.at.axis && self.at.axis < it.first + it.axes; });
    return found == all.end() ? nullptr : &*found;
  }

  /// An index that was computed from a sample is taken to point into that sample.
  SampleFlow indexed() const {
    const std::vector<Index> all = indices();
    if (all.empty()) return {};
    const SampleOperand* self = operand("self");
    int indexed_axes = 0;
    for (const Index& it : all) indexed_axes += it.axes;
    const bool adjacent = all.back().first + all.back().axes - all.front().first == indexed_axes;
    const int start = adjacent ? all.front().first : 0;
    const int end = start + rank_ - rank_of(operation_.value_of("self")) + indexed_axes;
    const Index* chooser = self != nullptr ? over_samples(all, *self) : nullptr;
    const auto own = std::ranges::find_if(all, [&](const Index& it) { return operand_of(it) != nullptr; });
    if (self != nullptr && chooser == nullptr) {
      if (own != all.end()) return {};
      if (!adjacent) return located(*self);
      return apart_at(self->at, self->at.axis + (self->at.axis < start ? 0 : rank_ - rank_of(self->value)));
    }
    const Index& index = chooser != nullptr ? *chooser : *own;
    const SampleOperand* source = operand_of(index);
    if (source != nullptr && is_mask(index.value))
      return apart_at({.run = 0, .even = false, .mask = all.size() == 1 ? index.value : kNoValue}, start);
    if (source != nullptr) return apart_at(source->at, end - rank_of(index.value) + source->at.axis);
    const Shape& shape = shape_of(index.value);
    const auto axis = std::ranges::find(shape, size_of(*self));
    if (!counts_up(index.value) || axis == shape.end()) return {};
    return apart_at(self->at, end - static_cast<int>(shape.end() - axis));
  }

  SampleFlow gathered() const {
    const Shape along = dims(rank_);
    const SampleOperand *self = operand("self"), *index = operand(name_ == "take_along_dim" ? "indices" : "index");
    if (along.size() != 1) return {};
    const int dim = static_cast<int>(along.front());
    if (index == nullptr) return self->at.axis == dim ? SampleFlow() : apart_at(self->at, self->at.axis);
    const int axis = name_ == "index_select" ? dim : index->at.axis;
    return self != nullptr && self->at.axis != dim && self->at.axis != axis ? SampleFlow() : apart_at(index->at, axis);
  }

  SampleFlow scattered() const {
    const Shape along = dims(rank_);
    const SampleOperand* self = operand("self");
    if (self == nullptr) {
      const SampleOperand& it = operands_.back();
      const bool across = !along.empty() && rank_of(it.value) == rank_ && !contains(along, it.at.axis);
      return across ? apart_at(it.at, it.at.axis) : spread_over(graph_, result_);
    }
    const std::vector<Index> all = indices();
    const Index* chooser = over_samples(all, *self);
    const bool by_constant = chooser != nullptr ? operand_of(*chooser) == nullptr && !counts_up(chooser->value)
                                                : contains(along, self->at.axis) && operand("index") == nullptr;
    return by_constant ? SampleFlow() : apart_at(self->at, self->at.axis);
  }

  const Graph& graph_;
  const std::vector<const Operation*>& producers_;
  const Operation& operation_;
  const std::vector<SampleOperand>& operands_;
  ValueId result_;
  std::string_view name_;
  const Shape& shape_;  ///< of the result; the next likewise
  int rank_;
};

}  // namespace

SampleFlow follow_samples(const Graph& graph, const std::vector<const Operation*>& producers,
                          const Operation& operation, const std::vector<SampleOperand>& operands, ValueId result) {
  const SampleFlow flow = SampleFollower(graph, producers, operation, operands, result).run();
  const bool exists = flow.at.axis >= 0 && flow.at.axis < count_of(graph.values[result].type.shape);
  return flow.kind != Flow::apart || exists ? flow : SampleFlow();
}

SampleFlow spread_over(const Graph& graph, ValueId tensor) {
  const Value& value = graph.values[tensor];
  const std::int64_t batch = std::max(1, graph.example_batch);
  for (int axis = 0; axis < count_of(value.type.shape); ++axis) {
    const std::int64_t size = value.type.shape[axis];
    if (size % batch == 0 && (is_dynamic(value, axis) || !graph.dynamic_batch))
      return apart_at({.run = size / batch}, axis);
  }
  return {};
}

}  // namespace stagecraft
