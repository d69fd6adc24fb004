#pragma once

#include <array>
#include <optional>
#include <vector>
#include "core/model/nodes.h"

namespace stagecraft {

inline constexpr std::array kTensorDegrees{2, 3, 4, 6, 8, 12, 16};

/// The graph that one rank of a tensor-parallel group runs. Its values and state keep their numbers.
///
/// A product is split by its output features. The split axis is carried through the operators that keep it apart, up to
/// a product over that axis, whose result is a partial sum. That is reduced and scattered along the sequence, and
/// gathered again for the next product. What no rule covers is gathered, and computed by every rank:
///
///     gather -> q, k, v -> attention -> output -> reduce-scatter -> dropout, add, norm -> gather
///               `---- by heads -----'   partial                     `- by sequence -'
///
/// Each rank starts its backward pass from an equal share of the loss. The gradient of what all ranks have is then the
/// sum of theirs, so the reverse of each collective is all the communication that the backward pass needs.
struct RankGraph {
  Graph graph;
  ValueId output = kNoValue;
  std::vector<int> node_of;     ///< per operation: the whole graph's node that it is a part of, or -1
  std::vector<int> operations;  ///< per operation of the whole graph: the one that stands for it
  std::vector<std::optional<Division>> state;
  std::vector<double> shares;  ///< per node of the whole graph: of its work
};

RankGraph graph_of_rank(const Graph& graph, const Nodes& nodes, int degree, int rank);
/// For each of kTensorDegrees at which a weight is split.
std::vector<TensorSplit> find_splits(const Graph& graph, const Nodes& nodes);

/// Nothing for any other operation.
std::optional<Collective::Kind> collective_kind(const Operation& operation);

}  // namespace stagecraft
