#pragma once

#include <string>
#include <vector>
#include "core/io/json.h"

namespace stagecraft {

/// Another machine to run on. Its paths start from the home folder there.
struct Target {
  std::string name;
  std::string host;  ///< as `ssh` takes it; empty for this machine, such as a cluster's login node
  std::vector<std::string> ssh_options;
  bool slurm = false;
  std::vector<std::string> sbatch_options;
  std::string program;  ///< empty for `stagecraft` on the PATH there, or for this very program without a host
  std::string data;     ///< where commands start, and so what relative paths of data start from
  std::string runs = "stagecraft-runs";
  std::vector<std::string> launcher;  ///< what goes before the program; under Slurm, srun if it is empty
  std::vector<std::string> setup;     ///< lines of shell at the start of each job, such as `module load cuda`

  bool operator==(const Target&) const = default;
};

/// Throws InputError.
void check_target(const Target& target);
OrderedJson target_json(const Target& target);

// The user's targets, in $XDG_CONFIG_HOME/stagecraft/targets.json. These throw InputError.
std::vector<Target> read_targets();
void write_targets(const std::vector<Target>& targets);
Target find_target(const std::string& name);
/// In the place of the one with its name, if there is one.
void save_target(const Target& target);

}  // namespace stagecraft
