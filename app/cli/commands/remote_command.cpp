#include "app/cli/commands/remote_command.h"

#include <sstream>
#include "app/cli/commands/remote_control.h"
#include "app/cli/options/request.h"
#include "core/api/events.h"
#include "core/api/output_file.h"
#include "core/api/remote_inputs.h"
#include "core/base/files.h"
#include "core/base/indices.h"
#include "core/base/text.h"
#include "core/base/words.h"
#include "core/estimate/machine_file.h"
#include "core/plan/profile_file.h"
#include "core/planner/candidates.h"
#include "core/remote/job_script.h"
#include "core/remote/transfers.h"
#include "core/run/run_folder.h"

namespace stagecraft::cli {
namespace {

namespace fs = std::filesystem;

/// The command as typed, with `out` for its output and `rename` applied to each input. It has no option of the
/// target's.
std::vector<std::string> forwarded_words(
    const Arguments& arguments, const std::string& out,
    const std::function<std::string(const std::string& option, const std::string&)>& rename) {
  const std::string &command = arguments.command, &run = arguments.training.run;
  const bool resumes = arguments.gives("--resume");
  std::vector<std::string> words{command};
  for (const auto& [name, text] : arguments.typed) {
    if (!contains(Words{"on", "sbatch", "copy-data", "detach", "export", "out", "resume", "json", "log-json"}, name))
      words.push_back(fmt::format("--{}={}", name, rename(name, text)));
  }
  if (!out.empty()) words.push_back((resumes ? "--resume=" : "--out=") + out);
  if (arguments.json) words.emplace_back("--json");
  const std::string model = command != "train" && !run.empty() ? run
                            : arguments.gives("--MODEL")       ? arguments.model
                                                               : "";
  if (const std::string named = model.empty() ? "" : rename("MODEL", model); !named.empty())
    words.push_back(named.starts_with('-') ? "./" + named : named);
  return words;
}

/// A resumed run keeps those that it had. Of two values for an option, sbatch takes the last.
std::vector<std::string> own_sbatch_options(const Arguments& arguments) {
  const bool resumes = arguments.gives("--resume") && is_remote_run(arguments.training.run);
  std::vector<std::string> options =
      resumes ? read_remote_run(arguments.training.run).sbatch_options : std::vector<std::string>();
  std::ranges::copy(arguments.remote.sbatch_options, std::back_inserter(options));
  return options;
}

Target with_given_options(Target target, const Arguments& arguments) {
  std::ranges::copy(own_sbatch_options(arguments), std::back_inserter(target.sbatch_options));
  check_target(target);
  return target;
}

void check_script_file(const Arguments& arguments) {
  const std::string& file = arguments.exports.front();
  if (lower_case(fs::path(file).extension()) != ".sbatch")
    reject("--export {}: `train` writes only a job's script. End its name in .sbatch.", file);
  check_outputs({{file, OutputKind::job_script, "--export"}}, {arguments.model});
}

int write_script(const Arguments& arguments, const std::string& script, Console& console) {
  const std::string& file = arguments.exports.front();
  write_file(file, script);
  console.result({{"script", file}},
                 fmt::format("Check the #SBATCH lines, and submit it with: sbatch {}\n", shell_word(file)));
  return 0;
}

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
    const std::string folder = shell_word(mirror.folder().string()), target = read_remote_run(mirror.folder()).target;
    const bool has_begun = has_entry(mirror.folder(), kStatusFile);
    if (target != server_.name() && (resumes || read_remote_run(mirror.folder()).goes_on()))
      reject("{}: is a run on {}, not on {}.", folder, target, server_.name());
    RemoteRun run = target == server_.name() ? mirror.update() : read_remote_run(mirror.folder());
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
    if (server_.settled().slurm && server_.facts().at("has_slurm") != true)
      reject("{}: has no sbatch on its PATH.", server_.name());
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

int export_local_job(const Arguments& arguments, Console& console) {
  check_script_file(arguments);
  const PlanRequest options = resolve(arguments).file.options;
  const int node_devices = options.machine.empty() ? 0 : load_machine(options.machine).node_devices;
  Target here = cluster_here(options.backend == "cpu" ? 0 : device_count(options, 1), node_devices);
  here.name = "this machine";
  const auto words =
      forwarded_words(arguments, arguments.output, [](const std::string&, const std::string& text) { return text; });
  return write_script(arguments, job_script(with_given_options(here, arguments), words), console);
}

}  // namespace stagecraft::cli
