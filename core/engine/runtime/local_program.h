#pragma once

#include <vector>

#include "core/device/backend.h"
#include "core/plan/plan.h"
#include "core/schedule/program.h"

namespace stagecraft {

/// The part of a Program that one process runs.
///
/// A message that stays within the process needs no send and receive: its user waits for its maker, and adopts the
/// tensors. That spares two threads' wake-ups on every hop.
struct LocalProgram {
  struct Task {
    int instruction = 0;
    std::vector<int> after;  ///< instructions whose events it waits for
    /// The process's communication of the turn before, which must have been issued; the next likewise.
    std::vector<int> turn_after;
    std::vector<int> evaluation_turn_after;
    std::vector<int> takes;  ///< messages; the next likewise
    std::vector<int> makes;
    bool in_evaluation = false;
  };
  struct LaneTasks {
    int lane = 0;
    Share share;
    std::vector<Task> tasks;
  };

  std::vector<LaneTasks> lanes;
  std::vector<int> handed_over;  ///< the sends and receives that were left out
};

LocalProgram localise(const Program& program, const Plan& plan, const Backend& backend, bool keep_turns);

}  // namespace stagecraft
