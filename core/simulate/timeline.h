#pragma once

#include <vector>

#include "core/schedule/program.h"
#include "core/simulate/cost_model.h"
#include "core/simulate/trace.h"

namespace stagecraft {

struct Timeline {
  Trace trace;  ///< span `i` is instruction `i`
  std::vector<int> critical_path;
  double seconds = 0;  ///< when the last instruction ends
};

/// Times a Program. Work that runs at once on a processor or a link shares it equally, a team starts when its last
/// member is ready, and a message arrives one latency after it has been sent.
Timeline time_program(const Program& program, CostModel& costs);

/// Its trace, with this latency for every message.
Trace play(const Program& program, CostModel& costs, double latency);

}  // namespace stagecraft
