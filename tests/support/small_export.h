#pragma once

#include <algorithm>
#include <string>

#include "core/io/json.h"
#include "core/model/nodes.h"
#include "core/model/normalise.h"
#include "core/model/pt2/pt2.h"
#include "tests/support/data_files.h"

namespace stagecraft::testing {

/// The three JSON files of an export, as the members "model", "weights" and "constants". It has a tied weight, a write
/// through a view, and subgraphs.
inline Json small_export() {
  const Json two = {{"as_int", 2}}, batch = {{"as_expr", {{"expr_str", "s0"}, {"hint", two}}}};
  const auto meta = [&](const Json& rows) {
    return Json{
        {"dtype", 7}, {"sizes", {rows, two}}, {"strides", {two, {{"as_int", 1}}}}, {"storage_offset", {{"as_int", 0}}}};
  };
  const auto tensor = [](const char* name) { return Json{{"as_tensor", {{"name", name}}}}; };
  const auto node = [&](const std::string& target, const Json& arguments, const char* result) {
    Json json{{"target", "torch.ops." + target},
              {"outputs", Json::array({tensor(result)})},
              {"metadata", {{"nn_module_stack", "L,,Net;L_a,a,Linear"}}}};
    for (const auto& [name, value] : arguments.items()) json["inputs"].push_back({{"name", name}, {"arg", value}});
    return json;
  };
  const Json branch{{"as_graph",
                     {{"graph",
                       {{"inputs", Json::array({tensor("p")})},
                        {"nodes", Json::array({node("aten.mul.Tensor",
                                                    {{"self", tensor("p")}, {"other", {{"as_float", "NaN"}}}}, "q")})},
                        {"outputs", Json::array({tensor("q")})},
                        {"tensor_values", {{"q", meta(batch)}}}}}}}};
  const Json yes{{"as_bool", true}}, operands{{"as_tensors", Json::array({{{"name", "d"}}})}};
  Json graph{{"nodes",
              {node("aten.linear.default", {{"input", tensor("x")}, {"weight", tensor("w")}}, "a"),
               node("aten.view.default", {{"self", tensor("a")}, {"size", {{"as_ints", {-1, 2}}}}}, "b"),
               node("aten.relu_.default", {{"self", tensor("b")}}, "c"),
               node("higher_order.wrap_with_set_grad_enabled", {{"0", yes}, {"1", branch}, {"2", tensor("a")}}, "d"),
               node("higher_order.cond", {{"0", yes}, {"1", branch}, {"2", branch}, {"3", operands}}, "e")}}};
  for (const char* name : {"x", "a", "b", "c", "d", "e"}) graph["tensor_values"][name] = meta(batch);
  Json module = Json::parse(R"({
      "signature": {"input_specs": [{"parameter": {"arg": {"name": "w"}, "parameter_name": "a.weight"}},
                                    {"user_input": {"arg": {"as_tensor": {"name": "x"}}}}],
                    "output_specs": [{"user_output": {"arg": {"as_tensor": {"name": "e"}}}}]},
      "module_call_graph": [{"signature": {"out_spec":
          "[1, {\"type\": \"dict\", \"context\": \"[\\\"logits\\\"]\", \"children_spec\": [{\"type\": null}]}]"}}]})");
  module["graph"] = graph;
  const Json weight{{"path_name", "weight_0"}, {"is_param", true}, {"use_pickle", false}, {"tensor_meta", meta(two)}};
  return Json{{"model", {{"schema_version", {{"major", 8}}}, {"graph_module", module}}},
              {"weights", {{"config", {{"a.weight", weight}, {"tied", weight}}}}},
              {"constants", {{"config", Json::object()}}}};
}

/// The .pt2 file of such members.
inline std::string zip_export(const Json& all) {
  const auto member = [&](const char* key) { return all.contains(key) ? all[key].dump() : ""; };
  return zip({{"m/models/model.json", member("model")},
              {"m/data/weights/model_weights_config.json", member("weights")},
              {"m/data/constants/model_constants_config.json", member("constants")},
              {"m/data/weights/weight_0", std::string(16, '\0')}});
}

/// As much of opening a model as needs no LibTorch.
inline Nodes open_export(const std::string& path) {
  Graph graph = read_pt2(path);
  // LibTorch's schemas are not here, so every operator exists, and writes or views as its name suggests.
  normalise(graph, [](const Operation& it) {
    const bool has_self = std::ranges::count(it.arguments, "self", &NamedArgument::name) > 0;
    if (has_self && it.target.ends_with('_')) return Aliasing{{"self"}, "self"};
    return has_self && it.target == "aten::view" ? Aliasing{{}, "self"} : Aliasing{};
  });
  return find_nodes(graph, graph.outputs.front().value);
}

}  // namespace stagecraft::testing
