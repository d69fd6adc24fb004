#include "app/cli/commands/training_control.h"

#include <chrono>
#include <thread>

#include "core/base/words.h"
#include "core/run/run_label.h"

namespace stagecraft::cli {
namespace {

bool has_obeyed(const std::string& run, RunRequest request) {
  if (!is_live(run)) return true;
  return request != RunRequest::stop && (observe_run(run).state == RunState::paused) == (request == RunRequest::pause);
}

Report status_report(const std::string& run) {
  const RunStatus status = observe_run(run);
  const auto metrics = latest_metrics(run);
  const auto checkpoints = list_checkpoints(run);
  const bool resumable = !why_not_resumable(run);
  const std::int64_t steps = metrics ? metrics->step : 0;
  Report report{{{"state", name_of(status.state)},
                 {"steps", steps},
                 {"total_steps", status.total_steps},
                 {"loss", metrics ? OrderedJson(metrics->loss) : nullptr},
                 {"checkpoint_step", checkpoints.empty() ? nullptr : OrderedJson(checkpoints.front().step)},
                 {"resumable", resumable},
                 {"error", status.error.empty() ? nullptr : OrderedJson(status.error)}},
                fmt::format("{}: {}, step {} of {}", run, name_of(status.state), steps, status.total_steps)};
  if (metrics) report.text += fmt::format(", loss {:.4f}", metrics->loss);
  if (!checkpoints.empty()) report.text += fmt::format(", checkpoint of step {}", checkpoints.front().step);
  report.text += "\n";
  if (!status.error.empty()) report.text += status.error + "\n";
  if (status.state == RunState::killed)
    report.text += "Its trainer was killed: by kill -9, a power cut, or the system running out of memory.\n";
  if (resumable && status.state != RunState::finished)
    report.text += fmt::format("To resume: stagecraft train --resume {}\n", shell_word(run));
  return report;
}

}  // namespace

int control_run(const Arguments& given, std::optional<RunRequest> request, Console& console) {
  const TrainingArguments& arguments = given.training;
  while (given.remote.follows && is_live(arguments.run)) std::this_thread::sleep_for(std::chrono::milliseconds(200));
  if (request) {
    ask_run(arguments.run, *request);
    if (!arguments.wait) console.note("The trainer will act on this after its current step.");
    while (arguments.wait && !has_obeyed(arguments.run, *request))
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  console.result(status_report(arguments.run));
  return 0;
}

int label_run(const Arguments& given, Console& console) {
  const TrainingArguments& arguments = given.training;
  observe_run(arguments.run);
  RunLabel label = read_run_label(arguments.run);
  if (given.gives("--name")) label.name = arguments.name;
  if (given.gives("--note")) label.note = arguments.note;
  if (given.gives("--name") || given.gives("--note")) write_run_label(arguments.run, label);
  console.result({{"name", label.name}, {"note", label.note}},
                 fmt::format("name: {}\nnote: {}\n", label.name, label.note));
  return 0;
}

}  // namespace stagecraft::cli
