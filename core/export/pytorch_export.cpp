#include "core/export/pytorch_export.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/partition/module_cuts.h"
#include "core/schedule/buckets.h"
#include "core/schedule/placement.h"
#include "core/schedule/schedule_csv.h"
#include "core/simulate/simulator.h"

namespace stagecraft {
namespace {

Diagnostic module_cuts_remedy() {
  return diagnose("use-module-cuts",
                  "Plan with @module-cuts=on, which keeps cuts where PyTorch can make them, or give @cut-after a "
                  "module that is called once.");
}

/// The whole copies of the pipeline that share the micro-batches evenly.
int pipelines_of(const Plan& plan) {
  int pipelines = 0;
  for (const StageSettings& stage : plan.stages) pipelines = std::gcd(pipelines, stage.replicas);
  if (plan.schedule == kCsvSchedule)
    return plan.micro_batches / parse_schedule_csv(plan.schedule_csv, "the schedule").micro_batches;
  return plan.micro_batches % pipelines == 0 ? pipelines : 1;
}

void require_whole_stages(const Plan& plan) {
  if (splits_passes(plan))
    refuse("export-divided",
           "PyTorch's pipelining takes whole stages. Plan with @tensor-parallel=1 and @shard-weights=off.");
}

std::string place_of(const DagNode& node) {
  return node.module.empty() ? fmt::format("'{}'", node.name) : fmt::format("'{}' in '{}'", node.name, node.module);
}

/// Where in the nodes' order each stage after the first begins.
std::vector<int> positions_of(const Dag& dag, const Plan& plan) {
  std::vector<int> positions;
  for (int node = 1; node < count_of(dag.nodes); ++node) {
    const int before = plan.stage_of[node - 1], stage = plan.stage_of[node];
    if (stage < before) {
      refuse(
          "cut-out-of-order",
          "A split_spec cuts a model in the order in which it runs, but {} of stage {} runs before {} of stage {}. {}",
          place_of(dag.nodes[node - 1]), before, place_of(dag.nodes[node]), stage, module_cuts_remedy());
    }
    if (stage > before) positions.push_back(node);
  }
  return positions;
}

}  // namespace

std::string schedule_csv(const Profile& profile, const Plan& plan) {
  require_whole_stages(plan);
  // A Program leaves out the backward passes that have nothing to do, and divides the last one among the buckets whose
  // reductions it overlaps. PyTorch wants each pass once.
  Profile complete = profile;
  for (DagNode& node : complete.dag.nodes) node.backward = true;
  Plan undivided = plan;
  undivided.overlap = false;

  const Placement placement = place(plan);
  const int pipelines = pipelines_of(plan);
  std::vector<std::vector<std::string>> rows(placement.rows);
  for (const Instruction& it : program_of(complete, undivided, {}).instructions) {
    if (!is_pass(it.action) || it.micro_batch % pipelines != 0) continue;
    rows[placement.row_of[it.stage]].push_back(
        fmt::format("{}{}{}", it.stage, "FBIW"[static_cast<int>(it.action)], it.micro_batch / pipelines));
  }
  std::string text;
  for (const auto& row : rows) text += fmt::format("{}\n", fmt::join(row, ","));
  return text;
}

std::vector<SplitPoint> checked_split_points(const Dag& dag, const Plan& plan) {
  require_whole_stages(plan);
  if (plan.stages.size() > 1 && std::ranges::all_of(dag.nodes, &std::string::empty, &DagNode::module))
    refuse("no-modules",
           "A split_spec names modules, and this model names none. Plan a zoo model or a .pt2 file with submodules.");
  const std::vector<int> positions = positions_of(dag, plan);
  std::vector<SplitPoint> found;
  std::vector<Diagnostic> misplaced;
  for (const auto& point : split_points(dag, positions)) {
    const std::size_t cut = found.size();
    found.push_back(point.value_or(SplitPoint()));
    if (point) continue;
    misplaced.push_back(diagnose("misplaced-cut", "the cut after stage {}, between {} and {}", cut,
                                 place_of(dag.nodes[positions[cut] - 1]), place_of(dag.nodes[positions[cut]])));
  }
  if (!misplaced.empty()) {
    refuse("cut-within-module",
           "A split_spec cuts either before or after a module that is called once, so it cannot express {}. {}",
           joined(misplaced, "; "), module_cuts_remedy());
  }
  return found;
}

std::string split_spec(const Dag& dag, const Plan& plan) {
  std::string entries;
  for (const SplitPoint& point : checked_split_points(dag, plan))
    entries += fmt::format("    {:?}: SplitPoint.{},\n", point.module, point.end ? "END" : "BEGINNING");
  return fmt::format(R"({} Use it so:
#     pipe = torch.distributed.pipelining.pipeline(model, (micro_batch,), split_spec=split_spec)
from torch.distributed.pipelining import SplitPoint

split_spec = {{
{}}}
stage_ranks = {}  # per stage: its rank, which is its row of the schedule
micro_batches = {}
)",
                     kSplitSpecMark, entries, place(plan).row_of, plan.micro_batches / pipelines_of(plan));
}

std::vector<Diagnostic> pytorch_warnings(const Dag& dag, const Plan& plan) {
  if (plan.framework != Framework::stagecraft) return {};
  std::vector<Diagnostic> warnings;
  if (std::ranges::any_of(plan.stages, [](const StageSettings& it) { return it.replicas > 1; })) {
    warnings.emplace_back(diagnose("export-without-replicas",
                                   "The export describes one copy of each stage. For the plan's replicas, wrap the "
                                   "stages in DistributedDataParallel, or plan with @replicas 1."));
  }
  const auto shared = std::ranges::find_if(dag.state, [&](const DagState& state) {
    const auto elsewhere = [&](int node) { return plan.stage_of[node] != plan.stage_of[state.readers.front()]; };
    return state.trained && std::ranges::any_of(state.readers, elsewhere);
  });
  if (shared != dag.state.end()) {
    warnings.push_back(diagnose(
        "export-unties",
        "Several stages hold '{}', and PyTorch trains their copies apart. Sum their gradients before each update.",
        shared->name));
  }
  if (dag.tokens > 0 && plan.stages.size() > 2) {
    warnings.push_back(diagnose("export-skips",
                                "Masks and rotary tables skip stages, which a split_spec cannot train. Export a script "
                                "with @framework=pytorch."));
  }
  std::vector<bool> fed(dag.nodes.size());
  const DagTensor* forked = nullptr;
  for (const DagTensor& tensor : dag.tensors) {
    std::vector<int> stages = stages_of(tensor.readers, plan);
    std::erase(stages, plan.stage_of[tensor.producer]);
    if (stages.size() > 1) forked = &tensor;
    for (const int reader : tensor.readers) fed[reader] = true;
  }
  if (forked != nullptr) {
    warnings.push_back(diagnose("export-forks",
                                "Several later stages read the output of '{}', which PyTorch cannot train. Cut at most "
                                "once before its last reader.",
                                dag.nodes[forked->producer].name));
  }
  for (int node = 0; node < count_of(fed); ++node) {
    if (fed[node] || plan.stage_of[node] == 0) continue;
    warnings.push_back(
        diagnose("export-late-input",
                 "'{}' reads the model's inputs, which PyTorch gives to the first stage alone. Cut after it.",
                 dag.nodes[node].name));
    break;
  }
  return warnings;
}

}  // namespace stagecraft
