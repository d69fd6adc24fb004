#pragma once

#include <filesystem>
#include <limits>
#include <string>
#include <vector>

namespace stagecraft {

std::string host_name();

struct CgroupLimits {
  double cores = std::numeric_limits<double>::infinity();
  double memory = std::numeric_limits<double>::infinity();
};

/// The tightest of this process's control groups and their parents, in version 1 or 2, with `root` in the place of /.
CgroupLimits cgroup_limits(const std::filesystem::path& root = "/");

/// Those that this process may run on, but no more than its quota pays for. The threads of a physical core come
/// together.
std::vector<int> usable_cores();
double usable_memory_bytes();

}  // namespace stagecraft
