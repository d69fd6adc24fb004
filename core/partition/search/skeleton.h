#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/partition/antichain_dag.h"
#include "core/partition/search/load_graph.h"

namespace stagecraft {

/// A graph without some of its *links*, the nodes that read one tensor and send one. It has far fewer cuts, and each
/// stands for all cuts of the graph that hold the same nodes of the skeleton.
///
///     a --3-- b --2-- c --4-- d        becomes        a --2-- d
///
/// The two tensors of a link become one, at the lower cost. A stage that parts the ends of that one parts the ends of
/// one of the two, so no stage has more traffic in the skeleton than in the graph.
struct Skeleton {
  Dag dag;
  std::vector<double> tensor_seconds;
  std::vector<int> original;  ///< per node: its number in the graph
  /// Per node of the graph: its number here, or for a dropped link, that of its nearest ancestor that is left.
  std::vector<int> anchor_of;

  bool drops(int node) const { return original[anchor_of[node]] != node; }
};

/// Of the tensors that a cut of the skeleton sends.
inline double sent_seconds(const Skeleton& skeleton, const AntichainDag& cuts, int state) {
  double seconds = 0;
  for (const int tensor : cuts.sent(state)) seconds += skeleton.tensor_seconds[tensor];
  return seconds;
}

/// Drops as few links as leave at most `max_cuts`, and those first that are likely to hide the least load. Nothing if
/// dropping all is not enough.
std::optional<Skeleton> skeleton_of(const LoadGraph& graph, std::int64_t max_cuts, Budget& budget);

}  // namespace stagecraft
