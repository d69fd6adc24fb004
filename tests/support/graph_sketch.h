#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

#include "core/model/graph.h"

namespace stagecraft::testing {

/// Writes small graphs as an export would hold them. Activations are rows of `kWidth` numbers.
class GraphSketch {
 public:
  static constexpr std::int64_t kWidth = 8;

  GraphSketch() {
    graph.example_batch = 2;
    graph.inputs.push_back({"inputs", activation("inputs")});
  }

  static Argument ref(ValueId id) { return {Ref{id}}; }
  ValueId input() const { return graph.inputs[0].value; }

  ValueId state(const std::string& name, TensorType type, bool parameter, Initialiser start) {
    const ValueId id = graph.add({.name = name, .type = std::move(type)});
    graph.state.push_back({{name}, id, parameter, parameter, true, start});
    return id;
  }

  ValueId matrix(const std::string& name) {
    return state(name, {.shape = {kWidth, kWidth}}, true, {Initialiser::Kind::normal, 0.4});
  }

  /// `target` is "add_.Tensor" or "tanh".
  ValueId call(const std::string& target, std::vector<NamedArgument> arguments, DType type = DType::float32) {
    const auto dot = target.find('.');
    const std::string name = fmt::format("{}{}", target.substr(0, dot), graph.operations.size());
    const ValueId result = activation(name, type);
    graph.operations.push_back({name,
                                "aten::" + target.substr(0, dot),
                                dot == std::string::npos ? "" : target.substr(dot + 1),
                                "",
                                std::move(arguments),
                                {result}});
    return result;
  }

  ValueId unary(const std::string& target, ValueId x) { return call(target, {{"self", ref(x)}}); }
  ValueId binary(const std::string& target, ValueId x, Argument y) {
    return call(target, {{"self", ref(x)}, {"other", std::move(y)}});
  }
  ValueId linear(ValueId x, ValueId weight) { return call("linear", {{"input", ref(x)}, {"weight", ref(weight)}}); }
  ValueId linear(ValueId x) { return linear(x, matrix(fmt::format("weight{}", graph.state.size()))); }
  ValueId dropout(ValueId x) { return call("dropout", {{"input", ref(x)}, {"p", {0.25}}, {"train", {true}}}); }

  ValueId first_columns(ValueId x) {
    return call(
        "slice.Tensor",
        {{"self", ref(x)}, {"dim", {std::int64_t{1}}}, {"start", {std::int64_t{0}}}, {"end", {std::int64_t{3}}}});
  }

  ValueId batch_norm(ValueId x) {
    const std::string module = fmt::format("norm{}.", graph.state.size());
    const TensorType row{.shape = {kWidth}};
    const Initialiser ones{Initialiser::Kind::constant, 1};
    binary("add_.Tensor", state(module + "num_batches_tracked", {DType::int64, {}}, false, {}), {std::int64_t{1}});
    return call("batch_norm", {{"input", ref(x)},
                               {"weight", ref(state(module + "weight", row, true, ones))},
                               {"bias", ref(state(module + "bias", row, true, {}))},
                               {"running_mean", ref(state(module + "running_mean", row, false, {}))},
                               {"running_var", ref(state(module + "running_var", row, false, ones))},
                               {"training", {true}},
                               {"momentum", {0.1}},
                               {"eps", {0.1}},
                               {"cudnn_enabled", {true}}});
  }

  Graph finish(ValueId logits) {
    graph.outputs.insert(graph.outputs.begin(), {"logits", logits});
    return graph;
  }

  Graph graph;

 private:
  ValueId activation(const std::string& name, DType type = DType::float32) {
    return graph.add({.name = name, .type = {type, {2, kWidth}}, .dynamic = {true, false}});
  }
};

}  // namespace stagecraft::testing
