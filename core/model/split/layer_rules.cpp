#include "core/base/indices.h"
#include "core/model/batch/axes.h"
#include "core/model/split/rules.h"

namespace stagecraft {
namespace {

/// The arguments of a product with a weight, and that weight's axes.
struct WeightProduct {
  const char *input, *weight, *bias;
  int rank, out_axis, in_axis;
};

std::optional<WeightProduct> product_of(const Operation& operation) {
  const std::string& target = operation.target;
  if (!operation.overload.empty()) return std::nullopt;
  if (target == "aten::linear") return WeightProduct{"input", "weight", "bias", 2, 0, 1};
  if (target == "aten::addmm" && operation.arguments.size() == 3) return WeightProduct{"mat1", "mat2", "self", 2, 1, 0};
  if (target == "aten::mm") return WeightProduct{"self", "mat2", "", 2, 1, 0};
  if (target == "aten::matmul") return WeightProduct{"self", "other", "", 2, 1, 0};
  if (target == "aten::_grouped_mm" && operation.value_of("bias") == kNoValue)
    return WeightProduct{"self", "mat2", "", 3, 2, 1};
  if (target == kExperts) return WeightProduct{"input", "weight", "", 3, 1, 2};
  return std::nullopt;
}

class ProductSplitter {
 public:
  ProductSplitter(const Operation& operation, const WeightProduct& product, RankWriter& writer)
      : local_(operation),
        product_(product),
        writer_(writer),
        input_(operation.value_of(product.input)),
        weight_(operation.value_of(product.weight)),
        bias_(operation.value_of(product.bias)) {}

  bool run() {
    if (input_ == kNoValue || weight_ == kNoValue || count_of(writer_.shape_of(weight_)) != product_.rank) return false;
    const Shape shape = writer_.shape_of(weight_);
    if (bias_ != kNoValue && writer_.shape_of(bias_) != Shape{shape[product_.out_axis]}) return false;
    for (NamedArgument& it : local_.arguments) {
      const bool is_operand = it.name == product_.input || it.name == product_.weight || it.name == product_.bias;
      if (auto* other = std::get_if<Ref>(&it.argument.value); other != nullptr && !is_operand)
        other->id = writer_.whole(other->id);
    }
    const Holding given = writer_.holding_of(input_);
    // An adapter's rank is too small to split, and its second half is linear in a partial sum.
    if (local_.module.ends_with(".lora_B") && given.kind == Holding::Kind::partial && bias_ == kNoValue) {
      writer_.whole(weight_);
      writer_.emit(local_, given);
      return true;
    }
    const auto state = writer_.splittable_state(weight_);
    if (!state) return false;
    if (given.kind == Holding::Kind::features && given.axis == count_of(writer_.shape_of(input_)) - 1)
      return by_inputs(*state, given);
    return !local_.module.ends_with(".lora_A") && by_outputs(*state, shape);
  }

 private:
  bool by_outputs(int state, const Shape& shape) {
    constexpr std::int64_t kNarrow = 4;
    const std::int64_t outer = writer_.families().choice(state).outer;
    if (!writer_.split_state(weight_, product_.out_axis, outer)) return false;
    if (kNarrow * shape[product_.out_axis] < shape[product_.in_axis]) writer_.families().mark_narrow(state);
    const Holding features{Holding::Kind::features, 0, outer, state};
    if (const auto bias = writer_.splittable_state(bias_); bias && writer_.split_state(bias_, 0, outer)) {
      writer_.families().join(state, *bias);
    } else if (bias_ != kNoValue) {
      local_.set(product_.bias, {Ref{writer_.part(bias_, features)}});
    }
    local_.set(product_.input, {Ref{writer_.whole(input_)}});
    writer_.emit(local_, features.at(count_of(writer_.shape_of(local_.results.at(0))) - 1));
    return true;
  }

  bool by_inputs(int state, const Holding& given) {
    if (!writer_.split_state(weight_, product_.in_axis, given.outer)) return false;
    writer_.families().join(given.family, state);
    writer_.set_share(writer_.division_of(given, writer_.shape_of(input_).back()));
    const Holding partial{Holding::Kind::partial};
    if (bias_ == kNoValue) {
      writer_.emit(local_, partial);
      return true;
    }
    const ValueId result =
        std::exchange(local_.results.at(0), writer_.add(writer_.source().values[local_.results.at(0)]));
    local_.set(product_.bias, {});
    // Only a layer's own call takes an addmm with nothing to add.
    const Graph& graph = writer_.source();
    if (local_.target == "aten::addmm" &&
        (graph.state[state].value != weight_ || graph.values[weight_].type.dtype != DType::float32)) {
      local_.target = "aten::mm";
      local_.arguments = {{"self", {Ref{input_}}}, {"mat2", {Ref{weight_}}}};
    }
    writer_.emit(local_, partial);
    writer_.emit({.name = local_.name + "_bias",
                  .target = kAddOnce,
                  .module = local_.module,
                  .arguments = {{"self", {Ref{local_.results[0]}}}, {"other", {Ref{writer_.whole(bias_)}}}},
                  .results = {result},
                  .no_grad = local_.no_grad,
                  .when = local_.when,
                  .division = writer_.division_of({}, 1)},
                 partial);
    return true;
  }

  Operation local_;
  WeightProduct product_;
  RankWriter& writer_;
  ValueId input_, weight_, bias_;
};

bool write_embedding(Operation operation, RankWriter& writer) {
  constexpr std::int64_t kFewestRows = 8;
  const ValueId table = operation.value_of("weight"), indices = operation.value_of("indices");
  const auto state = writer.splittable_state(table);
  const auto is_set = [&](const char* flag) {
    const Argument* given = operation.find(flag);
    return given != nullptr && (given->as<bool>() == nullptr || *given->as<bool>());
  };
  if (!state || indices == kNoValue || is_set("scale_grad_by_freq") || is_set("sparse") ||
      writer.shape_of(table).size() != 2 || writer.shape_of(table)[0] < kFewestRows || !writer.split_state(table, 0, 1))
    return false;
  operation.target = kEmbeddingPart;
  operation.division = writer.division_of({Holding::Kind::features, 0, 1, *state}, writer.shape_of(table)[0]);
  operation.set("indices", {Ref{writer.whole(indices)}});
  writer.set_share(*operation.division);
  writer.emit(std::move(operation), {Holding::Kind::partial});
  return true;
}

/// Training exchanges two numbers for each row and rank. An evaluation ranks the classes, and so gathers them all.
bool write_cross_entropy(Operation operation, RankWriter& writer) {
  Operation& loss = operation.target == kRunBlock && !operation.blocks[0].operations.empty()
                        ? operation.blocks[0].operations.front()
                        : operation;
  const ValueId logits = loss.value_of("self"), given = loss.value_of("target");
  if (loss.target != "aten::cross_entropy_loss" || logits == kNoValue || given == kNoValue) return false;
  const Holding classes = writer.holding_of(logits);
  const Graph& graph = writer.source();
  int readings = 0;
  for_each_ref(operation, [&](ValueId& id) { readings += id == logits ? 1 : 0; });
  if (classes.kind != Holding::Kind::features || classes.axis != 1 || classes.outer != 1 || readings != 1 ||
      operation.when == When::evaluation || writer.shape_of(logits).size() != 2 ||
      graph.values[given].type.dtype != DType::int64 || loss.value_of("weight") != kNoValue ||
      number_in(loss, "label_smoothing").value_or(0) != 0 || number_in(loss, "ignore_index").value_or(-1) >= 0)
    return false;

  const Division division = writer.division_of(classes, writer.shape_of(logits)[1]);
  const ValueId targets = writer.whole(given), places = writer.add(graph.values[given]);
  Value pairs = graph.values[logits];
  pairs.type.shape[1] = std::int64_t{2} * writer.degree();
  const auto gathered = [&](ValueId id, const Division& by, const Value& like, When when) {
    return writer.emit_beside({.target = kAllGather, .arguments = {{"self", {Ref{id}}}}, .when = when, .division = by},
                              like, {});
  };
  const auto by_mode = [&](ValueId training, ValueId evaluation, const Value& like) {
    return writer.emit_beside(
        {.target = kByMode, .arguments = {{"self", {Ref{training}}}, {"other", {Ref{evaluation}}}}}, like, {});
  };
  const ValueId own = writer.emit_beside({.target = kCondenseLogits,
                                          .arguments = {{"self", {Ref{logits}}}, {"target", {Ref{targets}}}},
                                          .results = {places},
                                          .when = When::training,
                                          .division = division},
                                         pairs, {});
  ValueId scores = gathered(own, {1, 1, division.degree, pairs.type.shape[1], kNoValue, division.rank, division.degree},
                            pairs, When::training);
  ValueId wanted = places;
  if (operation.when == When::always) {
    scores = by_mode(scores, gathered(logits, division, graph.values[logits], When::evaluation), pairs);
    wanted = by_mode(places, targets, graph.values[given]);
  }
  loss.set("self", {Ref{scores}});
  loss.set("target", {Ref{wanted}});
  for_each_ref(operation, [&](ValueId& id) { id = writer.whole(id); });
  writer.set_share(division);
  writer.emit(std::move(operation), {});
  return true;
}

}  // namespace

bool write_split_layer(const Operation& operation, RankWriter& writer) {
  if (!writer.is_at_node()) return false;
  if (const auto product = product_of(operation)) return ProductSplitter(operation, *product, writer).run();
  if (operation.target == "aten::embedding") return write_embedding(operation, writer);
  return (operation.target == kRunBlock || operation.target == "aten::cross_entropy_loss") &&
         write_cross_entropy(operation, writer);
}

}  // namespace stagecraft
