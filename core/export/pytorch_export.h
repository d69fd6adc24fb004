#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/base/diagnostic.h"
#include "core/partition/module_cuts.h"
#include "core/plan/plan.h"
#include "core/plan/profile.h"

namespace stagecraft {

// A plan in the terms of torch.distributed.pipelining, which describes one copy of the pipeline.

/// The order of the passes: a row per rank, cells such as `2F0`. `parse_schedule_csv` reads it back.
std::string schedule_csv(const Profile& profile, const Plan& plan);

/// How each text of `split_spec` begins, which tells it from a user's own Python file.
inline constexpr std::string_view kSplitSpecMark = "# Written by Stagecraft.";

/// One for each cut. Throws InputError like the next.
std::vector<SplitPoint> checked_split_points(const Dag& dag, const Plan& plan);

/// A Python module that defines `split_spec`, `stage_ranks` and `micro_batches`. Throws InputError, naming the cut, if
/// one is not where a module begins or ends.
std::string split_spec(const Dag& dag, const Plan& plan);

/// What the plan does that PyTorch would not, given only these two files.
std::vector<Diagnostic> pytorch_warnings(const Dag& dag, const Plan& plan);

}  // namespace stagecraft
