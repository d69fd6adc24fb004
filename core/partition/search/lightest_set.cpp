#include "core/partition/search/lightest_set.h"

#include <algorithm>
#include <limits>

#include "core/base/indices.h"

namespace stagecraft {
namespace {

constexpr double kEndless = std::numeric_limits<double>::infinity();
constexpr int kUnseen = -2;
constexpr int kSource = -1;

}  // namespace

// The vertices are the nodes, two for each tensor, and a drain. All flow between the nodes that make or read a tensor
// passes through one arc, so parting them costs the tensor once.
LightestSet::LightestSet(const LoadGraph& graph, double node_share)
    : first_arc_(graph.dag.nodes.size() + 2 * graph.dag.tensors.size() + 1, -1),
      entered_by_(first_arc_.size(), kUnseen) {
  for (int index = 0; index < count_of(graph.dag.tensors); ++index) {
    const int in = graph.nodes() + 2 * index;
    const auto attach = [&](int node) {
      connect(node, in, kEndless);
      connect(in + 1, node, kEndless);
    };
    connect(in, in + 1, graph.problem.tensor_seconds[index]);
    attach(graph.dag.tensors[index].producer);
    std::ranges::for_each(graph.dag.tensors[index].readers, attach);
  }
  for (int node = 0; node < graph.nodes(); ++node) {
    connect(node, count_of(first_arc_) - 1, node_share * graph.problem.node_seconds[node]);
  }
}

void LightestSet::connect(int tail, int head, double capacity) {
  if (capacity <= 0) return;
  arcs_.push_back({head, first_arc_[tail], capacity});
  first_arc_[tail] = count_of(arcs_) - 1;
  arcs_.push_back({tail, first_arc_[head], 0});
  first_arc_[head] = count_of(arcs_) - 1;
}

double LightestSet::weigh(const std::vector<int>& inside, const std::vector<int>& outside, Budget& budget) {
  spare_.resize(arcs_.size());
  std::ranges::transform(arcs_, spare_.begin(), &Arc::capacity);
  drains_.assign(first_arc_.size(), false);
  drains_.back() = true;
  for (const int node : outside) drains_[node] = true;
  budget.spend(count_of(arcs_) / 2);

  double flow = 0;
  while (!budget.spent()) {
    const double more = augment(inside, budget);
    if (more <= 0) break;
    flow += more;
  }
  return flow;
}

/// Sends what it can along a shortest path with capacity to spare.
double LightestSet::augment(const std::vector<int>& inside, Budget& budget) {
  std::vector<int> queue = inside;
  for (const int node : inside) entered_by_[node] = kSource;
  for (std::size_t next = 0; next < queue.size() && !drains_[queue.back()]; ++next) {
    for (int arc = first_arc_[queue[next]]; arc >= 0 && !drains_[queue.back()]; arc = arcs_[arc].next) {
      budget.spend(1);
      if (spare_[arc] <= 0 || entered_by_[arcs_[arc].head] != kUnseen) continue;
      entered_by_[arcs_[arc].head] = arc;
      queue.push_back(arcs_[arc].head);
    }
  }
  double flow = 0;
  if (!queue.empty() && drains_[queue.back()]) {
    const auto before = [&](int arc) { return entered_by_[arcs_[arc ^ 1].head]; };
    flow = kEndless;
    for (int arc = entered_by_[queue.back()]; arc != kSource; arc = before(arc)) flow = std::min(flow, spare_[arc]);
    for (int arc = entered_by_[queue.back()]; arc != kSource; arc = before(arc)) {
      spare_[arc] -= flow;
      spare_[arc ^ 1] += flow;
    }
  }
  for (const int vertex : queue) entered_by_[vertex] = kUnseen;
  return flow;
}

}  // namespace stagecraft
