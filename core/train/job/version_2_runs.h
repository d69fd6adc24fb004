#pragma once

#include "core/plan/plan_file.h"
#include "core/train/job/job.h"

namespace stagecraft {

// A run whose plan had version 2 or 1 keeps the defaults that it began with. It has no record until it is resumed.

/// The recipe that says what was then the default. `spec` is of the data as opened `as_version_2`, if it was needed.
Recipe with_version_2_defaults(Recipe recipe, const RunRecord& run, const DataSpec* spec);

/// The record of a run's plan. If it has none, the data's part is worked out, unless that data is gone.
RunRecord recovered_record(const Settings& plan);

}  // namespace stagecraft
