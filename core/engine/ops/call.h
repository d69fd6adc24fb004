#pragma once

#include <ATen/core/ivalue.h>

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "core/base/hash.h"
#include "core/model/graph.h"

namespace stagecraft {

class LayerStreams;
class WeightQueue;

/// The values of one pass, by ValueId.
using Frame = std::vector<c10::IValue>;

enum class Mode {
  train,
  repeat,  ///< recomputation: the same results as in training, without its effects on buffers
  evaluate,
};

/// What an operation may need to know about the pass that it runs in.
struct PassContext {
  Mode mode = Mode::train;
  int micro_batch = 0;
  std::uint64_t seed = 0;  ///< of this step and micro-batch
  std::shared_ptr<WeightQueue> weight_queue;
  LayerStreams* streams = nullptr;
  /// In a pass that is being captured: where each dropout, by name, finds its seed on the device.
  std::map<std::string, const std::uint64_t*> stored_seeds;
  /// If set, it sees the frame just before the operation with the index `watched` runs.
  std::function<void(const Frame&)> watch;
  int watched = -1;
};

inline std::uint64_t seed_of(const Operation& operation, const PassContext& pass) {
  return hash_text(operation.name, pass.seed);
}

/// An operation with everything looked up: it reads its arguments from the frame and puts its results there.
using Call = std::function<void(Frame&, const PassContext&)>;

}  // namespace stagecraft
