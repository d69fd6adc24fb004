#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/plan/profile.h"

namespace stagecraft {

inline constexpr int kMaxDevices = 4096;
inline constexpr int kMaxMicroBatches = 65'536;
inline constexpr int kMaxStreams = 64;
inline constexpr int kMaxBatch = 1 << 24;
inline constexpr int kDefaultBatch = 128;
inline constexpr const char* kCsvSchedule = "csv";

enum class Precision { fp32, bf16, tf32 };
enum class Objective { step_time, bottleneck };

struct StageSettings {
  int replicas = 1;
  int layer_streams = 1;
  bool recompute = false;

  bool operator==(const StageSettings&) const = default;
};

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

  bool operator==(const Plan&) const = default;
};

/// What the user asked for; the planner chooses the rest. A saved plan is a set of options that leaves nothing open.
struct PlanRequest {
  std::optional<std::string> backend;  ///< "auto", "cpu" or "cuda"
  std::optional<int> devices;
  std::optional<int> stages;
  std::vector<std::vector<std::string>> cut_after;    ///< per boundary: nodes or modules
  std::vector<std::vector<std::string>> stage_nodes;  ///< per stage: all its nodes
  std::vector<int> replicas;                          ///< one for all stages, or one for each; the next two likewise
  std::vector<int> layer_streams;
  std::vector<bool> recompute;
  std::optional<int> batch;
  std::optional<int> micro_batches;
  std::optional<std::string> schedule;
  std::string schedule_csv;
  std::optional<int> stage_streams;
  std::optional<int> sync_streams;
  std::optional<bool> overlap;
  std::optional<Precision> precision;
  std::optional<double> bandwidth;
  std::optional<double> memory;
  Objective objective = Objective::step_time;
  std::vector<double> speeds;  ///< per device
  std::string machine;         ///< a preset's name or a machine file, which `on_machine` applies to a profile
  /// Boundaries that stay where they are, by nodes or modules. The planner places the others. A node wins
  /// over a module of the same name. This and the next count only while the cuts are open.
  std::vector<std::vector<std::string>> pinned;
  bool module_cuts = false;  ///< cut only where a module begins or ends, as a `split_spec` needs
  std::vector<int> device_order;
};

/// Per device: the plan's limit, else the machine's.
inline double memory_limit(const Machine& machine, const Plan& plan) { return plan.memory.value_or(machine.memory); }

/// Of any one stage.
int most_replicas(const Plan& plan);
int recomputing_stages(const Plan& plan);

/// What the options give for one stage, with the defaults for the rest.
StageSettings settings_for_stage(const PlanRequest& options, int stage);

/// The options that give exactly this plan.
PlanRequest options_of(const Plan& plan, const Dag& dag);

/// `given` over `saved`. What the saved plan derived from an overridden choice is left open again.
PlanRequest override_options(PlanRequest saved, const PlanRequest& given);

/// The sizes that `torch.tensor_split` gives: 8 in 3 is 3, 3, 2. Trailing sizes are 0 if there are too few samples.
std::vector<int> split_batch(int samples, int micro_batches);

}  // namespace stagecraft
