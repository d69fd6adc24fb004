#include "core/model/rewrites/lora.h"

#include <fnmatch.h>
#include <algorithm>
#include <cmath>
#include <map>
#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/model/batch/axes.h"
#include "core/model/normalise.h"
#include "core/model/operators.h"
#include "core/settings/recipe.h"
#include "core/settings/values.h"

namespace stagecraft {
namespace {

/// One call of a layer that can have an adapter.
struct AdaptableCall {
  int operation = 0;
  Layer layer;
  Adapter adapter;
  bool is_head = false;
};

/// A decomposed graph transposes a linear layer's weight, and multiplies by that.
std::optional<Layer> stored_layer(const Graph& graph, const Operation& operation,
                                  const std::vector<const Operation*>& producers) {
  std::optional<Layer> layer = layer_of(graph, operation);
  if (operation.target == "aten::mm")
    layer = {Layer::Kind::addmm, operation.value_of("self"), operation.value_of("mat2")};
  if (!layer || layer->transposed || layer->groups != 1 || layer->weight == kNoValue) return std::nullopt;
  const Operation* maker = producers[layer->weight];
  if (layer->kind == Layer::Kind::addmm && maker != nullptr && permutation_of(*maker, 2) == Shape{1, 0})
    return Layer{Layer::Kind::linear, layer->input, maker->value_of("self")};
  return layer;
}

std::vector<AdaptableCall> adaptable_calls(const Graph& graph) {
  const std::vector<const Operation*> producers = producers_of(graph);
  const std::vector<int> state_of = graph.state_indices();
  const std::vector<bool> feeds = feeds_a_layer(graph);
  std::vector<AdaptableCall> calls;
  for (int index = 0; index < count_of(graph.operations); ++index) {
    const Operation& operation = graph.operations[index];
    const auto layer = stored_layer(graph, operation, producers);
    const int weight = layer ? state_of[layer->weight] : -1;
    // PEFT wraps modules, and so cannot reach a weight that another module reads.
    if (weight < 0 || !graph.state[weight].parameter || graph.state[weight].trainable ||
        !contains(graph.state[weight].names, operation.module + ".weight"))
      continue;
    calls.push_back({index,
                     *layer,
                     {weight, operation.module, 1, layer->kind == Layer::Kind::addmm},
                     !feeds[operation.results.at(0)]});
  }
  return calls;
}

/// As in PEFT, a name also stands for every module whose path ends in it.
bool is_target(const std::string& module, const std::string& glob) {
  return fnmatch(glob.c_str(), module.c_str(), 0) == 0 || fnmatch(("*." + glob).c_str(), module.c_str(), 0) == 0;
}

std::vector<AdaptableCall> targeted(std::vector<AdaptableCall> calls, const Recipe& recipe) {
  std::vector<std::string> globs;
  for (const std::string& list : recipe.lora_targets) std::ranges::copy(parts_of(list), std::back_inserter(globs));
  if (globs.empty()) std::erase_if(calls, [](const AdaptableCall& it) { return it.is_head; });
  if (calls.empty())
    refuse("no-lora-layers",
           "@lora: the model has no frozen linear layer or convolution before its head. Leave it out.");
  for (const std::string& glob : globs) {
    if (std::ranges::any_of(calls, [&](const AdaptableCall& it) { return is_target(it.adapter.module, glob); }))
      continue;
    refuse("lora-matches-nothing",
           "@lora-targets '{}' matches no frozen linear layer or convolution. Give a glob over modules such as '{}'.",
           glob, calls.back().adapter.module);
  }
  const auto is_linear = [](const AdaptableCall& it) { return it.layer.kind != Layer::Kind::convolution; };
  const bool has_linear = std::ranges::any_of(calls, is_linear);
  std::erase_if(calls, [&](const AdaptableCall& it) {
    if (globs.empty()) return has_linear && !is_linear(it);
    return std::ranges::none_of(globs, [&](const std::string& glob) { return is_target(it.adapter.module, glob); });
  });
  return calls;
}

ValueId add_parameter(Graph& graph, const std::string& name, const TensorType& type, Initialiser start) {
  const ValueId id = graph.add({.name = name, .type = type, .dynamic = std::vector<bool>(type.shape.size())});
  graph.state.push_back({.names = {name}, .value = id, .parameter = true, .trainable = true, .source = start});
  return id;
}

/// A and B. B starts at 0, so the model starts as it was.
std::pair<ValueId, ValueId> add_matrices(Graph& graph, const AdaptableCall& call, std::int64_t rank) {
  TensorType down = graph.values[call.layer.weight].type;
  if (call.adapter.transposed) std::ranges::reverse(down.shape);
  TensorType up{down.dtype, Shape(down.shape.size(), 1)};
  up.shape[0] = std::exchange(down.shape[0], rank);
  up.shape[1] = rank;
  const double bound = std::sqrt(static_cast<double>(rank) / static_cast<double>(down.elements()));
  return {add_parameter(graph, call.adapter.down_name(), down, {Initialiser::Kind::uniform, bound}),
          add_parameter(graph, call.adapter.up_name(), up, {Initialiser::Kind::constant, 0})};
}

/// The operations that take the place of the layer's. The last gives its result.
std::vector<Operation> adapted(Graph& graph, Operation base, const AdaptableCall& call,
                               std::pair<ValueId, ValueId> matrices) {
  const bool convolves = call.layer.kind == Layer::Kind::convolution;
  const ValueId result = base.results.at(0);
  Value narrow = graph.values[result];
  narrow.strides.clear();
  (convolves ? narrow.type.shape[1] : narrow.type.shape.back()) = graph.values[matrices.first].type.shape[0];
  const auto part = [&](const char* name, const char* module, std::string target, std::vector<NamedArgument> arguments,
                        ValueId made) {
    return Operation{.name = base.name + name,
                     .target = std::move(target),
                     .module = base.module + module,
                     .arguments = std::move(arguments),
                     .results = {made},
                     .no_grad = base.no_grad,
                     .autocast = base.autocast,
                     .when = base.when};
  };
  const std::string product = convolves ? fmt::format("aten::conv{}d", call.layer.stride.size()) : "aten::linear";
  Operation down = part("_lora_a", ".lora_A", product,
                        {{"input", {Ref{call.layer.input}}}, {"weight", {Ref{matrices.first}}}}, graph.add(narrow));
  if (convolves) {
    down.set("stride", integers(call.layer.stride));
    down.set("padding", integers(call.layer.padding));
    down.set("dilation", integers(call.layer.dilation));
  }
  Operation up =
      part("_lora_b", ".lora_B", product, {{"input", {Ref{down.results[0]}}}, {"weight", {Ref{matrices.second}}}},
           graph.add(graph.values[result]));
  base.results[0] = graph.add(graph.values[result]);
  Operation sum = part(
      "_lora", "", "aten::add",
      {{"self", {Ref{base.results[0]}}}, {"other", {Ref{up.results[0]}}}, {"alpha", {call.adapter.scale}}}, result);
  sum.overload = "Tensor";
  return {std::move(base), std::move(down), std::move(up), std::move(sum)};
}

}  // namespace

std::vector<Adapter> add_adapters(Graph& graph, const Recipe& recipe) {
  std::vector<AdaptableCall> calls = targeted(adaptable_calls(graph), recipe);
  std::vector<Operation> original = std::exchange(graph.operations, {});
  std::map<std::string, std::pair<ValueId, ValueId>> matrices;  // by module, which may be called several times
  std::vector<Adapter> adapters;
  auto call = calls.begin();
  for (int index = 0; index < count_of(original); ++index) {
    if (call == calls.end() || call->operation != index) {
      graph.operations.push_back(std::move(original[index]));
      continue;
    }
    Adapter& adapter = call->adapter;
    // Merging it into the weight would change that weight's other uses too.
    if (graph.state[adapter.weight].names.size() > 1)
      refuse("lora-on-tied", "@lora: the weight of '{}' is tied to another. Give @lora-targets without it.",
             adapter.module);
    adapter.scale = recipe.lora_alpha / *recipe.lora;
    if (!matrices.contains(adapter.module)) {
      matrices[adapter.module] = add_matrices(graph, *call, *recipe.lora);
      adapters.push_back(adapter);
    }
    std::ranges::move(adapted(graph, std::move(original[index]), *call++, matrices[adapter.module]),
                      std::back_inserter(graph.operations));
  }
  tidy(graph);
  return adapters;
}

}  // namespace stagecraft
