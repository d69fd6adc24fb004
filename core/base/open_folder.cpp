#include "core/base/open_folder.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "core/base/error.h"

namespace stagecraft {

namespace fs = std::filesystem;

OpenFolder::OpenFolder(fs::path name)
    : name_(std::move(name)), descriptor_(open(name_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  if (descriptor_ < 0)
    reject("{}: cannot be opened: {}. Check the path.", name_.string(), std::generic_category().message(errno));
  path_ = fmt::format("/proc/self/fd/{}", descriptor_);
}

OpenFolder::~OpenFolder() { close(descriptor_); }

fs::path OpenFolder::name() const {
  std::error_code error;
  if (fs::equivalent(name_, path_, error)) return name_;
  const fs::path now = fs::read_symlink(path_, error);
  return fs::equivalent(now, path_, error) ? now : name_;
}

std::string OpenFolder::named_in(std::string message) const {
  if (const auto at = message.find(path_.native()); at != std::string::npos)
    message.replace(at, path_.native().size(), name().native());
  return message;
}

}  // namespace stagecraft
