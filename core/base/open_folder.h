#pragma once

#include <filesystem>
#include <string>

namespace stagecraft {

/// A folder that is held on to: it stays the same one when it is moved, and when another takes its name.
class OpenFolder {
 public:
  /// Throws InputError if it cannot be opened.
  explicit OpenFolder(std::filesystem::path name);
  OpenFolder(const OpenFolder&) = delete;
  OpenFolder& operator=(const OpenFolder&) = delete;
  ~OpenFolder();

  /// Leads into the folder, in this process, as long as this lives. It is not for users' eyes.
  const std::filesystem::path& path() const { return path_; }
  /// The name that it was opened by, or where it has been moved to.
  std::filesystem::path name() const;
  /// The message, with `name` in place of `path`.
  std::string named_in(std::string message) const;

 private:
  std::filesystem::path name_;
  int descriptor_;
  std::filesystem::path path_;
};

}  // namespace stagecraft
