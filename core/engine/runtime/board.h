#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "core/device/stream.h"
#include "core/schedule/program.h"

namespace stagecraft {

/// Which instructions of the step in hand have been issued, and what each lane is doing. Lanes wait here for each
/// other.
class Board {
 public:
  explicit Board(const Program& program);

  /// While no lane runs.
  void clear();

  void begin(int instruction, EventPtr start);
  void end(int instruction, EventPtr end);
  /// `waiter` blocks until `instruction` has ended, or throws Aborted.
  const Event& wait_for(int instruction, int waiter);
  void abort();

  /// Null unless it ran in this step.
  const EventPtr& start_of(int instruction) const { return entries_[instruction].start; }
  const EventPtr& end_of(int instruction) const { return entries_[instruction].end; }

  /// Grows as long as the lanes get on.
  std::int64_t progress() const { return progress_; }
  /// A line for each lane that is in an instruction or waits for one.
  std::string who_waits() const;

 private:
  enum Status : int { kPending, kEnded, kAborted };
  struct Entry {
    std::atomic<int> status = kPending;
    EventPtr start, end;
  };
  struct Activity {
    std::atomic<int> instruction = -1;
    std::atomic<int> waits_for = -1;
  };

  const Program& program_;
  std::vector<Entry> entries_;
  std::vector<Activity> lanes_;
  std::atomic<std::int64_t> progress_ = 0;
};

}  // namespace stagecraft
