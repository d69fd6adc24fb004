#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include "core/base/diagnostic.h"
#include "core/planner/candidates.h"
#include "core/simulate/simulator.h"

namespace stagecraft {

/// Steps that differ by less than this share are equally fast.
inline constexpr double kTieMargin = 1e-6;

/// A plan that the planner compared with its choice.
struct Alternative {
  enum class Kind {
    runner_up,
    one_device,
    data_parallel,
    equal_layers,
    equal_parameters,
    sharded,   ///< FSDP alone
    megatron,  ///< tensor parallelism within a node, and a pipeline across nodes
    pipeline,  ///< alone
  };
  /// Why it lost: it does not fit, or the part of its Breakdown that is furthest above the choice's.
  enum class Reason {
    none,  ///< it is as fast
    memory,
    fewer_devices,
    recomputation,
    slower_passes,  ///< smaller micro-batches or more streams take longer for each sample
    imbalance,
    bubble,
    transfers,
    reduction,
    update,
    loading,
    collectives,
  };

  Kind kind = Kind::runner_up;
  Plan plan;
  double step_seconds = 0;
  double peak_memory_bytes = 0;  ///< of the fullest device
  Reason reason = Reason::none;
  double reason_seconds = 0;  ///< what that reason costs it
};

struct PlanResult {
  Plan plan;
  Simulation simulation;
  double bottleneck_seconds = 0;   ///< the largest stage load
  double lower_bound_seconds = 0;  ///< for any cuts, with these stage and replica counts
  bool optimal = false;            ///< whether the bottleneck is proven to be the smallest
  /// The runners-up, fastest first, then the baselines. Empty if the options left nothing to choose.
  std::vector<Alternative> alternatives;
  Diagnostic count_reason;  ///< a sentence, if a rule and not the search has set the micro-batch count
};

/// Chooses what the options leave open. Throws InputError for options that contradict each other or the model, and if
/// nothing fits the memory. When stopped, it returns the best plan so far. `progress` is told the share that is done.
PlanResult make_plan(const Profile& profile, const PlanRequest& options, const Recipe& recipe = {},
                     const std::stop_token& stop = {}, const std::function<void(double)>& progress = {});

/// Whether it is one stage with replicas: no pipeline at all.
bool is_data_parallel(const Plan& plan);

}  // namespace stagecraft
