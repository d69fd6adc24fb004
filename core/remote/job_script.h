#pragma once

#include <string>
#include <vector>
#include "core/remote/target.h"

namespace stagecraft {

// The files in a job's own folder on the target.
inline constexpr const char* kJobOutput = "output.txt";  ///< standard error
inline constexpr const char* kJobResult = "result.txt";
inline constexpr const char* kJobExit = "exit";

inline constexpr std::string_view kJobScriptStart = "#!/bin/bash\n# Written by Stagecraft.";

/// A bash script that runs the target's program with these words, from its folder for data. Both paths are absolute.
/// With `job_folder`, it leaves its result and its exit status there.
std::string job_script(const Target& target, const std::vector<std::string>& words, const std::string& job_folder = "");

/// This machine as a cluster, from the current folder, with a task on each node that these GPUs fill. `gpus` may be 0.
Target cluster_here(int gpus, int gpus_per_node);

}  // namespace stagecraft
