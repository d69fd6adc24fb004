#pragma once

#include "app/cli/console.h"
#include "core/train/evaluation.h"

namespace stagecraft::cli {

inline OrderedJson or_null(std::optional<double> value) { return value ? OrderedJson(*value) : nullptr; }
std::string skipped_line(std::int64_t images);

/// "loss 0.6931, top-1 50.00%, top-5 90.00%"
std::string format_scores(double loss, std::optional<double> accuracy, std::optional<double> top5_accuracy,
                          std::optional<double> perplexity);

/// Classes without a name are shown by their number.
Report evaluation_report(const Evaluation& result, Split split, std::vector<std::string> class_names);
Report prediction_report(const OrderedJson& predictions);

}  // namespace stagecraft::cli
