#pragma once

#include <optional>
#include <vector>
#include "core/model/dag.h"

namespace stagecraft {

/// Where a model may be cut in its own order: a position is the number of nodes before it. Both have 0 and the end.
struct CutPositions {
  std::vector<int> between_blocks;
  std::vector<int> finer;  ///< also those within blocks that no more bytes cross, as between attention and the MLP
};

/// A model without repeated blocks may be cut anywhere.
CutPositions cut_positions(const Dag& dag);

/// The positions at which the stages begin, and the end, so that the largest of their loads times `factors` is
/// smallest, and the loads are otherwise even. `sums` has the load before each position of the graph. Nothing if there
/// are too few.
std::optional<std::vector<int>> even_cuts(const std::vector<int>& positions, const std::vector<double>& sums,
                                          const std::vector<double>& factors);

}  // namespace stagecraft
