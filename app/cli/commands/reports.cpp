#include "app/cli/commands/reports.h"

#include "core/base/indices.h"
#include "core/partition/cut.h"

namespace stagecraft::cli {
namespace {

constexpr std::int64_t kMostCountedCuts = 1'000'000;

}  // namespace

Report inspection_report(const Dag& dag, bool list_nodes) {
  const auto cuts = count_cuts(dag, kMostCountedCuts);
  Report report{
      {{"nodes", dag.nodes.size()},
       {"edges", edge_count(dag)},
       {"parameters", parameter_count(dag)},
       {"cuts", nullptr}},
      fmt::format("nodes       {}\nedges       {}\nparameters  {}\ncuts        {}{}\n", dag.nodes.size(),
                  edge_count(dag), parameter_count(dag), cuts ? "" : "over ", cuts.value_or(kMostCountedCuts))};
  if (cuts) report.json["cuts"] = *cuts;
  if (!list_nodes) return report;
  std::vector<std::string> shapes(dag.nodes.size());
  for (const DagTensor& tensor : dag.tensors) {
    if (shapes[tensor.producer].empty()) shapes[tensor.producer] = tensor.shape;
  }
  report.text += fmt::format("\n{:<28} {:<36} {}\n", "node", "module", "output");
  for (int index = 0; index < count_of(dag.nodes); ++index) {
    const DagNode& node = dag.nodes[index];
    report.json["node_list"].push_back(
        {{"name", node.name}, {"op", node.op}, {"module", node.module}, {"shape", shapes[index]}});
    report.text += fmt::format("{:<28} {:<36} {}\n", node.name, node.module, shapes[index]);
  }
  return report;
}

}  // namespace stagecraft::cli
