#include "core/base/resources.h"

#include <fmt/format.h>
#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <algorithm>
#include <cmath>
#include <fstream>
#include "core/base/hash.h"
#include "core/base/indices.h"

namespace stagecraft {
namespace {

/// Infinite for "max", for -1, and if there is no such file.
double limit_in(const std::filesystem::path& file) {
  double limit = 0;
  return (std::ifstream(file) >> limit) && limit > 0 ? limit : std::numeric_limits<double>::infinity();
}

void tighten(const std::filesystem::path& group, CgroupLimits& limits) {
  limits.memory = std::min({limits.memory, limit_in(group / "memory.max"), limit_in(group / "memory.limit_in_bytes")});
  double quota = limit_in(group / "cpu.cfs_quota_us"), period = limit_in(group / "cpu.cfs_period_us");
  std::ifstream(group / "cpu.max") >> quota >> period;
  if (quota > 0 && std::isfinite(quota)) limits.cores = std::min(limits.cores, quota / period);
}

}  // namespace

std::string host_name() {
  utsname names{};
  uname(&names);
  return names.nodename;
}

CgroupLimits cgroup_limits(const std::filesystem::path& root) {
  CgroupLimits limits;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string number, controllers, path;
       std::getline(groups, number, ':') && std::getline(groups, controllers, ':') && std::getline(groups, path);) {
    std::filesystem::path group = root / "sys/fs/cgroup" / controllers;
    tighten(group, limits);
    for (const auto& part : std::filesystem::path(path).relative_path()) tighten(group /= part, limits);
  }
  return limits;
}

std::vector<int> usable_cores() {
  cpu_set_t allowed{};
  sched_getaffinity(getpid(), sizeof(allowed), &allowed);
  std::vector<std::pair<int, int>> by_sibling;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (!CPU_ISSET(core, &allowed)) continue;
    int first_sibling = core;
    std::ifstream(fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", core)) >> first_sibling;
    by_sibling.emplace_back(first_sibling, core);
  }
  std::ranges::sort(by_sibling);
  const auto count = static_cast<std::size_t>(std::min<double>(count_of(by_sibling), std::ceil(cgroup_limits().cores)));
  // Lanes are pinned, so a host's containers should not all take its first cores. Each has its own host name.
  const std::size_t first = hash_text(host_name()) % (by_sibling.size() / count) * count;
  std::vector<int> cores;
  for (std::size_t index = first; index < first + count; ++index) cores.push_back(by_sibling[index].second);
  return cores;
}

double usable_memory_bytes() {
  return std::min(cgroup_limits().memory,
                  static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE)));
}

}  // namespace stagecraft
