#include "app/cli/commands/remote_control.h"

#include <fmt/ranges.h>
#include <atomic>
#include <csignal>
#include <fstream>
#include <thread>
#include "core/api/events.h"
#include "core/base/clock.h"
#include "core/base/words.h"
#include "core/remote/job_script.h"

namespace stagecraft::cli {
namespace {

constexpr double kLookSeconds = 0.5, kLongestRetrySeconds = 30;

std::atomic<bool> interrupted = false;

void rest(double seconds) {
  for (const double end = clock_seconds() + seconds; clock_seconds() < end && !interrupted;)
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
}

std::string job_text(const RemoteRun& run) {
  const std::string job = fmt::format("{} {} on {}", run.slurm ? "job" : "process", run.number, run.target);
  return run.number.empty()   ? "on " + run.target
         : run.reason.empty() ? job
                              : fmt::format("{}, waiting: {}", job, run.reason);
}

/// Shows the lines from `offset` on, and moves it. An error is left for the end.
void relay_output(const std::filesystem::path& output, std::streamoff& offset, Console& console) {
  std::ifstream file(output);
  file.seekg(offset);
  for (std::string line; std::getline(file, line) && !file.eof(); offset = file.tellg()) {
    const LogEvent event = parse_event(line);
    if (event.kind == LogEvent::Kind::note) console.note(event.message.text());
    if (event.kind == LogEvent::Kind::warning) console.warn(event.message);
    if (event.kind == LogEvent::Kind::progress)
      console.progress(event.message.text(), std::clamp(event.done, 0.0, 1.0));
  }
}

Report remote_report(const std::filesystem::path& folder) {
  const RemoteRun run = read_remote_run(folder);
  const auto metrics = latest_metrics(folder);
  const std::int64_t steps = metrics ? metrics->step : 0,
                     total = has_entry(folder, kStatusFile) ? observe_run(folder).total_steps : 0;
  const bool is_stale = run.goes_on() && !run.unreachable.empty();
  const std::string state(is_stale ? "unreachable" : name_of(run.state)),
      error = is_stale ? run.unreachable.text() : run.error, name = shell_word(folder.string());
  const auto or_null = [](const std::string& text) { return text.empty() ? OrderedJson() : OrderedJson(text); };
  Report report{{{"state", state},
                 {"steps", steps},
                 {"total_steps", total},
                 {"loss", metrics ? OrderedJson(metrics->loss) : nullptr},
                 {"checkpoint_step", run.checkpoint_step ? OrderedJson(*run.checkpoint_step) : nullptr},
                 {"resumable", run.resumable},
                 {"error", or_null(error)},
                 {"target", run.target},
                 {"folder", run.folder()},
                 {"job", or_null(run.number)},
                 {"reason", or_null(run.reason)}},
                fmt::format("{}: {} ({})", folder.string(), state, job_text(run))};
  if (total > 0) report.text += fmt::format(", step {} of {}", steps, total);
  if (metrics) report.text += fmt::format(", loss {:.4f}", metrics->loss);
  if (run.checkpoint_step) report.text += fmt::format(", checkpoint of step {}", *run.checkpoint_step);
  report.text += error.empty() ? "\n" : "\n" + error + "\n";
  if (is_stale)
    report.text +=
        fmt::format("It was {} when last seen, and does not depend on this connection.\n", name_of(run.state));
  if (run.resumable && run.state != RemoteState::finished)
    report.text += fmt::format("To resume: stagecraft train --resume {}\n", name);
  return report;
}

Server server_of(const Arguments& arguments) {
  return {find_target(read_remote_run(arguments.training.run).target),
          arguments.remote.never_prompts ? Prompts::never : Prompts::allowed};
}

}  // namespace

RemoteRun follow_job(Mirror& mirror, Console* relay, bool cancels) {
  for (const int signal : {SIGINT, SIGTERM}) {
    if (cancels)
      std::signal(signal, [](int number) {
        interrupted = true;
        std::signal(number, SIG_DFL);
      });
  }
  std::streamoff relayed = 0;
  std::string said;
  const auto say = [&](const std::string& line) {
    if (std::exchange(said, line) != line && relay != nullptr) relay->note(line);
  };
  for (double pause = kLookSeconds;; rest(pause)) {
    try {
      const RemoteRun run = mirror.update();
      if (interrupted.exchange(false) && run.goes_on()) mirror.steer(RunRequest::stop);
      if (run.goes_on())
        say(fmt::format("{}: {}", run.state == RemoteState::queued ? "Queued" : "Running", job_text(run)));
      if (relay != nullptr) relay_output(mirror.folder() / kJobOutput, relayed, *relay);
      if (!run.goes_on()) return run;
      pause = kLookSeconds;
    } catch (const Unreachable& error) {
      if (error.needs_user || (interrupted && pause > kLookSeconds)) throw;
      say(fmt::format("{} The job goes on; trying again.", error.what()));
      pause = std::min(2 * pause, kLongestRetrySeconds);
    }
  }
}

int report_remote_run(Mirror& mirror, Console& console) {
  try {
    mirror.update();
  } catch (const Unreachable&) {  // NOLINT(bugprone-empty-catch): the report says so
  }
  console.result(remote_report(mirror.folder()));
  return 0;
}

int control_remote_run(const Arguments& arguments, std::optional<RunRequest> request, Console& console) {
  Server server = server_of(arguments);
  Mirror mirror(arguments.training.run, server);
  if (request) mirror.steer(*request);
  if (arguments.remote.follows) follow_job(mirror, arguments.log_json ? nullptr : &console);
  const auto has_obeyed = [&](const RemoteRun& run) {
    return !run.goes_on() ||
           (request != RunRequest::stop && (run.state == RemoteState::paused) == (request == RunRequest::pause));
  };
  while (arguments.training.wait && !has_obeyed(mirror.update())) rest(kLookSeconds / 2);
  return report_remote_run(mirror, console);
}

int fetch_remote_run(const Arguments& arguments, Console& console) {
  const std::string& folder = arguments.training.run;
  if (!is_remote_run(folder))
    reject("{}: is not the folder of a run on a target. Give the one that `train --on` wrote.", folder);
  Server server = server_of(arguments);
  const std::vector<std::string> names = Mirror(folder, server).fetch_results(console.activities());
  console.result({{"fetched", names}}, fmt::format("{} now has {}\n", folder, fmt::join(names, ", ")));
  return 0;
}

}  // namespace stagecraft::cli
