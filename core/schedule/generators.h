#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/schedule/schedule.h"

namespace stagecraft {

struct ScheduleRequest {
  int rows = 1;
  int micro_batches = 1;
  std::vector<int> copies;       ///< per stage: how many micro-batches it works on at a time
  std::vector<PassCosts> costs;  ///< per stage
};

struct Generator {
  std::string_view name;
  /// The row of a stage, where stages beyond one per row take turns. Null if each stage has a row of its own.
  int (*row_of)(int stage, int rows);
  Schedule (*generate)(const ScheduleRequest& request);
  bool searched = true;  ///< whether the planner tries it unasked
};

std::span<const Generator> generators();
/// Throws InputError for an unknown name.
const Generator& find_generator(std::string_view name);

}  // namespace stagecraft
