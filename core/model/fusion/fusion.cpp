#include "core/model/fusion/fusion.h"

#include <cmath>
#include <ranges>

#include "core/base/indices.h"
#include "core/model/flops.h"
#include "core/model/fusion/matcher.h"

namespace stagecraft {
namespace {

/// The logits of fewer are too small to matter.
constexpr std::int64_t kFewestFusedClasses = 1024;

bool is_about(const Operation* operation, const char* argument, double wanted) {
  const auto number = operation != nullptr ? number_in(*operation, argument) : std::nullopt;
  return number && std::abs(*number - wanted) <= 1e-7 * std::abs(wanted);
}

/// The tensor of which `id` is that function with that constant; kNoValue if it is not.
ValueId operand_of(Matcher& match, ValueId id, std::string_view name, const char* argument, double constant) {
  const Operation* it = match.take_maker(id, name);
  return is_about(it, argument, constant) ? it->value_of("self") : kNoValue;
}

ValueId operand_of(Matcher& match, ValueId id, std::string_view name) {
  const Operation* it = match.take_maker(id, name);
  return it != nullptr ? it->value_of("self") : kNoValue;
}

/// A number, or a list of one.
std::optional<std::int64_t> integer_in(const Operation& operation, const char* name) {
  const Argument* it = operation.find(name);
  if (const auto* list = it != nullptr ? it->as<Argument::List>() : nullptr)
    it = list->size() == 1 ? list->data() : nullptr;
  return it != nullptr && it->as<std::int64_t>() != nullptr ? std::optional(*it->as<std::int64_t>()) : std::nullopt;
}

bool is_on_last_axis(const Matcher& match, const Operation& operation, const char* argument) {
  const auto axis = integer_in(operation, argument);
  return axis == -1 || axis == std::ssize(match.shape_of(operation.results[0])) - 1;
}

/// The other summand, if the operation is a plain sum of `value` and a tensor like it.
ValueId residual_in(const Matcher& match, const Operation& sum, ValueId value) {
  const ValueId left = sum.value_of("self"), right = sum.value_of("other");
  const ValueId other = left == value ? right : right == value ? left : kNoValue;
  return other != kNoValue && other != value && match.are_alike(other, value) ? other : kNoValue;
}

bool take_activation(Matcher& match, ValueId input, BatchNormFusion& fusion) {
  if (match.take_reader(input, "relu") != nullptr) {
    fusion.low = 0;
    return true;
  }
  // After a sum the backward pass needs the output, and what follows one of the others is allowed to overwrite that.
  if (fusion.residual != kNoValue) return false;
  fusion.silu = match.take_reader(input, "silu") != nullptr;
  const Operation* six = match.take_reader(input, "relu6");
  const Operation* clamp = six != nullptr ? six : match.take_reader(input, "hardtanh");
  if (clamp == nullptr) return fusion.silu;
  const auto low = number_in(*clamp, "min_val", six != nullptr ? 0 : -1),
             high = number_in(*clamp, "max_val", six != nullptr ? 6 : 1);
  if (!low || !high || *low > *high) return false;
  fusion.low = static_cast<float>(*low);
  fusion.high = static_cast<float>(*high);
  return true;
}

std::optional<BatchNormFusion> batch_norm_from(Matcher& match, const Operation& norm) {
  const Argument* epsilon = norm.find("eps");
  if (norm.target != "aten::batch_norm" || training_flag(norm) == nullptr || epsilon == nullptr ||
      epsilon->as<double>() == nullptr)
    return std::nullopt;
  BatchNormFusion fusion{&norm};
  ValueId result = norm.results[0];
  match.trying([&] {
    const Operation* sum = match.take_reader(result, "add");
    if (sum == nullptr || residual_in(match, *sum, result) == kNoValue || !match.can_fuse()) return false;
    fusion.residual = residual_in(match, *sum, std::exchange(result, sum->results[0]));
    return true;
  });
  return match
      .trying([&] {
        BatchNormFusion longer = fusion;
        return take_activation(match, result, longer) && match.can_fuse() ? std::optional(longer) : std::nullopt;
      })
      .value_or(fusion);
}

/// x / 2 (1 + tanh(sqrt(2 / pi) (x + 0.044715 x^3))), as GPT-2 has it.
std::optional<ActivationFusion> written_out_gelu(Matcher& match, const Operation& product) {
  return match.either_way(product, [&](ValueId half, ValueId share) -> std::optional<ActivationFusion> {
    const ValueId x = operand_of(match, half, "mul", "other", 0.5);
    const ValueId scaled = operand_of(match, operand_of(match, share, "add", "other", 1), "tanh");
    const Operation* sum = match.take_maker(operand_of(match, scaled, "mul", "other", 0.7978845608028654), "add");
    if (x == kNoValue || sum == nullptr || !match.either_way(*sum, [&](ValueId linear, ValueId cubic) {
          return linear == x &&
                 operand_of(match, operand_of(match, cubic, "mul", "other", 0.044715), "pow", "exponent", 3) == x;
        }))
      return std::nullopt;
    return ActivationFusion{ActivationFusion::Kind::tanh_gelu, x};
  });
}

std::optional<ActivationFusion> activation_ending_in(Matcher& match, const Operation* last) {
  using Kind = ActivationFusion::Kind;
  if (last == nullptr) return std::nullopt;
  if (plain_name(*last) == "mul") return written_out_gelu(match, *last);
  if (plain_name(*last) == "silu") return ActivationFusion{Kind::silu, last->value_of("self")};
  if (plain_name(*last) != "gelu") return std::nullopt;
  const Argument* given = last->find("approximate");
  const std::string how = given != nullptr && given->as<std::string>() != nullptr ? *given->as<std::string>() : "none";
  return ActivationFusion{how == "tanh" ? Kind::tanh_gelu : Kind::gelu, last->value_of("self")};
}

std::optional<ActivationFusion> lone_activation(Matcher& match, const Operation& last) {
  const auto activation = activation_ending_in(match, &last);
  return match.can_fuse() ? activation : std::nullopt;
}

std::optional<ActivationFusion> gate_ending_in(Matcher& match, const Operation& product) {
  if (plain_name(product) != "mul") return std::nullopt;
  return match.either_way(product, [&](ValueId activated, ValueId factor) -> std::optional<ActivationFusion> {
    if (activated == factor || !match.are_alike(activated, factor)) return std::nullopt;
    auto gate = activation_ending_in(match, match.take_maker(activated, {}));
    if (gate) gate->factor = factor;
    return match.can_fuse() ? gate : std::nullopt;
  });
}

/// weight (x rsqrt(mean(x^2) + epsilon)), as Llama and T5 have it.
std::optional<RowNormFusion> written_out_norm(Matcher& match, const Operation& last) {
  return match.either_way(last, [&](ValueId weight, ValueId normal) -> std::optional<RowNormFusion> {
    const Shape& shape = match.shape_of(normal);
    if (shape.empty() || match.shape_of(weight) != Shape{shape.back()}) return std::nullopt;
    const Operation* product = match.take_maker(match.before_conversion(normal), "mul");
    if (product == nullptr) return std::nullopt;
    return match.either_way(*product, [&](ValueId x, ValueId inverse) -> std::optional<RowNormFusion> {
      const Operation* sum = match.take_maker(operand_of(match, inverse, "rsqrt"), "add");
      const auto epsilon = sum != nullptr ? number_in(*sum, "other") : std::nullopt;
      const Operation* mean = epsilon ? match.take_maker(sum->value_of("self"), "mean") : nullptr;
      if (mean == nullptr || match.shape_of(mean->results[0]).size() != shape.size() ||
          !is_on_last_axis(match, *mean, "dim"))
        return std::nullopt;
      const ValueId squared = operand_of(match, mean->value_of("self"), "pow", "exponent", 2);
      if (squared != x && (squared == kNoValue || match.before_conversion(squared) != x)) return std::nullopt;
      return RowNormFusion{x, weight, kNoValue, *epsilon, false, true};
    });
  });
}

std::optional<RowNormFusion> norm_ending_in(Matcher& match, const Operation& last) {
  const std::string_view name = plain_name(last);
  std::optional<RowNormFusion> norm = name == "mul" ? written_out_norm(match, last) : std::nullopt;
  if (name == "layer_norm" || name == "rms_norm") {
    const auto epsilon = number_in(last, "eps", name == "layer_norm" ? std::optional(1e-5) : std::nullopt);
    if (epsilon && last.value_of("weight") != kNoValue && match.shape_of(last.value_of("weight")).size() == 1)
      norm = {last.value_of("input"), last.value_of("weight"), last.value_of("bias"), *epsilon, name == "layer_norm"};
  }
  if (!norm || !match.can_fuse()) return std::nullopt;
  return match
      .trying([&]() -> std::optional<RowNormFusion> {
        RowNormFusion longer = *norm;
        longer.sums = {norm->input, match.before_conversion(norm->input)};
        const Operation* sum = match.take_maker(longer.sums.back(), "add");
        if (sum == nullptr || sum->value_of("self") == kNoValue) return std::nullopt;
        longer.input = sum->value_of("self");
        longer.residual = residual_in(match, *sum, longer.input);
        return longer.residual != kNoValue && match.can_fuse(longer.sums) ? std::optional(longer) : std::nullopt;
      })
      .value_or(*norm);
}

/// Whether `id` is (-second half, first half) of the last axis of `x`.
bool is_rotated_half(Matcher& match, ValueId id, ValueId x) {
  const Operation* joined = match.take_maker(id, "cat");
  const auto* parts = joined != nullptr ? joined->find("tensors")->as<Argument::List>() : nullptr;
  if (parts == nullptr || parts->size() != 2 || !is_on_last_axis(match, *joined, "dim")) return false;
  const std::int64_t half = match.shape_of(x).back() / 2;
  const auto is_half = [&](ValueId part, std::int64_t start) {
    const Operation* slice = match.take_maker(part, "slice");
    return slice != nullptr && slice->value_of("self") == x && is_on_last_axis(match, *slice, "dim") &&
           match.shape_of(part).back() == half && number_in(*slice, "start", 0) == start &&
           number_in(*slice, "step", 1) == 1;
  };
  return is_half(operand_of(match, parts->front().as<Ref>()->id, "neg"), half) &&
         is_half(parts->back().as<Ref>()->id, 0);
}

std::optional<RotationFusion> rotation_ending_in(Matcher& match, const Operation& last) {
  const Shape& shape = match.shape_of(last.results[0]);
  if (shape.size() != 4 || shape.back() % 2 != 0) return std::nullopt;
  // `sines_for` gives the sines if the other summand is the turned half of that tensor.
  const auto with_straight = [&](ValueId straight, bool negates,
                                 const auto& sines_for) -> std::optional<RotationFusion> {
    const Operation* product = match.take_maker(straight, "mul");
    if (product == nullptr) return std::nullopt;
    return match.either_way(*product, [&](ValueId x, ValueId cosines) -> std::optional<RotationFusion> {
      const std::optional<ValueId> sines = match.shape_of(x) == shape ? sines_for(x) : std::nullopt;
      return sines && match.can_fuse() ? std::optional(RotationFusion{x, cosines, *sines, negates}) : std::nullopt;
    });
  };
  if (plain_name(last) == "addcmul" && number_in(last, "value", 1) == 1) {
    return with_straight(last.value_of("self"), false, [&](ValueId x) -> std::optional<ValueId> {
      const Operation* roll = match.take_maker(last.value_of("tensor1"), "roll");
      const bool swaps = roll != nullptr && roll->value_of("self") == x && is_on_last_axis(match, *roll, "dims") &&
                         integer_in(*roll, "shifts") == shape.back() / 2;
      return swaps ? std::optional(last.value_of("tensor2")) : std::nullopt;
    });
  }
  if (plain_name(last) != "add") return std::nullopt;
  return match.either_way(last, [&](ValueId straight, ValueId turned) {
    return with_straight(straight, true, [&](ValueId x) -> std::optional<ValueId> {
      const Operation* product = match.take_maker(turned, "mul");
      if (product == nullptr) return std::nullopt;
      return match.either_way(*product, [&](ValueId halves, ValueId sines) {
        return is_rotated_half(match, halves, x) ? std::optional(sines) : std::nullopt;
      });
    });
  });
}

std::optional<ScalingFusion> scaling_in(Matcher& match, const Operation& product) {
  if (plain_name(product) != "mul") return std::nullopt;
  return match.either_way(product, [&](ValueId input, ValueId scale) -> std::optional<ScalingFusion> {
    const Shape& shape = match.shape_of(input);
    if (shape.size() != 4 || shape[2] * shape[3] == 1 || match.shape_of(scale) != Shape{shape[0], shape[1], 1, 1})
      return std::nullopt;
    return ScalingFusion{input, scale};
  });
}

/// The cross-entropy that an operation is, or that begins the block which corrects it for the whole batch.
const Operation* cross_entropy_in(const Matcher& match, const Operation& reader, ValueId logits) {
  const auto* inner = reader.target == kRunBlock ? &reader.blocks[0].operations : nullptr;
  const Operation& loss = inner != nullptr && !inner->empty() ? inner->front() : reader;
  const auto reads_logits = [&](const Operation& it) { return contains(reads_of(it), logits); };
  const bool suits =
      loss.target == "aten::cross_entropy_loss" && loss.value_of("self") == logits &&
      match.shape_of(logits).size() == 2 && loss.value_of("weight") == kNoValue &&
      match.graph().values[loss.value_of("target")].type.dtype == DType::int64 &&
      number_in(loss, "reduction", 1).value_or(0) > 0 && number_in(loss, "ignore_index", 0) &&
      number_in(loss, "label_smoothing", 0) && !loss.no_grad && !loss.autocast &&
      (inner == nullptr || (std::ranges::count_if(*inner, reads_logits) == 1 && reader.blocks[0].results[0] != logits));
  return suits ? &loss : nullptr;
}

std::optional<HeadFusion> head_from(Matcher& match, const Operation& product, ValueId logits) {
  const auto layer = layer_of(match.graph(), product);
  ValueId rows = product.results[0];
  if (!layer || layer->kind == Layer::Kind::convolution || product.no_grad ||
      match.shape_of(rows).back() < kFewestFusedClasses)
    return std::nullopt;
  while (rows != logits) {
    const Operation* next = match.take_reader(rows, {});
    if (next == nullptr) return std::nullopt;
    if (const Operation* loss = cross_entropy_in(match, *next, rows))
      return match.can_fuse() ? std::optional(HeadFusion{*layer, loss}) : std::nullopt;
    constexpr auto kSameRows = std::to_array<std::string_view>({"reshape", "view", "flatten", "contiguous", "to"});
    const Value& result = match.graph().values[next->results[0]];
    if (!contains(kSameRows, plain_name(*next)) || next->value_of("self") != rows ||
        result.type.shape.back() != match.shape_of(rows).back())
      return std::nullopt;
    rows = next->results[0];
  }
  return match.is_unread(logits) && match.can_fuse() ? std::optional(HeadFusion{*layer}) : std::nullopt;
}

}  // namespace

std::vector<Fusion> find_fusions(const Graph& graph, std::span<const int> operations, std::span<const ValueId> outputs,
                                 ValueId logits) {
  Matcher match(graph, operations, outputs);
  std::vector<Fusion> fusions;
  const auto adds = [&](const auto& find) {
    const auto form = match.trying(find);
    if (form) fusions.push_back({*form, match.commit()});
    return form.has_value();
  };
  for (const int index : operations) {
    const Operation* first = match.begin_at(index);
    if (first != nullptr && !adds([&] { return batch_norm_from(match, *first); }))
      adds([&] { return head_from(match, *first, logits); });
  }
  // From the end, so that a gate gets its activation.
  for (const int index : std::views::reverse(operations)) {
    const Operation* last = match.begin_at(index);
    if (last == nullptr || adds([&] { return norm_ending_in(match, *last); }) ||
        adds([&] { return gate_ending_in(match, *last); }) || adds([&] { return lone_activation(match, *last); }) ||
        adds([&] { return rotation_ending_in(match, *last); }))
      continue;
    adds([&] { return scaling_in(match, *last); });
  }
  return fusions;
}

std::vector<int> fused_order(std::span<const int> operations, const std::vector<Fusion>& fusions) {
  std::map<int, int> place;
  for (const Fusion& fusion : fusions) {
    for (const int member : fusion.operations) place[member] = fusion.operations.back();
  }
  std::vector<int> order(operations.begin(), operations.end());
  std::ranges::stable_sort(order, {}, [&](int index) { return place.contains(index) ? place.at(index) : index; });
  return order;
}

}  // namespace stagecraft
