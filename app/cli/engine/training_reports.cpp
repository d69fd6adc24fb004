#include "app/cli/engine/training_reports.h"

#include "core/base/indices.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/base/words.h"
#include "core/settings/choices.h"

namespace stagecraft::cli {
namespace {

OrderedJson or_null(std::optional<double> value) { return value ? OrderedJson(*value) : nullptr; }

std::string skipped_line(std::int64_t images) {
  return images > 0 ? fmt::format("Left out {}\n", counted(images, "unreadable image")) : "";
}

}  // namespace

std::string format_scores(double loss, std::optional<double> accuracy, std::optional<double> top5_accuracy) {
  std::string text = fmt::format("loss {:.4f}", loss);
  if (!accuracy) return text;
  if (!top5_accuracy) return fmt::format("{}, accuracy {:.2f}%", text, 100 * *accuracy);
  return fmt::format("{}, top-1 {:.2f}%, top-5 {:.2f}%", text, 100 * *accuracy, 100 * *top5_accuracy);
}

Report evaluation_report(const Evaluation& result, Split split) {
  return {{{"split", split == Split::test ? "test" : "train"},
           {"test_samples", result.samples},
           {"test_loss", result.loss},
           {"test_accuracy", or_null(result.accuracy)},
           {"test_top5_accuracy", or_null(result.top5_accuracy)},
           {"skipped_images", result.skipped_images}},
          fmt::format(
              "On {}: {}\n{}", counted(result.samples, split == Split::test ? "test sample" : "training sample"),
              format_scores(result.loss, result.accuracy, result.top5_accuracy), skipped_line(result.skipped_images))};
}

Report training_report(const TrainResult& result, const std::string& folder) {
  Report report{{{"steps", result.steps},
                 {"stopped", result.stopped},
                 {"resumed_step", result.resumed_step},
                 {"loss", result.loss},
                 {"samples_per_second", result.samples_per_second},
                 {"step_seconds", result.step_seconds},
                 {"predicted_step_seconds", result.predicted_step_seconds},
                 {"test_accuracy", or_null(result.test_accuracy)},
                 {"test_top5_accuracy", or_null(result.test_top5_accuracy)},
                 {"test_loss", or_null(result.test_loss)},
                 {"test_samples", result.test_samples},
                 {"skipped_images", result.skipped_images},
                 {"skipped_steps", result.skipped_steps},
                 {"peak_memory_bytes", result.peak_memory_bytes},
                 {"predicted_peak_memory_bytes", result.predicted_peak_memory_bytes},
                 {"peak_process_bytes", result.peak_process_bytes}},
                fmt::format("{} after {}: loss {:.4f}", result.stopped ? "Stopped" : "Finished",
                            counted(result.steps, "step"), result.loss)};
  report.text += result.steps == result.resumed_step
                     ? ". None was left to do; a larger --steps or --epochs trains on.\n"
                     : fmt::format(", {:.1f} samples/s, {} a step (predicted {})\n", result.samples_per_second,
                                   format_seconds(result.step_seconds), format_seconds(result.predicted_step_seconds));
  if (result.skipped_steps > 0)
    report.text +=
        fmt::format("Skipped {} whose gradients overflowed in fp16\n", counted(result.skipped_steps, "step"));
  if (result.test_loss)
    report.text += fmt::format("Test loss {:.4f} on {}\n", *result.test_loss, counted(result.test_samples, "sample"));
  if (result.test_accuracy) {
    report.text +=
        fmt::format("Test accuracy {:.2f}%{}\n", 100 * *result.test_accuracy,
                    result.test_top5_accuracy ? fmt::format(", top-5 {:.2f}%", 100 * *result.test_top5_accuracy) : "");
  }
  const std::string place = result.moved_to.value_or(folder);
  report.text += skipped_line(result.skipped_images) + fmt::format("The run is in {}\n", place);
  if (result.stopped) report.text += fmt::format("To resume: stagecraft train --resume {}\n", shell_word(place));
  return report;
}

Report verification_report(const std::vector<StageDifference>& stages, std::int64_t steps, double tolerance,
                           Precision precision) {
  const bool passed = std::ranges::all_of(stages, [&](const StageDifference& it) { return it.relative <= tolerance; });
  Report report{{{"passed", passed}, {"steps", steps}, {"tolerance", tolerance}},
                "stage  largest difference  relative  in\n"};
  for (int stage = 0; stage < count_of(stages); ++stage) {
    const StageDifference& it = stages[stage];
    report.json["stages"].push_back(
        {{"largest_difference", it.largest}, {"relative_difference", it.relative}, {"tensor", it.tensor}});
    report.text += fmt::format("{:>5}  {:>18.2e}  {:>8.1e}  {}\n", stage, it.largest, it.relative, it.tensor);
  }
  report.text += fmt::format("\nAfter {}, the plan {} one device (relative tolerance {}).\n", counted(steps, "step"),
                             passed ? "agrees with" : "DIFFERS from", tolerance);
  if (!passed && uses_autocast(precision))
    report.text +=
        fmt::format("In {}, another order of sums alone can cause this. To tell, verify with --precision fp32.\n",
                    word_of(precision));
  return report;
}

}  // namespace stagecraft::cli
