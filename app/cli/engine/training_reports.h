#pragma once

#include "app/cli/commands/reports.h"
#include "core/train/evaluation.h"
#include "core/train/loop/trainer.h"
#include "core/train/verify.h"

namespace stagecraft::cli {

/// "loss 0.6931, top-1 50.00%, top-5 90.00%"
std::string format_scores(double loss, std::optional<double> accuracy, std::optional<double> top5_accuracy);

Report evaluation_report(const Evaluation& result, Split split);
Report training_report(const TrainResult& result, const std::string& folder);
Report verification_report(const std::vector<StageDifference>& stages, std::int64_t steps, double tolerance,
                           Precision precision = Precision::fp32);

}  // namespace stagecraft::cli
