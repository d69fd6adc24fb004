#pragma once

#include <vector>

#include "core/model/dag.h"
#include "core/model/graph.h"

namespace stagecraft {

/// A normalised graph, grouped into the nodes that a cut can part.
///
/// A node is an operation on the data. Operations on parameters, constants and sizes alone are no nodes: each stage
/// that needs one runs it for itself.
struct Nodes {
  Dag dag;
  std::vector<std::vector<int>> operations;  ///< per node: all that it needs to run, ascending
  std::vector<int> own_operation;            ///< per node: the one that it is named after
  std::vector<ValueId> tensor_values;        ///< per tensor of the DAG
  std::vector<bool> gradient;                ///< per value: whether the loss has a gradient that training needs
  ValueId output = kNoValue;                 ///< what the loss reads
  int output_node = 0;
};

/// Per value: whether a gradient can pass from it to a trainable parameter, through operations that `passes` accepts.
std::vector<bool> requires_gradient(const Graph& graph, const std::function<bool(const Operation&)>& passes);

/// Throws InputError if `output` does not depend on the inputs, or there are more than kMaxNodes.
Nodes find_nodes(const Graph& graph, ValueId output);

}  // namespace stagecraft
