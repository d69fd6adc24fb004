#include "app/cli/engine/training_reports.h"

#include "app/cli/commands/reports.h"
#include "app/cli/engine/scoring_reports.h"
#include "core/base/indices.h"
#include "core/base/run_layout.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/base/words.h"
#include "core/settings/choices.h"

namespace stagecraft::cli {

Report training_report(const TrainResult& result, const std::string& folder) {
  Report report{{{"steps", result.steps},
                 {"stopped", result.stopped},
                 {"resumed_step", result.resumed_step},
                 {"loss", result.loss},
                 {"samples_per_second", result.samples_per_second},
                 {"tokens_per_second", or_null(result.tokens_per_second)},
                 {"step_seconds", result.step_seconds},
                 {"predicted_step_seconds", result.predicted_step_seconds},
                 {"test_accuracy", or_null(result.test_accuracy)},
                 {"test_top5_accuracy", or_null(result.test_top5_accuracy)},
                 {"test_loss", or_null(result.test_loss)},
                 {"test_perplexity", or_null(result.test_perplexity)},
                 {"test_samples", result.test_samples},
                 {"best_step", result.best.step > 0 ? OrderedJson(result.best.step) : nullptr},
                 {"best_test_loss", result.best.step > 0 ? OrderedJson(result.best.loss) : nullptr},
                 {"stopped_early", result.out_of_patience},
                 {"skipped_images", result.skipped_images},
                 {"skipped_steps", result.skipped_steps},
                 {"peak_memory_bytes", result.peak_memory_bytes},
                 {"predicted_peak_memory_bytes", result.predicted_peak_memory_bytes},
                 {"peak_process_bytes", result.peak_process_bytes}},
                fmt::format("{} after {}: loss {:.4f}",
                            result.stopped           ? "Stopped"
                            : result.out_of_patience ? "Stopped early"
                                                     : "Finished",
                            counted(result.steps, "step"), result.loss)};
  report.text +=
      result.steps == result.resumed_step
          ? ". None was left to do; a larger --steps or --epochs trains on.\n"
          : fmt::format(
                ", {} samples/s{}, {} a step (predicted {})\n", format_rate(result.samples_per_second),
                result.tokens_per_second ? fmt::format(", {} tokens/s", format_rate(*result.tokens_per_second)) : "",
                format_seconds(result.step_seconds), format_seconds(result.predicted_step_seconds));
  if (result.skipped_steps > 0)
    report.text +=
        fmt::format("Skipped {} whose gradients overflowed in fp16\n", counted(result.skipped_steps, "step"));
  if (result.test_loss)
    report.text += fmt::format("Test loss {:.4f} on {}{}\n", *result.test_loss, counted(result.test_samples, "sample"),
                               result.test_perplexity ? ", perplexity " + format_rate(*result.test_perplexity) : "");
  if (result.test_accuracy) {
    report.text +=
        fmt::format("Test accuracy {:.2f}%{}\n", 100 * *result.test_accuracy,
                    result.test_top5_accuracy ? fmt::format(", top-5 {:.2f}%", 100 * *result.test_top5_accuracy) : "");
  }
  if (result.best.step > 0 && result.best.step < result.steps) {
    report.text +=
        fmt::format("The lowest test loss was {:.4f}, after step {}. {}\n", result.best.loss, result.best.step,
                    result.gives_best ? "The saved weights are that step's." : "That checkpoint is best.safetensors.");
  }
  const std::string place = result.moved_to.value_or(folder);
  report.text += skipped_line(result.skipped_images) + fmt::format("The run is in {}\n", place);
  for (const std::string& name : result.folders)
    report.text += fmt::format("For {}: {}\n", name == kModelFolder ? "Transformers" : "PEFT",
                               (std::filesystem::path(place) / name).string());
  if (result.stopped) report.text += fmt::format("To resume: stagecraft train --resume {}\n", shell_word(place));
  return report;
}

Report verification_report(const std::vector<StageDifference>& stages, std::int64_t steps, double tolerance,
                           const Plan& reference) {
  const bool is_alone = reference.stages.size() == 1 && most_replicas(reference) == 1;
  const std::string other = is_alone ? "one device" : summary_of(reference);
  const bool passed = std::ranges::all_of(stages, [&](const StageDifference& it) { return it.relative <= tolerance; });
  Report report{{{"passed", passed}, {"steps", steps}, {"tolerance", tolerance}, {"reference", other}},
                "stage  largest difference  relative  in\n"};
  for (int stage = 0; stage < count_of(stages); ++stage) {
    const StageDifference& it = stages[stage];
    report.json["stages"].push_back(
        {{"largest_difference", it.largest}, {"relative_difference", it.relative}, {"tensor", it.tensor}});
    report.text += fmt::format("{:>5}  {:>18.2e}  {:>8.1e}  {}\n", stage, it.largest, it.relative, it.tensor);
  }
  report.text += fmt::format("\nAfter {}, the plan {} {} (relative tolerance {}).\n", counted(steps, "step"),
                             passed ? "agrees with" : "DIFFERS from", is_alone ? other : "a second plan", tolerance);
  if (!is_alone) report.text += fmt::format("One device cannot hold the model, so that was: {}.\n", other);
  if (!passed && uses_autocast(reference.precision))
    report.text +=
        fmt::format("In {}, another order of sums alone can cause this. To tell, verify with --precision fp32.\n",
                    word_of(reference.precision));
  return report;
}

}  // namespace stagecraft::cli
