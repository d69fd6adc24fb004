#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace stagecraft {

inline constexpr int kMaxDevices = 4096;
inline constexpr int kMaxMicroBatches = 65'536;
inline constexpr int kMaxStreams = 64;
inline constexpr const char* kCsvSchedule = "csv";

enum class Objective { step_time, bottleneck };
/// The trainer that a plan is for.
enum class Framework { stagecraft, pytorch, megatron, torchtitan };

/// One value for all stages, or one for each. Empty if it is left open.
template <typename T>
using PerStage = std::vector<T>;

/// For each boundary or stage, some nodes or modules.
using NameLists = std::vector<std::vector<std::string>>;

/// How the user wants a recipe to be run. The planner fills the holes, which gives a Plan.
struct PlanRequest {
  std::optional<std::string> backend;  ///< "auto", "cpu" or "cuda"
  std::optional<int> devices;
  std::optional<int> stages;
  NameLists cut_after;
  NameLists stage_nodes;  ///< all nodes of each stage, as a saved plan has them
  PerStage<int> replicas;
  PerStage<int> layer_streams;
  PerStage<bool> recompute;
  std::optional<int> micro_batches;
  std::optional<std::string> schedule;
  std::string schedule_csv;
  std::optional<int> stage_streams;
  std::optional<int> sync_streams;
  std::optional<bool> overlap;
  std::optional<double> bandwidth;
  std::optional<double> memory;
  Objective objective = Objective::step_time;
  std::vector<double> speeds;  ///< per device
  std::string machine;         ///< a preset's name or a machine file
  /// Boundaries that stay where they are. A node wins over a module of the same name. This and the next count only
  /// while the cuts are open.
  NameLists pinned;
  bool module_cuts = false;
  std::vector<int> device_order;
  std::optional<bool> kernels;  ///< whether the project's own may stand in for LibTorch's
  std::optional<bool> cuda_graphs;
  std::optional<std::int64_t> checkpoint_every;  ///< steps
  std::optional<int> loader_threads;

  std::optional<int> tensor_parallel;
  std::optional<bool> shard_optimizer;
  std::optional<bool> shard_weights;
  PerStage<int> recomputed_blocks;
  std::optional<bool> selective;  ///< whether recomputation keeps the products' results

  Framework framework = Framework::stagecraft;
  std::optional<bool> channels_last;  ///< what an estimate assumes of convolutions
  std::string calibration;            ///< a profile or a run that corrects an estimate

  // For the time and cost of a whole run.
  std::optional<double> total_tokens;
  std::optional<std::int64_t> epoch_samples;
  std::optional<double> price;  ///< of a device for an hour

  bool operator==(const PlanRequest&) const = default;
};

}  // namespace stagecraft
