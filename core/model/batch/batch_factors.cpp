#include "core/model/batch/batch_factors.h"

#include <fmt/format.h>

#include "core/base/indices.h"
#include "core/model/batch/axes.h"

namespace stagecraft {
namespace {

Operation* find_maker(std::vector<Operation>& operations, ValueId result) {
  for (Operation& operation : operations) {
    if (contains(operation.results, result)) return &operation;
    for (Block& block : operation.blocks) {
      if (Operation* inner = find_maker(block.operations, result)) return inner;
    }
  }
  return nullptr;
}

/// A sum is 0 where a mean would be NaN. It is taken in float32, since float16 ends at 65,504.
void add_up_instead(Graph& graph, Block& block) {
  constexpr std::int64_t kSumReduction = 2;
  Operation& operation = block.operations.back();
  const ValueId input = operation.value_of("self");
  const bool is_narrow = input != kNoValue && graph.values[input].type.dtype == DType::float16;
  if (bare_name(operation) == "mean") {
    operation.target = "aten::sum";
    if (operation.overload == "dim") operation.overload = "dim_IntList";
    if (is_narrow) operation.set("dtype", {DType::float32});
    return;
  }
  operation.set("reduction", {kSumReduction});
  if (!is_narrow || operation.value_of("weight") != kNoValue) return;
  const ValueId wide = graph.add(graph.values[input]);
  graph.values[wide].type.dtype = DType::float32;
  operation.set("self", {Ref{wide}});
  block.operations.insert(block.operations.begin(), {.name = operation.name + "_input",
                                                     .target = "aten::_to_copy",
                                                     .arguments = {{"self", {Ref{input}}}, {"dtype", {DType::float32}}},
                                                     .results = {wide}});
}

BatchFactor apply_correction(Graph& graph, Correction correction) {
  Operation& operation = *find_maker(graph.operations, correction.result);
  const Value result = graph.values[correction.result];
  const std::string name = fmt::format("stagecraft/batch_factor_{}", graph.state.size());
  const TensorType factor{result.type.dtype == DType::float64 ? DType::float64 : DType::float32};
  const ValueId state = graph.add({.name = name, .type = correction.replaces ? result.type : factor});
  graph.state.push_back(
      {.names = {name}, .value = state, .persistent = false, .source = Initialiser{Initialiser::Kind::constant, 1}});

  const ValueId plain = graph.add(result), corrected = graph.add(result);
  Block block{{operation}, {corrected}};
  block.operations.back().results = {plain};
  if (correction.replaces) correction.sum->value = plain;
  if (correction.sum && !correction.replaces) add_up_instead(graph, block);
  Operation last{.name = operation.name + "_corrected", .module = operation.module, .results = {corrected}};
  last.target = correction.replaces ? "aten::clone" : "aten::mul";
  last.set("self", {Ref{correction.replaces ? state : plain}});
  if (!correction.replaces) {
    last.overload = "Tensor";
    last.set("other", {Ref{state}});
  }
  block.operations.push_back(std::move(last));
  operation.target = kRunBlock;
  operation.overload.clear();
  operation.arguments.clear();
  operation.blocks = {std::move(block)};
  return {state, correction};
}

}  // namespace

std::vector<BatchFactor> apply_corrections(Graph& graph, const std::vector<Correction>& corrections) {
  std::vector<BatchFactor> factors;
  for (const Correction& correction : corrections) factors.push_back(apply_correction(graph, correction));
  return factors;
}

}  // namespace stagecraft
