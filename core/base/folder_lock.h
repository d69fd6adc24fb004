#pragma once

#include <sys/file.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>
#include "core/base/lease.h"

namespace stagecraft {

/// Makes the folder, and waits until no other process or thread holds it. A process that dies lets go.
/// Throws std::filesystem::filesystem_error.
class FolderLock {
 public:
  explicit FolderLock(const std::filesystem::path& folder) {
    std::filesystem::create_directories(folder);
    file_.reset(std::fopen((folder / ".lock").c_str(), "ae"));
    if (file_ && flock(fileno(file_.get()), LOCK_EX) == 0) return;
    if (!file_ || !means_no_locks(errno))
      throw std::filesystem::filesystem_error("lock", folder, {errno, std::generic_category()});
    for (lease_ = Lease::take(folder / ".lease"); !lease_; lease_ = Lease::take(folder / ".lease"))
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
  std::unique_ptr<Lease> lease_;
};

}  // namespace stagecraft
