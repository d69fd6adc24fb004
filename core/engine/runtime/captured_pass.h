#pragma once

#include <functional>
#include <map>

#include "core/device/transport.h"

namespace stagecraft {

struct Graph;

/// Parcels by the index of their boundary.
using Parcels = std::map<int, Parcel>;
using PassBody = std::function<Parcels(const Parcels&)>;

/// One pass of one micro-batch as a CUDA graph, on the calling thread's stream.
///
/// A graph has fixed addresses, so inputs are copied in and results out. It does not own those places: like all else
/// in a lane's graphs they are freed and reused as in an ordinary step, so memory follows the schedule as it does
/// there. What one pass leaves for a later one (saved tensors, cast weights) stays where the graphs expect it, provided
/// that a step replays all of them or none.
class CapturedPass {
 public:
  /// Calls `body` once, on tensors like these, and runs nothing.
  CapturedPass(const Parcels& example, const PassBody& body);

  Parcels replay(const Parcels& inputs) const;

 private:
  Parcels inputs_, results_;
  std::unique_ptr<Replay> graph_;
};

/// Throws InputError, naming the operator, if a step of the model needs the host in a way that a replay would miss.
void check_capturable(const Graph& graph);

}  // namespace stagecraft
