#include "core/model/blocks.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>
#include "core/base/indices.h"

namespace stagecraft {
namespace {

struct NumberedModule {
  std::string_view path;
  std::string_view family;  ///< the path without its number
};

/// The modules around a node whose names are, or end in, a number; the outermost first.
std::vector<NumberedModule> numbered_modules(std::string_view module) {
  std::vector<NumberedModule> found;
  for (std::size_t end = 1; end <= module.size(); ++end) {
    if (end < module.size() && module[end] != '.') continue;
    const std::size_t number = module.find_last_not_of("0123456789", end - 1) + 1;
    if (number < end && (number == 0 || module[number - 1] == '.' || module[number - 1] == '_'))
      found.push_back({module.substr(0, end), module.substr(0, number)});
  }
  return found;
}

}  // namespace

void mark_blocks(Dag& dag) {
  constexpr int kSeveral = 2;
  std::map<std::string_view, int> layers, siblings;
  for (const DagNode& node : dag.nodes) {
    if (!node.splittable) continue;
    for (const auto& [path, family] : numbered_modules(node.module))
      siblings[family] += ++layers[path] == kSeveral ? 1 : 0;
  }
  std::string_view open;
  int block = -1, last = -1;
  for (int index = 0; index < count_of(dag.nodes); ++index) {
    const auto around = numbered_modules(dag.nodes[index].module);
    const auto own = std::ranges::find_if(around, [&](const NumberedModule& it) {
      return layers[it.path] >= kSeveral && siblings[it.family] >= kSeveral;
    });
    if (own == around.end()) continue;
    // What a parent does between its blocks, as in `x + block(x)`, goes with the one before.
    const auto first = dag.nodes.begin() + last + 1, end = dag.nodes.begin() + index;
    const bool adjoins = last >= 0 && std::none_of(first, end, [](const DagNode& it) { return it.splittable; });
    for (auto between = first; adjoins && between != end; ++between) between->block = block;
    if (std::exchange(open, own->path) != own->path || !adjoins) ++block;
    dag.nodes[last = index].block = block;
  }
}

int blocks_in(const Dag& dag, const std::vector<int>& stage_of, int stage) {
  int count = 0, last = -1;
  for (int node = 0; node < count_of(dag.nodes); ++node) {
    const int block = dag.nodes[node].block;
    if (stage_of[node] == stage && block >= 0 && std::exchange(last, block) != block) ++count;
  }
  return count;
}

int block_count(const Dag& dag) {
  return dag.nodes.empty() ? 0 : std::ranges::max_element(dag.nodes, {}, &DagNode::block)->block + 1;
}

}  // namespace stagecraft
