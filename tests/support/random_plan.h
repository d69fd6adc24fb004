#pragma once

#include <algorithm>
#include <random>

#include "core/base/indices.h"
#include "core/plan/plan.h"
#include "core/schedule/generators.h"
#include "core/schedule/placement.h"

namespace stagecraft::testing {

/// Equal runs of a chain's nodes, a stage to a device.
inline Plan plain_plan(int nodes, int stages, int micro_batches, const std::string& schedule = "1f1b") {
  Plan plan{.stages = std::vector<StageSettings>(stages),
            .devices = stages,
            .micro_batches = micro_batches,
            .schedule = schedule};
  for (int node = 0; node < nodes; ++node) plan.stage_of.push_back(node * stages / nodes);
  return plan;
}

/// Any cuts, schedule, replicas and streams.
inline Plan random_plan(std::mt19937& random, const Dag& dag) {
  const auto up_to = [&](int most) { return 1 + static_cast<int>(random() % most); };
  const int nodes = count_of(dag.nodes), stages = up_to(std::min(nodes, 5));
  Plan plan{.stage_of = std::vector<int>(nodes, -1),
            .devices = up_to(3),
            .micro_batches = up_to(7),
            .schedule = std::string(generators()[random() % generators().size()].name),
            .stage_streams = up_to(2),
            .sync_streams = up_to(3),
            .overlap = random() % 4 != 0};
  plan.batch = 3 * plan.micro_batches + up_to(5);

  // Equal runs of a random topological order reach cuts that no prefix of the nodes' own order is.
  const Adjacency adjacency = adjacency_of(dag);
  for (int placed = 0; placed < nodes;) {
    const int node = up_to(nodes) - 1;
    const auto is_placed = [&](int other) { return plan.stage_of[other] >= 0; };
    if (!is_placed(node) && std::ranges::all_of(adjacency.predecessors[node], is_placed))
      plan.stage_of[node] = placed++ * stages / nodes;
  }
  const int shared_replicas = up_to(2);
  const bool equal = random() % 2 == 0;
  for (int stage = 0; stage < stages; ++stage)
    plan.stages.push_back({equal ? shared_replicas : up_to(3), up_to(3), random() % 3 == 0});
  // Few devices make stages take turns where the schedule can; else it gets those that it needs.
  const bool takes_turns = find_generator(plan.schedule).row_of != nullptr;
  const bool has_limit = plan.schedule == "dualpipe-v";  // of two stages on a device
  plan.devices = takes_turns && !has_limit ? plan.devices + 2 : 3 * (has_limit ? divide_up(stages, 2) : stages);
  plan.devices = place(plan).devices;
  return plan;
}

}  // namespace stagecraft::testing
