#include "core/engine/probes/likeness.h"

#include <fmt/format.h>
#include <algorithm>
#include "core/base/indices.h"

namespace stagecraft {

std::vector<int> tensors_made_by(const Dag& dag, const std::vector<int>& nodes) {
  std::vector<int> tensors;
  for (int index = 0; index < count_of(dag.tensors); ++index) {
    if (std::ranges::binary_search(nodes, dag.tensors[index].producer)) tensors.push_back(index);
  }
  std::ranges::stable_sort(tensors, {}, [&](int index) { return dag.tensors[index].producer; });
  return tensors;
}

std::string likeness_of(const Dag& dag, const std::vector<int>& nodes) {
  std::vector<int> trained(nodes.size());
  for (const DagState& state : dag.state) {
    for (const int reader : state.readers) {
      if (state.trained && std::ranges::binary_search(nodes, reader)) ++trained[reader - nodes.front()];
    }
  }
  std::string text;
  for (const int node : nodes) {
    const DagNode& it = dag.nodes[node];
    text += fmt::format("{}({}) {} {} {} {}\n", it.op, it.arguments, it.backward, trained[node - nodes.front()],
                        it.flops, it.moved_bytes);
  }
  for (const int index : tensors_made_by(dag, nodes)) {
    const DagTensor& it = dag.tensors[index];
    text += fmt::format("\n{} {} {} {}:", it.producer - nodes.front(), it.shape, it.bytes, it.gradient);
    for (const int reader : it.readers) text += fmt::format(" {}", std::min(reader, nodes.back() + 1) - nodes.front());
  }
  return text;
}

void copy_costs(Costs& costs, const Dag& dag, const std::vector<int>& from, const std::vector<int>& to) {
  for (std::size_t i = 0; i < to.size(); ++i) costs.nodes[to[i]] = costs.nodes[from[i]];
  const std::vector<int> known = tensors_made_by(dag, from), others = tensors_made_by(dag, to);
  for (std::size_t i = 0; i < others.size(); ++i) costs.tensor_bytes[others[i]] = costs.tensor_bytes[known[i]];
  for (std::size_t i = 0, count = costs.kernels.size(); i < count; ++i) {
    KernelChoice choice = costs.kernels[i];
    if (!std::ranges::binary_search(from, choice.node)) continue;
    choice.node += to.front() - from.front();
    costs.kernels.push_back(std::move(choice));
  }
}

}  // namespace stagecraft
