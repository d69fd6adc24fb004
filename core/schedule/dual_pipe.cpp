#include "core/schedule/dual_pipe.h"

#include <array>
#include <deque>
#include "core/base/error.h"
#include "core/base/indices.h"

namespace stagecraft {
namespace {

/// Writes the passes of a row's two stages: the one on the way down, and the one on the way up.
class DualRow {
 public:
  DualRow(int row, int rows) : stages_{row, 2 * rows - 1 - row} {}

  /// `letters` has F, B and I for the stage on the way down, f, b and i for the other, and W for the oldest weight
  /// gradient of either.
  void repeat(int times, std::string_view letters) {
    for (int time = 0; time < times; ++time) std::ranges::for_each(letters, [&](char letter) { add(letter); });
  }
  std::vector<Pass> take() { return std::move(passes_); }

 private:
  void add(char letter) {
    if (letter == 'W') {
      passes_.push_back(deferred_.front());
      return deferred_.pop_front();
    }
    const auto place = static_cast<int>(std::string_view("FBIfbi").find(letter));
    const auto action = static_cast<Action>(place % 3);
    const int side = place / 3;
    passes_.push_back({action, stages_[side], (action == Action::forward ? forward_ : backward_)[side]++});
    if (action == Action::input_grad)
      deferred_.push_back({Action::weight_grad, stages_[side], passes_.back().micro_batch});
  }

  std::array<int, 2> stages_, forward_{}, backward_{};
  std::vector<Pass> passes_;
  std::deque<Pass> deferred_;
};

}  // namespace

// Stages and micro-batches are padded to two for each row; leaving the padding out afterwards only removes waits.
Schedule dual_pipe_v(const ScheduleRequest& request) {
  const int rows = request.rows, stages = count_of(request.copies), count = std::max(request.micro_batches, 2 * rows);
  if (stages > 2 * rows)
    refuse("dual-pipe-stages",
           "@schedule dualpipe-v takes two stages on a device, but the plan has {} on {}. Give @stages={}.", stages,
           rows, 2 * rows);
  Schedule schedule{stages, request.micro_batches};
  for (int index = 0; index < rows; ++index) {
    DualRow row(index, rows);
    const int below = rows - 1 - index, above = index + 1;
    row.repeat(2 * below, "F");
    row.repeat(above, "Ff");
    row.repeat(below, "iWf");
    row.repeat(count - 2 * rows + above, "FbfB");
    row.repeat(below, "bfB");
    // The second half of the remaining backward passes defer their weight gradients.
    for (int pass = 0; pass < 2 * above; ++pass)
      row.repeat(1, std::string_view(pass < above ? "bB" : "iI").substr(pass % 2, 1));
    row.repeat(below, "WI");
    row.repeat(above, "W");
    std::erase_if(schedule.rows.emplace_back(row.take()),
                  [&](const Pass& it) { return it.stage >= stages || it.micro_batch >= request.micro_batches; });
  }
  return schedule;
}

}  // namespace stagecraft
