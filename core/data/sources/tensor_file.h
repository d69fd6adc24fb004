#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/data/dataset.h"
#include "core/io/byte_source.h"

namespace stagecraft {

struct StoredTensor {
  TensorType type;
  ByteSource bytes;            ///< read in whole samples, or whole elements
  bool channels_last = false;  ///< as in HostTensor
};

struct StoredTensors {
  std::string source;              ///< what errors call them
  std::vector<std::string> names;  ///< all that the file holds, also for errors
  std::map<std::string, StoredTensor> tensors;
  std::string targets_name;  ///< in the file, if it is not `targets`
};

/// `inputs`, or a tensor for each of the model's inputs, and `targets`, and the same after `test_`, used as they are.
/// Samples are read when a batch needs them.
std::shared_ptr<const Dataset> open_tensors(StoredTensors tensors, const DataRequest& request);

}  // namespace stagecraft
