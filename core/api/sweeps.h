#pragma once

#include <functional>
#include <stop_token>
#include <vector>

#include "core/api/snapshot.h"

namespace stagecraft {

/// A setting that is varied while the rest of the plan stays, as far as it can.
enum class Sweep {
  micro_batches,
  layer_streams,  ///< of every stage
  stage_streams,  ///< with as many times the stages, and new cuts
  pipeline,       ///< devices, each with a stage of one pipeline, and new cuts
  data_parallel,  ///< devices, each with a copy of the whole model
};

struct SweepPoint {
  Sweep sweep = Sweep::micro_batches;
  int value = 1;
  double throughput = 0;  ///< as a Snapshot's
  bool fits = true;       ///< the memory limit
  Plan plan;
};

/// Calls `found` for each value that gives a valid plan, in ascending order within a sweep, the quick sweeps first.
void run_sweeps(const Snapshot& snapshot, const std::function<void(const SweepPoint&)>& found,
                const std::stop_token& stop = {});

}  // namespace stagecraft
