#pragma once

#include <cerrno>
#include <filesystem>
#include <memory>
#include <string>
#include <thread>

namespace stagecraft {

/// Whether this error of `flock` or `fcntl` means that the file system has no locks, as some Lustre and NFS mounts.
inline bool means_no_locks(int error) { return error == ENOLCK || error == ENOSYS || error == EOPNOTSUPP; }

/// Of the folder, or of the nearest one above it that exists.
bool lacks_locks(std::filesystem::path folder);

/// What stands in for a lock there: a file that names its holder, who keeps touching it. That of a process that has
/// died is free at once on its own host, and elsewhere after a minute.
class Lease {
 public:
  /// Null if another holds it. Throws InputError if the file cannot be written.
  static std::unique_ptr<Lease> take(const std::filesystem::path& file);
  static bool is_held(const std::filesystem::path& file);

  Lease(std::filesystem::path file, std::string holder);
  Lease(const Lease&) = delete;
  ~Lease();

  bool holds() const;

 private:
  std::filesystem::path file_;
  std::string holder_;
  std::jthread renewer_;
};

}  // namespace stagecraft
