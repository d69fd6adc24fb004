#include "core/export/graph_export.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/export/graphviz.h"

namespace stagecraft {
namespace {

/// Okabe and Ito's colours, as the workbench has them, made light enough to write on.
constexpr std::array kStageFills{"#99c7e0", "#f5d999", "#99d8c7", "#ebc9dc", "#bbe1f6", "#eebf99"};

/// A quoted label that shows each line as it is: Graphviz would expand both \N and &lt;.
std::string label_of(std::vector<std::string> lines) {
  std::erase(lines, "");
  std::string label;
  for (const char c : fmt::format("{:?}", fmt::format("{}", fmt::join(lines, "\n"))))
    label += c == '&' ? "&amp;" : std::string(1, c);
  return label;
}

std::int64_t bends_of(const Adjacency& adjacency) {
  std::vector<int> row(adjacency.predecessors.size());
  std::int64_t bends = 0;
  for (int node = 0; node < count_of(row); ++node) {
    for (const int input : adjacency.predecessors[node]) row[node] = std::max(row[node], row[input] + 1);
    for (const int input : adjacency.predecessors[node]) bends += row[node] - row[input] - 1;
  }
  return bends;
}

}  // namespace

std::string graph_dot(const Dag& dag, const std::vector<int>& stage_of) {
  const Adjacency adjacency = adjacency_of(dag);
  // Untangling edges takes most of the time, and among thousands of bends it gains little.
  const double untangling = bends_of(adjacency) > kMaxDrawnBends / 10 ? 0.01 : 1;
  std::string dot = fmt::format(
      "digraph model {{\n"
      "  graph [ranksep=0.25 nodesep=0.2 nslimit=2 nslimit1=2 mclimit={}];\n"
      "  node [shape=box style=\"rounded,filled\" fillcolor=\"#f2f2f2\" fontname=\"Helvetica\" fontsize=10];\n"
      "  edge [arrowsize=0.6];\n",
      untangling);
  std::vector<std::string> shapes(dag.nodes.size());
  for (const DagTensor& tensor : dag.tensors) {
    if (shapes[tensor.producer].empty()) shapes[tensor.producer] = tensor.shape;
  }
  for (int node = 0; node < count_of(dag.nodes); ++node) {
    const DagNode& it = dag.nodes[node];
    std::vector<std::string> lines{it.name, it.name.starts_with(it.op) ? "" : it.op, it.module, shapes[node]};
    std::string fill;
    if (!stage_of.empty()) {
      lines.push_back(fmt::format("stage {}", stage_of[node]));
      fill = fmt::format(" fillcolor=\"{}\"", kStageFills[stage_of[node] % kStageFills.size()]);
    }
    dot += fmt::format("  {} [label={}{}];\n", node, label_of(std::move(lines)), fill);
  }
  for (int node = 0; node < count_of(dag.nodes); ++node) {
    for (const int reader : adjacency.successors[node]) {
      const bool crosses = !stage_of.empty() && stage_of[node] != stage_of[reader];
      dot += fmt::format("  {} -> {}{};\n", node, reader, crosses ? " [penwidth=3]" : "");
    }
  }
  return dot + "}\n";
}

std::string graph_svg(const Dag& dag, const std::vector<int>& stage_of) {
  const std::int64_t bends = bends_of(adjacency_of(dag));
  if (count_of(dag.nodes) > kMaxDrawnNodes || bends > kMaxDrawnBends) {
    refuse("too-large-to-draw",
           "The graph is too large to draw: it has {} nodes, and its edges pass {} rows of them, where the limits are "
           "{} and {}. Export it as .dot, which has none.",
           dag.nodes.size(), bends, kMaxDrawnNodes, kMaxDrawnBends);
  }
  return run_dot(graph_dot(dag, stage_of), "svg");
}

}  // namespace stagecraft
