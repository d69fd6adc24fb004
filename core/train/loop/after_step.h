#pragma once

#include <vector>

namespace stagecraft {

/// What all processes have agreed on after a step.
struct Agenda {
  bool stop = false;
  bool pause = false;
  bool checkpoint = false;
  bool trace = false;
  bool unreadable = false;  ///< some process cannot read the next batch
};

struct StepFacts {
  Agenda agenda;
  bool is_last = false;
  bool evaluation_due = false;  ///< after an epoch, or the steps between evaluations
  bool has_test_data = false;
  bool evaluation_changes_state = false;  ///< as it does spectral norm's buffers
  /// Several processes cannot save once one has failed, and a fault in the test data shows the first time.
  bool failure_would_lose_steps = false;
  bool keeps_best = false;
};

enum class Chore {
  evaluate,
  record,            ///< the step's line of metrics
  take_snapshot,     ///< of the weights, which is all that training waits for
  write_snapshot,    ///< in the background
  save,              ///< a checkpoint at once, unless the step has one
  wait_until_saved,  ///< in all processes
  keep_best,         ///< a checkpoint at once, if the evaluation was the best so far
  fail_on_data,
  pause,
};

/// In order. If a stop cuts an evaluation short, the trainer neither fails on the next batch nor pauses.
std::vector<Chore> chores_after(const StepFacts& facts);

/// Whether the next step may be queued before this one's results are read: nothing needs this one's weights.
bool may_run_ahead(const StepFacts& facts);

}  // namespace stagecraft
