#pragma once

#include <vector>

#include "core/plan/plan.h"
#include "core/planner/brief.h"

namespace stagecraft {

/// The micro-batch sizes to measure first, ascending: the one that settled options fix, and with `range` or an open
/// count the smallest, a middle and the largest that the planner may choose.
std::vector<int> sizes_to_measure(const Profile& blank, const Brief& settled, bool range);

/// The most samples with which the model's largest node can run in this machine's memory.
int largest_size(const Profile& blank);

/// Throws InputError if micro-batches of that size are sure to exhaust the memory.
void check_size(const Profile& blank, int samples);

}  // namespace stagecraft
