#include "core/engine/runtime/segments.h"

#include "core/base/indices.h"
#include "core/engine/ops/stage_call.h"
#include "core/model/split/tensor_parallel.h"

namespace stagecraft {
namespace {

/// Per node: its segment, or -1 in another stage.
std::vector<int> segment_of_nodes(const StageScript& script, const std::vector<int>& node_of, const Model& model) {
  std::map<int, int> block_of;
  std::vector<int> reached;
  for (const StageBlock& block : script.blocks) {
    for (const int node : block.nodes) block_of[node] = count_of(reached);
    reached.push_back(block.first_segment);
  }
  std::vector<int> segments(model.nodes.dag.nodes.size(), -1);
  for (int node = 0; node < count_of(segments); ++node) {
    const auto block = block_of.find(node_of.empty() ? node : node_of[node]);
    if (block == block_of.end()) continue;
    int& segment = reached[block->second];
    const bool exchanges = collective_kind(model.graph.operations[model.nodes.own_operation[node]]).has_value();
    segments[node] = segment + (exchanges ? 1 : 0);
    segment += exchanges ? 2 : 0;
  }
  if (!std::ranges::equal(reached, script.blocks, {}, {}, &StageBlock::last_segment))
    throw std::logic_error("the model's collectives are not those of its profile");
  return segments;
}

/// Has the tensor go from its segment to those that read it.
void connect(ValueId id, int maker, const std::vector<int>& readers, const std::vector<int>& block_of,
             std::vector<Segment>& segments) {
  const bool leaves_stage = contains(readers, -1);
  if (maker >= 0 && std::ranges::any_of(readers, [&](int it) { return it != maker; }))
    segments[maker].outputs.push_back(id);
  std::map<int, int> last_by_block;
  if (maker >= 0) last_by_block[block_of[maker]] = maker;
  for (const int reader : readers) {
    if (reader < 0 || reader == maker) continue;
    segments[reader].inputs.push_back(id);
    last_by_block[block_of[reader]] = reader;
  }
  if (last_by_block.empty() || (maker >= 0 && !contains(segments[maker].outputs, id))) return;
  for (const auto& [block, segment] : last_by_block) segments[segment].last_in_block.push_back(id);
  if (maker < 0 || !leaves_stage) segments[last_by_block.rbegin()->second].last_in_pass.push_back(id);
}

}  // namespace

std::vector<Segment> make_segments(const StageScript& script, const std::vector<int>& node_of, StageState& state,
                                   bool in_parallel) {
  const Model& model = state.model();
  const Nodes& nodes = model.nodes;
  const std::vector<int> segment_of = segment_of_nodes(script, node_of, model);
  std::vector<int> block_of;
  for (int block = 0; block < count_of(script.blocks); ++block)
    block_of.resize(script.blocks[block].last_segment() + 1, block);
  std::vector<Segment> segments(block_of.size());
  std::vector<std::vector<int>> members(segments.size());
  for (int node = 0; node < count_of(segment_of); ++node) {
    if (segment_of[node] >= 0) members[segment_of[node]].push_back(node);
  }
  for (std::size_t index = 0; index < segments.size(); ++index) {
    if (!members[index].empty()) segments[index].call = make_stage_call(members[index], state, in_parallel);
  }
  const auto segments_of = [&](const std::vector<int>& readers) {
    std::vector<int> found;
    for (const int node : readers) found.push_back(segment_of[node]);
    sort_unique(found);
    return found;
  };
  for (int index = 0; index < count_of(nodes.dag.state); ++index) {
    for (const int segment : segments_of(nodes.dag.state[index].readers)) {
      if (segment >= 0) segments[segment].state.push_back(model.graph.state[index].value);
    }
  }
  // The loss is no part of a collective.
  int loss = segment_of[nodes.output_node];
  if (loss >= 0) loss += (loss - script.blocks[block_of[loss]].first_segment) % 2;
  if (loss >= 0) segments[loss].has_loss = true;
  for (int index = 0; index < count_of(nodes.dag.tensors); ++index) {
    std::vector<int> readers = segments_of(nodes.dag.tensors[index].readers);
    if (nodes.tensor_values[index] == nodes.output && loss >= 0) readers.push_back(loss);
    sort_unique(readers);
    connect(nodes.tensor_values[index], segment_of[nodes.dag.tensors[index].producer], readers, block_of, segments);
  }
  return segments;
}

std::vector<ValueId> inputs_of(const StageBlock& block, const std::vector<Segment>& segments) {
  std::vector<ValueId> inputs;
  for (int index = block.last_segment(); index >= block.first_segment; --index) {
    std::erase_if(inputs, [&](ValueId id) { return contains(segments[index].outputs, id); });
    inputs.insert(inputs.end(), segments[index].inputs.begin(), segments[index].inputs.end());
  }
  sort_unique(inputs);
  return inputs;
}

}  // namespace stagecraft
