#pragma once

#include <vector>
#include "core/simulate/cost_model.h"
#include "core/simulate/simulator.h"

namespace stagecraft {

/// What a device keeps for the whole run because of one tensor that it has whole.
MemoryBreakdown resident_parts(const Profile& profile, const DagState& state, Precision precision,
                               const Recipe& recipe);
/// The same under the plan's framework.
MemoryBreakdown resident_parts(const Profile& profile, const DagState& state, const Plan& plan, const Recipe& recipe);
inline double resident_bytes(const Profile& profile, const DagState& state, Precision precision, const Recipe& recipe) {
  return resident_parts(profile, state, precision, recipe).total();
}
/// Of all that the model reads.
double resident_bytes(const Profile& profile, Precision precision, const Recipe& recipe);
/// What is left of those parts to one of `holders` that shard them so. Gathered weights need a room beside that.
MemoryBreakdown sharded(MemoryBreakdown whole, Sharding sharding, int holders);

/// Of one worker of each stage. The scripts have their buckets.
std::vector<MemoryBreakdown> resident_by_stage(const Profile& profile, const Plan& plan, const Recipe& recipe,
                                               const std::vector<StageScript>& scripts,
                                               const std::vector<Bucket>& buckets, const Costs& costs);
/// Of the devices that the Program spells out.
std::vector<MemoryBreakdown> resident_by_device(const Profile& profile, const Plan& plan, const Recipe& recipe,
                                                const Program& program, CostModel& costs);

}  // namespace stagecraft
