#pragma once

#include "app/cli/commands/reports.h"
#include "core/train/loop/trainer.h"
#include "core/train/verify.h"

namespace stagecraft::cli {

Report training_report(const TrainResult& result, const std::string& folder);
Report verification_report(const std::vector<StageDifference>& stages, std::int64_t steps, double tolerance,
                           const Plan& reference);

}  // namespace stagecraft::cli
