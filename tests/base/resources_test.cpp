#include "core/base/resources.h"
#include <gtest/gtest.h>
#include "core/base/child_process.h"
#include "core/base/files.h"
#include "core/base/lease.h"
#include "tests/support/scratch.h"

namespace stagecraft::testing {
namespace {

struct Groups {
  const char* own;
  std::vector<std::pair<const char*, const char*>> files;
  double cores, memory;
};

TEST(Resources, TheTightestOfAGroupAndItsParentsHolds) {
  constexpr double kNone = std::numeric_limits<double>::infinity(), kGib = 1 << 30;
  const std::vector<Groups> cases{
      {"0::/job/step\n",
       {{"job/cpu.max", "50000 100000\n"}, {"job/step/cpu.max", "max 100000\n"}, {"job/memory.max", "max\n"}},
       0.5,
       kNone},
      {"0::/\n", {{"memory.max", "2147483648\n"}, {"cpu.max", "max 100000\n"}}, kNone, 2 * kGib},
      {"4:memory:/a\n1:cpu,cpuacct:/b\n0::/\n",
       {{"memory/memory.limit_in_bytes", "9223372036854771712\n"},
        {"memory/a/memory.limit_in_bytes", "8589934592\n"},
        {"cpu,cpuacct/cpu.cfs_quota_us", "-1\n"},
        {"cpu,cpuacct/b/cpu.cfs_quota_us", "100000\n"},
        {"cpu,cpuacct/b/cpu.cfs_period_us", "100000\n"}},
       1,
       8 * kGib}};
  for (const Groups& groups : cases) {
    SCOPED_TRACE(groups.own);
    const Scratch folder;
    const auto put = [&](const std::string& name, const char* text) {
      std::filesystem::create_directories((folder / name).parent_path());
      write_file(folder / name, text);
    };
    put("proc/self/cgroup", groups.own);
    for (const auto& [name, text] : groups.files) put(fmt::format("sys/fs/cgroup/{}", name), text);
    EXPECT_EQ(cgroup_limits(folder / "").cores, groups.cores);
    EXPECT_EQ(cgroup_limits(folder / "").memory, groups.memory);
    EXPECT_EQ(run_child({"bash", "-euc", R"(root=$0; source "$0/packaging/setup.sh"; job_count "$1")", SOURCE_FOLDER,
                         folder / ""})
                  .output,
              "1\n");
  }
}

TEST(Lease, HasOneHolderUntilItEndsOrFallsSilent) {
  const Scratch folder;
  const std::filesystem::path file = folder / "lease";
  auto first = Lease::take(file);
  ASSERT_TRUE(first && first->holds());
  EXPECT_EQ(Lease::take(file), nullptr);
  first.reset();
  EXPECT_FALSE(Lease::is_held(file));

  write_file(file, "another-host 1 1");
  EXPECT_EQ(Lease::take(file), nullptr);
  std::filesystem::last_write_time(file, std::filesystem::last_write_time(file) - std::chrono::minutes(2));
  EXPECT_NE(Lease::take(file), nullptr);
}

}  // namespace

}  // namespace stagecraft::testing
