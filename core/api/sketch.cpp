#include "core/api/sketch.h"

#include "core/base/files.h"
#include "core/base/hub_names.h"
#include "core/base/resources.h"
#include "core/model/decoders/decoder.h"
#include "core/model/nodes.h"
#include "core/model/zoo/zoo.h"

namespace stagecraft {
namespace {

std::optional<Graph> built_in_graph(const Settings& settings) {
  const Recipe& recipe = settings.recipe;
  if (is_file(settings.model) || is_hub_model(settings.model)) return std::nullopt;
  if (const auto config = named_decoder(settings.model))
    return build_decoder(*config, {.length = recipe.sequence_length.value_or(config->positions)});
  if (!is_zoo_name(settings.model)) return std::nullopt;
  if (takes_tokens(settings.model))
    return build_zoo_model(settings.model, TokenTask{.length = recipe.sequence_length.value_or(TokenTask().length)});
  const std::int64_t side = recipe.image_size.value_or(ImageTask().height);
  return build_zoo_model(settings.model, ImageTask{.height = side, .width = side});
}

}  // namespace

std::optional<Profile> sketch_of(const Settings& settings) {
  const std::optional<Graph> graph = built_in_graph(settings);
  if (!graph) return std::nullopt;
  Profile profile{.model = settings.model, .dag = find_nodes(*graph, graph->outputs.front().value).dag};
  const TensorType& input = graph->values[graph->inputs.front().value].type;
  if (input.dtype == DType::int64) profile.dag.tokens = static_cast<int>(input.shape.back());
  Costs& costs = profile.costs.emplace_back(Costs{.samples = 1});
  for (const DagNode& node : profile.dag.nodes) costs.nodes.push_back({.saved_bytes = node.saved_bytes});
  for (const DagTensor& tensor : profile.dag.tensors) costs.tensor_bytes.push_back(tensor.bytes);
  return profile;
}

double least_memory(const Dag& dag) {
  double bytes = 0;
  for (const DagState& state : dag.state) bytes += static_cast<double>(kept_bytes(state)) * (state.trained ? 2 : 1);
  for (const DagNode& node : dag.nodes) bytes += node.saved_bytes;
  return bytes;
}

bool fits_here(const Dag& dag) { return least_memory(dag) <= usable_memory_bytes(); }

}  // namespace stagecraft
