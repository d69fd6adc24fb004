#include "core/remote/job_script.h"

#include <fmt/ranges.h>
#include <algorithm>
#include "core/base/indices.h"
#include "core/base/places.h"
#include "core/base/words.h"

namespace stagecraft {
namespace {

/// sbatch reads these lines itself, and knows quotes and backslashes.
std::string sbatch_line(const std::string& option) {
  if (quoted_word(option) == option) return "#SBATCH " + option + "\n";
  std::string quoted;
  for (const char c : option) quoted += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  return "#SBATCH \"" + quoted + "\"\n";
}

std::string slurm_preamble(const std::vector<std::string>& given) {
  std::string lines = sbatch_line("--requeue") + sbatch_line("--open-mode=append");
  // One process drives all GPUs of its node.
  if (std::ranges::none_of(given, [](const std::string& option) { return option.starts_with("--ntasks"); }))
    lines += sbatch_line("--ntasks-per-node=1");
  for (const std::string& option : given) lines += sbatch_line(option);
  return lines + R"sh(
# Slurm before 23.02 does not say when the job ends, and srun of 22.05 does not inherit the cores of a task.
export SLURM_JOB_END_TIME=${SLURM_JOB_END_TIME:-$(SLURM_TIME_FORMAT=%s squeue -h -j "$SLURM_JOB_ID" -o %e)}
[[ -z $SLURM_CPUS_PER_TASK ]] || export SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK
)sh";
}

}  // namespace

std::string job_script(const Target& target, const std::vector<std::string>& words, const std::string& job_folder) {
  std::vector<std::string> command = target.launcher;
  if (command.empty() && target.slurm) command = {"srun", "--mpi=pmi2"};
  command.push_back(target.program);
  command.insert(command.end(), words.begin(), words.end());
  std::ranges::transform(command, command.begin(), quoted_word);
  const auto own = [&](const char* name) { return quoted_word(job_folder + "/" + name); };

  std::string script =
      fmt::format("{}\n{}", kJobScriptStart, target.slurm ? slurm_preamble(target.sbatch_options) : "");
  if (!job_folder.empty())
    script += fmt::format("rm -f {0}\nleave() {{ echo $? >{0}; }}\ntrap leave EXIT\n", own(kJobExit));
  for (const std::string& line : target.setup) script += line + "\n";
  script += "trap : TERM # so that the trainer can save before the job ends\n";
  return script + fmt::format("cd {} || exit\n{}{}\n", quoted_word(target.data), fmt::join(command, " "),
                              job_folder.empty() ? "" : " >" + own(kJobResult));
}

Target cluster_here(int gpus, int gpus_per_node) {
  const int width = gpus_per_node > 0 ? std::min(gpus, gpus_per_node) : gpus;
  Target target{.slurm = true, .program = own_program(), .data = std::filesystem::current_path()};
  target.sbatch_options = {fmt::format("--nodes={}", gpus > 0 ? divide_up(gpus, width) : 1), "--exclusive"};
  if (gpus > 0) target.sbatch_options.push_back(fmt::format("--gpus-per-node={}", width));
  return target;
}

}  // namespace stagecraft
