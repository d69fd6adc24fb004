#pragma once

#include <map>
#include <optional>
#include <vector>

#include "core/plan/plan.h"
#include "core/plan/profile.h"
#include "core/schedule/program.h"
#include "core/schedule/schedule.h"

namespace stagecraft {

/// What an instruction asks of a device's processor or of its link.
struct Work {
  double seconds = 0;  ///< with nothing else running
  double demand = 1;   ///< the share of the resource that it keeps busy; work that adds up to more than 1 slows down
  bool on_link = false;
  bool between_nodes = false;  ///< the link is that of the device's node, which its devices share
};

struct StageCosts {
  PassCosts passes;
  double saved_bytes = 0;
  double input_bytes = 0;  ///< what it receives
  /// Of the passes: the collectives within them, as far as nothing hides those.
  PassCosts collectives{0, 0, 0};
  /// The share of the device that its passes keep busy.
  double demand = 1;
};

/// The plan's, else the machine's. They repeat if there are more devices.
inline const std::vector<double>& speeds_of(const Machine& machine, const Plan& plan) {
  return plan.speeds.empty() ? machine.speeds : plan.speeds;
}

/// Of all passes of all nodes.
double total_seconds(const Costs& costs);

/// Whether all copies of the pipeline take the same time, and there are too many to simulate each.
bool has_alike_replicas(const Profile& profile, const Plan& plan);

/// Turns a profile's costs, measured with a whole device per node, into those of a plan's lanes and streams.
class CostModel {
 public:
  CostModel(const Profile& profile, const Plan& plan);

  /// Seconds of each pass of a node, under the plan's streams. `input_grad` includes recomputation.
  NodeCost node_cost(int node, const StageSettings& stage, int samples);
  const StageCosts& stage_costs(int stage, int micro_batch);
  /// Per stage, for the largest micro-batch, at the stage's speed.
  std::vector<PassCosts> pass_costs();
  Work work_of(const Program& program, const Instruction& instruction);
  /// From the end of a message's send to its arrival.
  double latency_of(const Program& program, const Message& message) const;
  /// Loading the next batch, which takes the devices' own cores if they are CPU devices.
  Work loading() const;

  /// Of one rank.
  const Costs& costs(int samples);
  const std::vector<StageScript>& scripts();
  /// Whether recomputing the node's block runs it again.
  bool is_repeated(int node) const { return !plan_.selective || repeated_[node]; }
  bool has_ranks() const { return plan_.tensor_parallel > 1; }
  const Machine& machine() const { return profile_.machine; }
  /// Of the slowest link between neighbouring stages.
  double bandwidth() const { return stage_bandwidth_; }
  double speed_of(int device) const;
  /// Of the slowest device that has a copy of the stage.
  double stage_speed(int stage) const { return stage_speeds_[stage]; }
  int node_of(int device) const { return machine().node_devices > 0 ? device / machine().node_devices : 0; }
  /// Devices with the same number here share one processor.
  int processor_of(int device) const;

 private:
  double link_bandwidth(bool between_nodes) const;
  const Costs* measured_with(const StageSettings& stage, int samples) const;
  double stretch(int jobs) const;
  double lane_demand() const;
  double update_seconds_per_byte();
  void add_stage(int stage, int samples, StageCosts& sum);
  double branch_share(const StageBlock& block, const std::vector<NodeCost>& costs, int streams);
  void add_gathers(int stage, const std::vector<PassCosts>& blocks, StageCosts& sum) const;
  Work reduction(const Program& program, const Instruction& instruction) const;
  double bucket_share(const Program& program, const Instruction& instruction);

  const Profile& profile_;
  const Plan& plan_;
  std::vector<int> sizes_;  ///< per micro-batch
  int device_cores_ = 0;    ///< 0 unless the devices are CPU cores
  int lane_cores_ = 0;
  double serial_share_;
  double stage_bandwidth_;
  std::optional<double> packing_per_byte_;
  bool one_replica_;                        ///< is simulated for all
  std::vector<std::vector<LaneId>> lanes_;  ///< per stage and replica, where their places matter
  std::vector<StageScript> scripts_;
  std::vector<Bucket> buckets_;
  std::optional<Adjacency> adjacency_;
  std::vector<bool> repeated_;  ///< per node, under selective recomputation
  std::vector<double> stage_speeds_;
  std::map<int, Costs> costs_;                           ///< by samples
  std::map<int, std::vector<StageCosts>> stage_costs_;   ///< by samples
  std::map<std::pair<int, int>, double> bucket_shares_;  ///< by stage and bucket
};

}  // namespace stagecraft
