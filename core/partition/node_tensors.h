#pragma once

#include <vector>

#include "core/base/indices.h"
#include "core/model/dag.h"

namespace stagecraft {

struct NodeTensors {
  std::vector<std::vector<int>> inputs;   ///< per node: the tensors that it reads
  std::vector<std::vector<int>> outputs;  ///< per node: its tensors that have a reader
};

inline NodeTensors node_tensors(const Dag& dag) {
  NodeTensors tensors;
  tensors.inputs.resize(dag.nodes.size());
  tensors.outputs.resize(dag.nodes.size());
  for (int index = 0; index < count_of(dag.tensors); ++index) {
    const DagTensor& tensor = dag.tensors[index];
    if (!tensor.readers.empty()) tensors.outputs[tensor.producer].push_back(index);
    for (const int reader : tensor.readers) tensors.inputs[reader].push_back(index);
  }
  return tensors;
}

}  // namespace stagecraft
