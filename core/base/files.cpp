#include "core/base/files.h"

#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <system_error>

#include <sys/syscall.h>
#include <limits>
#include "core/base/error.h"
#include "core/base/places.h"
#include "core/base/units.h"

namespace stagecraft {

namespace fs = std::filesystem;

namespace {

std::string last_error() { return std::generic_category().message(errno); }

}  // namespace

bool is_file(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error);
}

double seconds_since_change(const fs::path& path) {
  std::error_code error;
  const auto changed = fs::last_write_time(path, error);
  return error ? std::numeric_limits<double>::infinity()
               : std::chrono::duration<double>(fs::file_time_type::clock::now() - changed).count();
}

std::string read_file(const fs::path& path) {
  std::error_code error;
  const auto size = fs::file_size(path, error);
  if (error) reject("{}: cannot be read: {}. Check the path.", path.string(), error.message());
  if (size > kMaxTextFileBytes) {
    reject("{}: has {}, over the limit of {} for this kind of file. Check the path.", path.string(),
           format_bytes(static_cast<double>(size)), format_bytes(kMaxTextFileBytes));
  }
  std::ifstream file(path, std::ios::binary);
  if (!file) reject("{}: cannot be read: {}. Check its permissions.", path.string(), last_error());
  return {std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>()};
}

fs::path through_links(fs::path path) {
  constexpr int kMostLinks = 40;  // as Linux
  std::error_code error;
  for (int links = 0; links < kMostLinks && fs::is_symlink(path, error); ++links)
    path = path.parent_path() / fs::read_symlink(path, error);
  return path;
}

void write_file(const fs::path& path, const std::function<void(std::ostream&)>& write) {
  const auto fail = [&](const std::string& cause) {
    reject("{}: cannot be written: {}. Choose another place.", path.string(), cause);
  };
  std::error_code error;
  const fs::path target = through_links(path);
  const auto old = fs::symlink_status(target, error);
  if (fs::exists(old) && !fs::is_regular_file(old)) fail("it is not a regular file");
  const fs::path draft = fmt::format("{}.{}.part", target.string(), syscall(SYS_gettid));
  try {
    std::ofstream file(draft, std::ios::binary);
    if (!file) fail(last_error());
    if (fs::exists(old)) fs::permissions(draft, old.permissions(), error);
    write(file);
    file.close();
    if (!file) fail(last_error());
    fs::rename(draft, target, error);
    if (error) fail(error.message());
  } catch (...) {
    fs::remove(draft, error);
    throw;
  }
}

void write_file(const fs::path& path, std::string_view content) {
  write_file(path, [&](std::ostream& file) { file << content; });
}

fs::path cache_folder() {
  const auto folder = user_folder("XDG_CACHE_HOME", ".cache");
  return folder ? *folder : fs::temp_directory_path() / fmt::format("stagecraft-{}", getuid());
}

}  // namespace stagecraft
