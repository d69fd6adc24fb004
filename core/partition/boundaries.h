#pragma once

#include <optional>
#include <vector>

#include "core/partition/cut.h"

namespace stagecraft {

/// The stage of each node. Boundary b lies between stages b and b + 1.
using StageOf = std::vector<int>;

/// Puts the boundary at the cut, as far as its neighbours allow. Nothing if that would empty a stage.
std::optional<StageOf> with_boundary_moved(StageOf stage_of, int boundary, const Cut& cut);

/// Divides the stage at the cut. Nothing if the cut does not pass through it.
std::optional<StageOf> with_stage_split(StageOf stage_of, int stage, const Cut& cut);

StageOf with_boundary_removed(StageOf stage_of, int boundary);

/// Puts the nodes from `first` to before `end` into the stage. Those that come from an earlier stage take along the
/// descendants that would be left behind, and those from a later one such ancestors. Nothing if that would empty a
/// stage.
std::optional<StageOf> with_nodes_moved(const Dag& dag, StageOf stage_of, int first, int end, int stage);

/// The nodes before the boundary.
Cut cut_of(const StageOf& stage_of, int boundary);

/// The tensors that are made in the cut and read outside it.
std::vector<int> crossing_tensors(const Dag& dag, const Cut& cut);

/// The boundary that can go to the cut with the fewest nodes changing sides; -1 if there is none.
int nearest_boundary(const StageOf& stage_of, const Cut& cut);

/// The cut that divides the stage into the most even halves, among the prefixes of the nodes' order.
Cut middle_cut(const StageOf& stage_of, int stage, const std::vector<double>& node_seconds);

}  // namespace stagecraft
