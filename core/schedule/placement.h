#pragma once

#include <vector>

#include "core/plan/plan.h"
#include "core/schedule/program.h"

namespace stagecraft {

/// Where each copy of each stage runs. Neighbouring rows of the schedule share a device, `stage_streams` to each, and
/// the devices of one copy of the pipeline have neighbouring numbers, so that they tend to share a machine.
///
///     4 stages, 2 streams, 2 replicas:   device 0: 0 1   device 1: 2 3   device 2: 0 1   device 3: 2 3
///
/// Replicas that gather weights exchange far more than stages do, so they are the neighbours. Under tensor parallelism,
/// each device here is the first of its group.
struct Placement {
  int rows = 0;
  int devices = 0;  ///< up to the last one in use
  int used_devices = 0;
  std::vector<int> row_of;                 ///< per stage
  std::vector<std::vector<LaneId>> lanes;  ///< per stage and replica
};

/// Throws InputError if the plan needs more devices than it has.
Placement place(const Plan& plan);

}  // namespace stagecraft
