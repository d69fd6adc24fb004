#pragma once

#include <cstdint>
#include <vector>

#include "core/schedule/action.h"

namespace stagecraft {

/// One timed instruction, in seconds.
struct Span {
  int lane = 0;  ///< an index into Trace::lanes
  Action action = Action::forward;
  int stage = -1;  ///< -1 where it has none; the next two likewise
  int micro_batch = -1;
  int bucket = -1;
  std::int64_t step = 0;
  double start = 0;
  double end = 0;
  /// Above 0 for a part of the instruction that ran on one of the lane's layer streams.
  int layer_stream = 0;
};

/// Timed instructions, whether simulated or measured.
struct Trace {
  std::vector<LaneId> lanes;
  std::vector<Span> spans;
  bool simulated = false;
};

/// Per device: the seconds in which at least one of its lanes ran an action that `counts`.
std::vector<double> busy_seconds(const Trace& trace, int devices, bool (*counts)(Action) = is_computation);

}  // namespace stagecraft
