#include "core/base/places.h"

#include <cstdlib>

namespace stagecraft {

namespace fs = std::filesystem;

std::optional<fs::path> user_folder(const char* variable, const char* below_home) {
  if (const char* base = std::getenv(variable); base != nullptr && *base == '/') return fs::path(base) / "stagecraft";
  const char* home = std::getenv("HOME");
  if (home == nullptr || *home == 0) return std::nullopt;
  return fs::path(home) / below_home / "stagecraft";
}

fs::path own_program() {
  std::error_code error;
  return fs::read_symlink("/proc/self/exe", error);
}

std::optional<fs::path> bundled_file(const char* path) {
  std::error_code error;
  const fs::path file = own_program().parent_path().parent_path() / path;
  return file.is_absolute() && fs::exists(file, error) ? std::optional(file) : std::nullopt;
}

}  // namespace stagecraft
