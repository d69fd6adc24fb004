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
class Transport;
class WeightQueue;

/// The values of one pass, by ValueId.
using Frame = std::vector<c10::IValue>;

enum class Mode {
  train,
  repeat,  ///< recomputation: the same results as in training, without its effects on buffers
  evaluate,
};

/// A worker's way to the other ranks of its tensor-parallel group.
struct GroupLink {
  Transport* transport = nullptr;
  int team = -1;
  int device = 0;
};

/// A layer's result, which selective recomputation keeps. It is good unless something has written to it.
struct KeptProduct {
  at::Tensor tensor;
  std::int64_t version = 0;
};

/// The recipe's cross-entropy, which a head may work out with its logits.
struct HeadLoss {
  at::Tensor targets;  ///< undefined for the profiler, which takes any
  std::int64_t ignored = 0;
  double label_smoothing = 0;
  at::Tensor sum;  ///< defined if it has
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
  GroupLink group;
  std::vector<KeptProduct>* products = nullptr;  ///< by ValueId, in a block that is recomputed selectively
  HeadLoss* loss = nullptr;
};

inline std::uint64_t seed_of(const Operation& operation, const PassContext& pass) {
  return hash_text(operation.name, pass.seed);
}

/// An operation with everything looked up: it reads its arguments from the frame and puts its results there.
using Call = std::function<void(Frame&, const PassContext&)>;

}  // namespace stagecraft
