#include "core/partition/search/skeleton.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "core/base/indices.h"
#include "core/partition/cut.h"

namespace stagecraft {
namespace {

/// A node within a branch only becomes divisible, which hides much less than its seconds.
constexpr double kDivisionHarm = 0.1;
/// Of the table of all cuts, which has one for each node. An index of them takes up to four times as many.
constexpr std::int64_t kMaxCutBits = std::int64_t{1} << 28;
constexpr int kStepsPerCountedCut = 4;
constexpr int kStepsPerSkeletonNode = 50;

bool is_link(const LoadGraph& graph, int node) {
  return graph.tensors.inputs[node].size() == 1 && graph.tensors.outputs[node].size() == 1;
}

std::vector<int> links_by_harm(const LoadGraph& graph) {
  std::vector<int> links;
  std::vector<double> harm(graph.nodes());
  std::vector<double> branch(graph.nodes());  // per link: its seconds and those of the links that follow it in a row
  for (int node = graph.nodes() - 1; node >= 0; --node) {
    if (!is_link(graph, node)) continue;
    const int in = graph.tensors.inputs[node].front();
    const int out = graph.tensors.outputs[node].front();
    const std::vector<int>& readers = graph.dag.tensors[out].readers;
    const double seconds = graph.problem.node_seconds[node];
    branch[node] = seconds + (readers.size() == 1 ? branch[readers.front()] : 0);
    // Without its first node, a branch can be cut at no cost beyond that of the tensor that it shares.
    const bool first = graph.dag.tensors[in].readers.size() > 1;
    harm[node] = std::abs(graph.problem.tensor_seconds[in] - graph.problem.tensor_seconds[out]) +
                 (first ? branch[node] : kDivisionHarm * seconds);
    links.push_back(node);
  }
  std::ranges::stable_sort(links, {}, [&](int node) { return harm[node]; });
  return links;
}

Skeleton skeleton_without(const LoadGraph& graph, std::span<const int> links) {
  std::vector<bool> dropped(graph.nodes());
  for (const int node : links) dropped[node] = true;

  Skeleton skeleton;
  std::vector<int> merged(graph.dag.tensors.size());  // per tensor of the graph: the one here that it is part of
  for (int node = 0; node < graph.nodes(); ++node) {
    const std::vector<int>& inputs = graph.tensors.inputs[node];
    if (dropped[node]) {
      const int out = graph.tensors.outputs[node].front();
      const int tensor = merged[out] = merged[inputs.front()];
      skeleton.tensor_seconds[tensor] = std::min(skeleton.tensor_seconds[tensor], graph.problem.tensor_seconds[out]);
      skeleton.anchor_of.push_back(skeleton.dag.tensors[tensor].producer);
      continue;
    }
    const int here = count_of(skeleton.original);
    skeleton.original.push_back(node);
    skeleton.anchor_of.push_back(here);
    for (const int tensor : inputs) {
      std::vector<int>& readers = skeleton.dag.tensors[merged[tensor]].readers;
      if (readers.empty() || readers.back() != here) readers.push_back(here);
    }
    for (const int tensor : graph.tensors.outputs[node]) {
      merged[tensor] = count_of(skeleton.dag.tensors);
      skeleton.dag.tensors.push_back({.producer = here});
      skeleton.tensor_seconds.push_back(graph.problem.tensor_seconds[tensor]);
    }
  }
  skeleton.dag.nodes.resize(skeleton.original.size());
  return skeleton;
}

}  // namespace

std::optional<Skeleton> skeleton_of(const LoadGraph& graph, std::int64_t max_cuts, Budget& budget) {
  const std::vector<int> links = links_by_harm(graph);
  std::optional<Skeleton> finest;
  // Dropping a link never adds a cut. All go first, so a graph that is too wide costs one count.
  for (int too_few = -1, enough = count_of(links) + 1; enough - too_few > 1 && !budget.spent();) {
    const int count = finest ? (too_few + enough) / 2 : count_of(links);
    Skeleton skeleton = skeleton_without(graph, std::span(links).first(count));
    const std::int64_t limit = std::min(max_cuts, kMaxCutBits / count_of(skeleton.original));
    const auto inner_cuts = count_cuts(skeleton.dag, limit - 2);
    budget.spend(kStepsPerSkeletonNode * std::int64_t{graph.nodes()} +
                 kStepsPerCountedCut * inner_cuts.value_or(limit));
    (inner_cuts ? enough : too_few) = count;
    if (inner_cuts) finest = std::move(skeleton);
  }
  return finest;
}

}  // namespace stagecraft
