#pragma once

#include <sys/file.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>

namespace stagecraft {

/// Makes the folder, and waits until no other process or thread holds it. A process that dies lets go.
/// Throws std::filesystem::filesystem_error.
class FolderLock {
 public:
  explicit FolderLock(const std::filesystem::path& folder) {
    std::filesystem::create_directories(folder);
    file_.reset(std::fopen((folder / ".lock").c_str(), "ae"));
    if (!file_ || flock(fileno(file_.get()), LOCK_EX) != 0) {
      throw std::filesystem::filesystem_error("lock", folder, {errno, std::generic_category()});
    }
  }

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
};

}  // namespace stagecraft
