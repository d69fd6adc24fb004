#pragma once

#include "core/engine/runtime/stage_worker.h"
#include "core/simulate/trace.h"

namespace stagecraft {

/// A step that the lanes have handed to their streams. A GPU may still be at it, so its times and tensors may be read
/// only once its `ends` are reached.
struct IssuedStep {
  struct Part {
    int instruction = 0;
    EventPtr start, end;
    int layer_stream = 0;
    bool ran = true;  ///< false for a send or receive that was left out
  };

  StepInput input;
  std::vector<Part> parts;
  std::vector<EventPtr> ends;  ///< by local lane
  std::vector<LossTerms> losses;
  at::Tensor squared_norm;       ///< of the gradient; undefined without clipping, or in a process without device 0
  std::vector<SentPeaks> peaks;  ///< as in Program::workers

  /// Grows as long as the devices get on.
  std::int64_t progress() const;
  /// A line for each lane that its device has not finished.
  std::string who_waits(const Program& program) const;
  std::vector<Span> spans(const Program& program, double clock_offset) const;
};

}  // namespace stagecraft
