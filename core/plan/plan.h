#pragma once

#include <optional>
#include <string>
#include <vector>

#include <algorithm>
#include "core/plan/profile.h"
#include "core/settings/settings.h"

namespace stagecraft {

struct StageSettings {
  int replicas = 1;
  int layer_streams = 1;
  bool recompute = false;
  int recomputed_blocks = 0;  ///< if it recomputes: so many of its first blocks, or 0 for all

  bool operator==(const StageSettings&) const = default;
};

/// Of a stage that has so many blocks.
inline int recomputed_count(const StageSettings& stage, int blocks) {
  return !stage.recompute ? 0 : stage.recomputed_blocks > 0 ? std::min(blocks, stage.recomputed_blocks) : blocks;
}

/// What the replicas of a stage divide among them. Each kind includes the one before.
enum class Sharding { none, optimizer, weights };

/// Every choice made: a Program follows from it.
struct Plan {
  std::vector<int> stage_of;  ///< per node
  std::vector<StageSettings> stages;
  int devices = 1;
  int batch = kDefaultBatch;
  int micro_batches = 1;
  std::string schedule = "1f1b";  ///< a generator's name, or "csv"
  std::string schedule_csv;       ///< the file's text, so that the plan stands alone
  int stage_streams = 1;
  int sync_streams = 1;
  bool overlap = true;  ///< whether reductions start during the last backward pass, in buckets
  Precision precision = Precision::fp32;
  std::optional<double> bandwidth;  ///< replaces the profile's
  std::optional<double> memory;     ///< per device
  std::vector<double> speeds;       ///< per device, as multiples of the profile's; empty for the machine's own
  /// The devices in the order in which stages take them; empty for 0, 1, 2...
  std::vector<int> device_order;
  bool cuda_graphs = false;
  int tensor_parallel = 1;
  Sharding sharding = Sharding::none;
  bool selective = false;  ///< whether recomputation keeps the products' results
  Framework framework = Framework::stagecraft;

  bool operator==(const Plan&) const = default;
};

/// What a GPU keeps free of tensors: for CUDA's context, NCCL's buffers, workspaces, and the gaps in the allocator.
double reserved_memory(const Machine& machine);
/// For the tensors of each device: the given limit, else the machine's memory without that reserve.
double memory_limit(const Machine& machine, std::optional<double> given);
inline double memory_limit(const Machine& machine, const Plan& plan) { return memory_limit(machine, plan.memory); }

/// Whether its passes have collectives within them.
inline bool splits_passes(const Plan& plan) { return plan.tensor_parallel > 1 || plan.sharding == Sharding::weights; }
/// The least that the options ask for.
Sharding sharding_of(const PlanRequest& options);
inline bool leaves_recomputation_open(const PlanRequest& options) {
  return options.recompute.empty() && options.recomputed_blocks.empty();
}

/// Of any one stage.
int most_replicas(const Plan& plan);
int recomputing_stages(const Plan& plan);

/// What the options give for one stage, with the defaults for the rest.
StageSettings settings_for_stage(const PlanRequest& options, int stage);

/// `base` with all that the plan has decided filled in.
PlanRequest options_of(const Plan& plan, const Dag& dag, PlanRequest base = {});
/// The same job with nothing left open: the file that repeats this plan.
Settings settled(Settings settings, const Plan& plan, const Dag& dag);

/// `given` over `saved`. What the saved plan derived from an overridden choice is left open again.
PlanRequest override_options(PlanRequest saved, const PlanRequest& given);

/// The sizes that `torch.tensor_split` gives: 8 in 3 is 3, 3, 2. Trailing sizes are 0 if there are too few samples.
std::vector<int> split_batch(int samples, int micro_batches);

}  // namespace stagecraft
