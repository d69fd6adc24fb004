#include "app/cli/commands/remote_command.h"

#include <sstream>
#include "app/cli/commands/job_export.h"
#include "app/cli/commands/remote_control.h"
#include "app/cli/options/request.h"
#include "core/api/events.h"
#include "core/api/output_file.h"
#include "core/api/remote_inputs.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/base/words.h"
#include "core/plan/profile_file.h"
#include "core/remote/job_script.h"
#include "core/remote/transfers.h"
#include "core/run/run_folder.h"

namespace stagecraft::cli {
namespace {

namespace fs = std::filesystem;

class RemoteCommand {
 public:
  RemoteCommand(const Arguments& arguments, Console& console)
      : arguments_(arguments),
        console_(console),
        server_(with_given_options(find_target(target_name()), arguments), Prompts::allowed) {}

  int train() {
    const bool resumes = arguments_.gives("--resume");
    const fs::path folder = resumes ? arguments_.training.run : arguments_.output;
    if (resumes && !is_remote_run(folder))
      reject("--resume {0}: is a run of this machine. To train on from its weights on the target, give --weights {0}.",
             folder.string());
    if (!arguments_.exports.empty())
      return export_script(resumes ? read_remote_run(folder).folder()
                                   : (fs::path(server_.settled().runs) / folder).string());
    const bool existed = fs::exists(folder);
    if (!is_remote_run(folder)) check_run_folder(folder);
    Mirror mirror(folder, server_);
    RemoteRun run = is_remote_run(folder) ? ended_run(mirror, resumes) : RemoteRun();
    const std::string previous = run.job;
    RemoteRun next = new_job();
    next.sbatch_options = own_sbatch_options(arguments_);
    if (resumes) {
      next.runs = run.runs;
      next.name = run.name;
      next.stamps = run.stamps;
      next.fetched_step = run.fetched_step;
      next.attempts_before = observe_run(folder).attempt;
    } else {
      next.name =
          fmt::format("{}-{}", fs::weakly_canonical(fs::absolute(folder / "x")).parent_path().filename().string(),
                      next.job.substr(0, 6));
    }
    try {
      submit(mirror, next, next.folder(), previous);
    } catch (const Unreachable&) {
      if (is_remote_run(folder))
        console_.note(fmt::format("The job may have been submitted. To find out: stagecraft status {}",
                                  shell_word(folder.string())));
      throw;
    } catch (const InputError&) {
      if (std::error_code ignored; !existed) fs::remove(folder, ignored);
      throw;
    }
    if (arguments_.remote.detaches) return report_remote_run(mirror, console_);
    console_.note(fmt::format("Ctrl+C leaves it running. To end it: stagecraft stop {}", shell_word(folder.string())));
    const RemoteRun ended = follow_job(mirror, &console_);
    const int status = relay_result(mirror, ended);
    if (status == 0) console_.note(fmt::format("To get the weights: stagecraft fetch {}", shell_word(folder.string())));
    return status;
  }

  int run_to_the_end() {
    const bool is_profile = arguments_.command == "profile";
    if (is_profile) check_outputs({{arguments_.output, OutputKind::profile, "-o"}}, {arguments_.model});
    const RemoteRun job = new_job();
    const std::string out = is_profile ? job.job_folder() + "/" + kProfileFile : "";
    Mirror mirror(cache_folder() / "jobs" / job.job, server_);
    submit(mirror, job, out, "");
    const RemoteRun ended = follow_job(mirror, &console_, /*cancels=*/true);
    const int status = is_profile && ended.state == RemoteState::finished
                           ? fetch_profile(out, mirror.folder() / kProfileFile)
                           : relay_result(mirror, ended);
    fs::remove_all(mirror.folder());
    return status;
  }

 private:
  std::string target_name() const {
    const std::string &given = arguments_.remote.target, &run = arguments_.training.run;
    return given.empty() ? read_remote_run(run).target : given;
  }

  RemoteRun new_job() {
    return {.target = server_.name(),
            .runs = server_.settled().runs,
            .job = new_job_name(),
            .slurm = server_.settled().slurm};
  }

  /// A folder whose job never began to train may be used again.
  RemoteRun ended_run(Mirror& mirror, bool resumes) {
    const std::string folder = shell_word(mirror.folder().string());
    RemoteRun run = read_remote_run(mirror.folder());
    const bool has_begun = has_entry(mirror.folder(), kStatusFile);
    if (run.target == server_.name())
      run = mirror.update();
    else if (resumes || run.goes_on())
      reject("{}: is a run on {}, not on {}.", folder, run.target, server_.name());
    if (run.goes_on())
      reject("{0}: already has the job {1}, which is {2}. Follow it with `stagecraft status {0} --follow`.", folder,
             run.number, name_of(run.state));
    if (!resumes && (has_begun || has_entry(mirror.folder(), kStatusFile)))
      reject("--out {0}: holds a run. Choose a new folder, or give --resume {0}.", folder);
    if (resumes && !has_entry(mirror.folder(), kStatusFile))
      reject("--resume {}: the run never began. Repeat its first command.", folder);
    return run;
  }

  /// Copies the inputs. The target's own program then checks the words, so that no mistake waits in a queue.
  std::vector<std::string> checked_words(const std::string& out) {
    server_.check_scheduler();
    RemoteInputs inputs(server_,
                        {arguments_.remote.copies_data, arguments_.gives("--data"),
                         arguments_.gives("--resume") ? arguments_.training.run : ""},
                        console_.activities());
    auto words = forwarded_words(arguments_, out, [&](const std::string& option, const std::string& text) {
      return option == "MODEL" ? inputs.model(text) : inputs.value(option, text);
    });
    console_.end_progress();
    server_.ask("check", {{"words", words}});
    return words;
  }

  void submit(Mirror& mirror, const RemoteRun& job, const std::string& out, const std::string& previous) {
    std::vector<std::string> words = checked_words(out);
    words.emplace_back(kJsonLogOption);
    mirror.submit(job, job_script(server_.settled(), words, job.job_folder()), previous);
  }

  int export_script(const std::string& out) {
    check_script_file(arguments_);
    if (!server_.settled().slurm) reject("--export: {} is no Slurm cluster.", server_.name());
    const std::vector<std::string> words = checked_words(out);
    return write_script(arguments_, job_script(server_.settled(), words), console_);
  }

  int fetch_profile(const std::string& remote, const fs::path& draft) {
    download(server_, remote, draft);
    Profile profile = read_profile(draft);
    // Plans that are made from it should name the model here.
    if (fs::exists(arguments_.model)) profile.model = fs::absolute(resolve(arguments_).file.model);
    write_profile(arguments_.output, profile);
    console_.result({{"profile", arguments_.output}, {"nodes", profile.dag.nodes.size()}},
                    fmt::format("The profile of {} nodes is in {}\n", profile.dag.nodes.size(), arguments_.output));
    return 0;
  }

  int relay_result(const Mirror& mirror, const RemoteRun& job) {
    const fs::path file = mirror.folder() / kJobResult;
    std::string result = is_file(file) ? read_file(file) : "";
    if (arguments_.json) {
      // A launcher may print around it.
      std::istringstream lines(std::exchange(result, ""));
      for (std::string line; std::getline(lines, line);)
        result = line.starts_with('{') && Json::accept(line) ? line : result;
    }
    if (!result.empty()) console_.result(arguments_.json ? OrderedJson::parse(result) : OrderedJson(), result);
    if (job.state == RemoteState::finished || job.state == RemoteState::stopped) return 0;
    if (result.empty())
      print_error(job.error.empty() ? plain_text(fmt::format("The job was {}.", name_of(job.state)))
                                    : diagnose("on-target", "On {}: {}", job.target, job.error),
                  arguments_.log_json);
    return job.exit_status == 2 ? 2 : 1;
  }

  const Arguments& arguments_;
  Console& console_;
  Server server_;
};

}  // namespace

int run_on_target(const Arguments& arguments, Console& console) {
  RemoteCommand command(arguments, console);
  return arguments.command == "train" ? command.train() : command.run_to_the_end();
}

}  // namespace stagecraft::cli
