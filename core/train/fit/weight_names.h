#pragma once

#include <string>

#include "core/io/saved_tensor.h"
#include "core/model/graph.h"

namespace stagecraft {

/// Without what DistributedDataParallel, torch.compile, FSDP and activation checkpointing add to a tensor's name.
std::string unwrapped_name(const std::string& name);

/// The tensors from `path` under the graph's names. Besides wrappers, one side may have a prefix that the other lacks,
/// as Lightning's "model." or Transformers' "bert."; a note says so. Throws InputError if several prefixes fit alike.
SavedTensors under_own_names(const SavedTensors& saved, Graph& graph, const std::string& path);

}  // namespace stagecraft
