#include <numeric>

#include "core/base/indices.h"
#include "core/model/batch/axes.h"
#include "core/model/operators.h"
#include "core/model/split/rules.h"

namespace stagecraft {
namespace {

constexpr std::string_view kElementwise =
    " abs add addcmul alias by_mode clamp clamp_max clamp_min clone contiguous cos detach div dropout elu eq erf exp "
    "ge "
    "gelu gt hardsigmoid hardswish hardtanh le leaky_relu log logical_not lt masked_fill maximum minimum mish mul ne "
    "neg "
    "pow reciprocal relu relu6 rsqrt rsub sigmoid silu sin softplus sqrt square sub tanh to _to_copy where ";
/// Those that work along their `dim`, which for the first kind is 0 unless it is given.
constexpr std::string_view kAlongFirst = " cat chunk narrow select slice split split_with_sizes stack unbind ";
constexpr std::string_view kAlongGiven = " amax cumsum log_softmax mean roll softmax _softmax _safe_softmax sum var ";

bool is_listed(std::string_view list, std::string_view name) {
  return list.find(" " + std::string(name) + " ") != std::string_view::npos;
}

class SplitCarrier {
 public:
  SplitCarrier(const Operation& operation, RankWriter& writer)
      : local_(operation),
        writer_(writer),
        name_(bare_name(operation)),
        self_(operation.value_of("self")),
        shape_(writer.shape_of(operation.results.at(0))),
        rank_(count_of(shape_)) {}

  bool run() {
    if (local_.target == "aten::sym_size") return size_query();
    if (local_.target == kAttention) return attention();
    if (local_.find("normalized_shape") != nullptr) return norm();
    if (keeps_partial()) return emit({Holding::Kind::partial});
    if (name_ == "type_as") return writer_.holding_of(self_).is_part() && emit(writer_.holding_of(self_));
    if (name_ == "where" && local_.arguments.size() == 1) return false;  // which is `nonzero`
    if (is_listed(kElementwise, name_)) return broadcasting(rank_);
    if (name_ == "matmul" || name_ == "bmm") return broadcasting(rank_ - 2);
    if (is_listed(kAlongFirst, name_) || is_listed(kAlongGiven, name_)) return along_dims();
    if (self_ == kNoValue || !writer_.holding_of(self_).is_part()) return false;
    const Holding given = writer_.holding_of(self_);
    if (const auto order = permutation_of(local_, rank_of(self_)))
      return emit(given.at(static_cast<int>(std::ranges::find(*order, given.axis) - order->begin())));
    if (given.kind != Holding::Kind::features) return false;
    if (name_ == "expand") return resized("size", given.at(given.axis + rank_ - rank_of(self_)));
    return is_reshape(local_) && reshaped(given);
  }

 private:
  int rank_of(ValueId id) const { return count_of(writer_.shape_of(id)); }
  bool is_partial(ValueId id) const { return id != kNoValue && writer_.holding_of(id).kind == Holding::Kind::partial; }
  std::int64_t own_size(const Holding& holding) const {
    return writer_.division_of(holding, shape_[holding.axis]).own_size();
  }
  std::vector<ValueId> tensors() const {
    std::vector<ValueId> ids = reads_of(local_);
    std::erase_if(ids, [&](ValueId id) { return !writer_.source().values[id].is_tensor; });
    return ids;
  }
  bool emit(const Holding& holding) {
    writer_.emit(std::move(local_), holding);
    return true;
  }

  bool size_query() {
    const Holding& given = writer_.holding_of(self_);
    const auto dim = integers_in(local_, "dim");
    return dim && (!given.is_part() || (dim->front() + rank_of(self_)) % rank_of(self_) != given.axis) && emit({});
  }

  /// What is linear may wait for the sum: a reshape, the sum with an adapter's term, and the mixing of experts.
  bool keeps_partial() {
    if (!is_partial(self_) || local_.writes) return false;
    const ValueId other = local_.value_of("other");
    if (is_reshape(local_)) return other == kNoValue;
    if (name_ == "add") return is_partial(other);
    if (rank_of(self_) != 4 || (name_ != "sum" && name_ != "mul") || local_.find("dtype") != nullptr) return false;
    if (other != kNoValue) local_.set("other", {Ref{writer_.whole(other)}});
    return true;
  }

  /// An operand in step with a result that is held so.
  ValueId aligned(ValueId id, const Holding& result) {
    const Value& value = writer_.source().values[id];
    const int axis = result.axis - (rank_ - rank_of(id));
    const bool spreads = !value.is_tensor || axis < 0 || (value.type.shape[axis] == 1 && !is_dynamic(value, axis));
    return spreads ? writer_.whole(id) : writer_.part(id, result.at(axis));
  }

  /// The operands broadcast against each other in the result's first `axes`.
  bool broadcasting(int axes) {
    std::optional<Holding> chosen;
    for (const ValueId id : tensors()) {
      if (axes < rank_ && rank_of(id) < 2) return false;
      const Holding given = writer_.holding_of(id);
      const auto own = given.is_part() ? std::optional(given.at(given.axis + rank_ - rank_of(id)))
                       : is_partial(id) && rank_of(id) == rank_ ? writer_.sequence_of(id)
                                                                : std::nullopt;
      if (own && own->axis >= 0 && own->axis < axes && (!chosen || own->kind < chosen->kind)) chosen = own;
    }
    if (!chosen) return false;
    for_each_ref(local_, [&](ValueId& id) { id = aligned(id, *chosen); });
    if (name_ == "dropout") local_.division = writer_.division_of(*chosen, shape_[chosen->axis]);
    return emit(*chosen);
  }

  bool norm() {
    const ValueId input = local_.value_of("input");
    const auto tail = integers_in(local_, "normalized_shape");
    if (input == kNoValue || !tail) return false;
    const auto given = is_partial(input) ? writer_.sequence_of(input) : writer_.holding_of(input);
    if (!given || !given->is_part() || given->axis >= rank_ - count_of(*tail)) return false;
    for_each_ref(local_, [&](ValueId& id) { id = id == input ? writer_.part(id, *given) : writer_.whole(id); });
    return emit(*given);
  }

  // The library's dropout within attention would draw a mask that depends on the degree.
  bool attention() {
    const Holding heads = writer_.holding_of(local_.value_of("query"));
    const Graph& graph = writer_.source();
    if (heads.kind != Holding::Kind::features || heads.axis != rank_ - 3 || heads.outer != 1 ||
        (dropout_of(local_, "dropout_p") > 0 && !has_own_mask(graph, local_)))
      return false;
    const auto is_by_heads = [&](const char* name) {
      const Holding& it = writer_.holding_of(local_.value_of(name));
      return it.kind == Holding::Kind::features && it.axis == heads.axis && it.outer == 1;
    };
    const std::array sources{"key", "value"};
    if (std::ranges::any_of(sources, [&](const char* it) { return rank_of(local_.value_of(it)) != rank_; }))
      return false;
    const bool are_split = std::ranges::all_of(sources, is_by_heads);
    for (const char* name : sources) {
      const ValueId id = local_.value_of(name);
      Value repeated = graph.values[id];
      const std::int64_t repeats =
          shape_[heads.axis] / std::exchange(repeated.type.shape[heads.axis], shape_[heads.axis]);
      if (are_split || repeats == 1) {
        local_.set(name, {Ref{writer_.part(id, heads)}});
        continue;
      }
      const ValueId all = writer_.emit_beside({.target = "aten::repeat_interleave",
                                               .overload = "self_int",
                                               .arguments = {{"self", {Ref{writer_.whole(id)}}},
                                                             {"repeats", {repeats}},
                                                             {"dim", {std::int64_t{heads.axis}}}}},
                                              repeated, {});
      // A copy, so that the backward pass does not keep all heads.
      local_.set(
          name,
          {Ref{writer_.emit_beside({.target = "aten::clone", .arguments = {{"self", {Ref{writer_.part(all, heads)}}}}},
                                   repeated, heads)}});
    }
    if (const ValueId mask = local_.value_of("attn_mask"); mask != kNoValue)
      local_.set("attn_mask", {Ref{aligned(mask, heads)}});
    local_.division = writer_.division_of(heads, shape_[heads.axis]);
    return emit(heads);
  }

  bool along_dims() {
    const std::vector<ValueId> operands = tensors();
    const auto first = std::ranges::find_if(operands, [&](ValueId id) { return writer_.holding_of(id).is_part(); });
    if (first == operands.end() ||
        std::ranges::any_of(operands, [&](ValueId id) { return rank_of(id) != rank_of(*first); }))
      return false;
    const Holding given = writer_.holding_of(*first);
    const int rank = std::max(rank_, rank_of(*first));
    const bool has_default = local_.find("dim") == nullptr && is_listed(kAlongFirst, name_);
    Shape dims = has_default ? Shape{0} : integers_in(local_, name_ == "roll" ? "dims" : "dim").value_or(Shape());
    if (dims.empty() || (self_ != kNoValue && operands.size() > 1)) return false;
    for (std::int64_t& dim : dims) dim += dim < 0 ? rank : 0;
    if (name_ != "stack" && contains(dims, given.axis)) return along_split_axis(given);
    for_each_ref(local_, [&](ValueId& id) { id = contains(operands, id) ? writer_.part(id, given) : id; });
    if (name_ == "stack") return emit(given.at(given.axis + (dims.front() <= given.axis ? 1 : 0)));
    const auto before = std::ranges::count_if(dims, [&](std::int64_t dim) { return dim < given.axis; });
    return emit(given.at(given.axis - (rank_ < rank ? static_cast<int>(before) : 0)));
  }

  /// A fused product, such as that of queries, keys and values, is taken apart.
  bool along_split_axis(Holding given) {
    if (self_ == kNoValue) return false;
    const std::int64_t size = writer_.shape_of(self_)[given.axis];
    if (name_ == "slice") {
      constexpr double kToTheEnd = 0x1p62;
      const bool is_fixed = !is_dynamic(writer_.source().values[self_], given.axis);
      return reads_of(local_).size() == 1 && shape_[given.axis] == size &&
             number_in(local_, "start").value_or(0) == 0 &&
             (is_fixed || number_in(local_, "end").value_or(kToTheEnd) >= kToTheEnd) && emit(given);
    }
    const bool picks = name_ == "unbind" || name_ == "select", cuts = name_ == "chunk" || name_.starts_with("split");
    const std::int64_t parts = picks ? size : std::ssize(local_.results);
    const auto is_equal_part = [&](ValueId id) {
      return id != kNoValue && writer_.shape_of(id)[given.axis] * parts == size;
    };
    if (given.kind != Holding::Kind::features || parts < 2 ||
        (!picks && !(cuts && std::ranges::all_of(local_.results, is_equal_part))))
      return false;
    if (given.outer == 1) writer_.families().ask_for_runs(given.family, parts);
    if (picks || given.outer % parts != 0) return false;
    given.outer /= parts;
    if (name_ == "split_with_sizes" || local_.overload == "sizes") {
      local_.set(name_ == "split" ? "split_size" : "split_sizes", integers(Shape(parts, own_size(given))));
    } else if (name_ == "split") {
      local_.set("split_size", {own_size(given)});
    }
    return emit(given);
  }

  /// Puts the rank's own size into a list of sizes that begins at the axis `first`.
  bool resized(const char* argument, const Holding& holding, std::int64_t first = 0) {
    const Argument* given = local_.find(argument);
    if (given == nullptr || given->as<Argument::List>() == nullptr) return false;
    Argument::List sizes = *given->as<Argument::List>();
    if (const std::int64_t place = holding.axis - first; place >= 0 && place < std::ssize(sizes))
      sizes[place] = {own_size(holding)};
    local_.set(argument, {std::move(sizes)});
    return emit(holding);
  }

  /// The split stays at its place among the row-major elements.
  bool reshaped(const Holding& given) {
    const Shape& from = writer_.shape_of(self_);
    const std::int64_t place =
        std::accumulate(from.begin(), from.begin() + given.axis, given.outer, std::multiplies<>());
    std::int64_t before = 1;
    int axis = 0;
    while (axis < rank_ && before * shape_[axis] <= place) before *= shape_[axis++];
    if (axis == rank_ || before == 0 || place == 0 || place % before != 0) return false;
    const Holding holding{given.kind, axis, place / before, given.family};
    if (holding.outer > given.outer || shape_[axis] % holding.outer != 0 ||
        is_dynamic(writer_.source().values[local_.results[0]], axis))
      return false;
    const auto dim = integers_in(local_, "dim");
    if (name_ == "unflatten") return dim && resized("sizes", holding, (dim->front() + count_of(from)) % count_of(from));
    if (name_ == "flatten" || name_ == "unsqueeze") return emit(holding);
    // A rank's part may have the size 1.
    if (name_ == "squeeze")
      return dim && !contains(*dim, given.axis) && !contains(*dim, given.axis - count_of(from)) && emit(holding);
    return resized(name_ == "reshape" ? "shape" : "size", holding);
  }

  Operation local_;
  RankWriter& writer_;
  std::string name_;
  ValueId self_;
  Shape shape_;  ///< of the whole result; the next likewise
  int rank_;
};

}  // namespace

bool carry_split(const Operation& operation, RankWriter& writer) {
  const auto is_whole = [&](ValueId id) { return writer.holding_of(id).kind == Holding::Kind::whole; };
  return operation.blocks.empty() && !operation.results.empty() && operation.results[0] != kNoValue &&
         !std::ranges::all_of(reads_of(operation), is_whole) && SplitCarrier(operation, writer).run();
}

}  // namespace stagecraft
