#include "app/cli/commands/job_export.h"

#include "app/cli/options/request.h"
#include "core/api/output_file.h"
#include "core/base/files.h"
#include "core/base/indices.h"
#include "core/base/text.h"
#include "core/base/words.h"
#include "core/estimate/machine_file.h"
#include "core/planner/candidates.h"
#include "core/remote/job_script.h"
#include "core/remote/remote_run.h"

namespace stagecraft::cli {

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
  if (lower_case(std::filesystem::path(file).extension()) != ".sbatch")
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
