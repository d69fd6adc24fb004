#include "core/schedule/generators.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/base/words.h"
#include "core/schedule/dual_pipe.h"
#include "core/schedule/v_schedule.h"

namespace stagecraft {
namespace {

using Row = std::vector<Pass>;

Row passes(Action action, int stage, int micro_batches) {
  Row row;
  for (int i = 0; i < micro_batches; ++i) row.push_back({action, stage, i});
  return row;
}

/// `lead` passes of `first`, then one of each in turn, then the rest of `second`.
Row alternate(const Row& first, const Row& second, int lead) {
  Row row;
  for (int i = 0; i < count_of(first) + lead; ++i) {
    if (i >= lead) row.push_back(second[i - lead]);
    if (i < count_of(first)) row.push_back(first[i]);
  }
  return row;
}

/// Each follows the input gradient that comes `delay` after its own.
Row with_weight_gradients(const Row& others, int delay) {
  Row row, deferred;
  int done = 0;
  for (const Pass& pass : others) {
    row.push_back(pass);
    if (pass.action != Action::input_grad) continue;
    deferred.push_back({Action::weight_grad, pass.stage, pass.micro_batch});
    if (count_of(deferred) > delay) row.push_back(deferred[done++]);
  }
  row.insert(row.end(), deferred.begin() + done, deferred.end());
  return row;
}

/// The micro-batches that must be under way to keep this stage and all later ones busy.
int depth(const ScheduleRequest& request, int stage) {
  return std::accumulate(request.copies.begin() + stage, request.copies.end(), 0);
}

template <typename MakeRow>
Schedule by_rows(const ScheduleRequest& request, const MakeRow& make_row) {
  Schedule schedule{.stages = count_of(request.copies), .micro_batches = request.micro_batches};
  for (int row = 0; row < request.rows; ++row) schedule.rows.push_back(make_row(row));
  return schedule;
}

//  F0 F1 F2 .  .  B0 B1 B2
//  .  F0 F1 F2 B0 B1 B2
Schedule gpipe(const ScheduleRequest& request) {
  const int count = request.micro_batches;
  return by_rows(request, [&](int stage) {
    return alternate(passes(Action::forward, stage, count), passes(Action::backward, stage, count), count);
  });
}

//  F0 F1 .  B0 F2 B1 .  B2
//  .  F0 B0 F1 B1 F2 B2
Schedule one_f_one_b(const ScheduleRequest& request) {
  const int count = request.micro_batches;
  return by_rows(request, [&](int stage) {
    return alternate(passes(Action::forward, stage, count), passes(Action::backward, stage, count),
                     depth(request, stage));
  });
}

// 1F1B in which a stage puts off its weight gradients until it holds as many micro-batches as the first stage does.
//  F0 F1 .  I0 W0 F2 I1 W1 .  I2 W2
//  .  F0 I0 F1 I1 W0 F2 I2 W1 W2
Schedule zero_bubble_h1(const ScheduleRequest& request) {
  const int count = request.micro_batches;
  return by_rows(request, [&](int stage) {
    return with_weight_gradients(alternate(passes(Action::forward, stage, count),
                                           passes(Action::input_grad, stage, count), depth(request, stage)),
                                 depth(request, 0) - depth(request, stage));
  });
}

int row_in_turn(int stage, int rows) { return stage % rows; }

// A row takes as many micro-batches as there are rows through each of its stages in turn, in 1F1B's rhythm. Stages and
// micro-batches are padded to whole rounds; leaving the padding out afterwards only removes waits.
Schedule in_rounds(const ScheduleRequest& request, Action going_back) {
  const int rows = request.rows, stages = count_of(request.copies);
  const int turns = divide_up(stages, rows);
  return by_rows(request, [&](int index) {
    Row forward, backward;
    for (int round = 0; round < request.micro_batches; round += rows) {
      for (int turn = 0; turn < turns; ++turn) {
        for (int i = round; i < round + rows; ++i) {
          forward.push_back({Action::forward, turn * rows + index, i});
          backward.push_back({going_back, (turns - 1 - turn) * rows + index, i});
        }
      }
    }
    const int ahead = (going_back == Action::backward ? 2 : 1) * (rows - 1 - index);
    Row row = with_weight_gradients(alternate(forward, backward, (turns - 1) * rows + ahead + 1), index);
    std::erase_if(row, [&](const Pass& it) { return it.stage >= stages || it.micro_batch >= request.micro_batches; });
    return row;
  });
}

Schedule interleaved(const ScheduleRequest& request) {
  return count_of(request.copies) <= request.rows ? one_f_one_b(request) : in_rounds(request, Action::backward);
}

// As ZB-H1 is to 1F1B: a row defers as many weight gradients as there are rows before it.
Schedule interleaved_zero_bubble(const ScheduleRequest& request) {
  return count_of(request.copies) <= request.rows ? zero_bubble_h1(request) : in_rounds(request, Action::input_grad);
}

constexpr std::array<Generator, 7> kGenerators{{{"gpipe", nullptr, gpipe},
                                                {"1f1b", nullptr, one_f_one_b},
                                                {"interleaved", row_in_turn, interleaved},
                                                {"zb-h1", nullptr, zero_bubble_h1},
                                                {"zb-v", row_in_v, zero_bubble_v},
                                                {"interleaved-zb", row_in_turn, interleaved_zero_bubble},
                                                {"dualpipe-v", row_in_v, dual_pipe_v, /*searched=*/false}}};

}  // namespace

std::span<const Generator> generators() { return kGenerators; }

const Generator& find_generator(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Generator& generator : kGenerators) {
    if (same_word(generator.name, name)) return generator;
    names.push_back(generator.name);
  }
  refuse("unknown-schedule",
         "@schedule: '{}' is neither a file nor a schedule. Use {}, or a CSV file in PyTorch's format.", name,
         fmt::join(names, ", "));
}

}  // namespace stagecraft
