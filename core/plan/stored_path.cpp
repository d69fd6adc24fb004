#include "core/plan/stored_path.h"

#include "core/base/files.h"
#include "core/base/hub_names.h"
#include "core/base/run_layout.h"

namespace stagecraft {
namespace {

namespace fs = std::filesystem;

bool wins_over_name(const fs::path& path, PathKind kind) {
  return kind == PathKind::data ? may_hold_data(path)
                                : is_file(path) || (kind == PathKind::model && has_entry(path, "config.json"));
}

}  // namespace

std::string stored_path(const std::string& source, const fs::path& folder, PathKind kind) {
  if (source.empty() || !wins_over_name(source, kind)) return source;
  const fs::path relative = fs::absolute(source).lexically_normal().lexically_relative(folder);
  return (leads_outside(relative) ? relative : "." / relative).string();
}

std::string usable_path(const std::string& stored, const fs::path& folder, PathKind kind) {
  if (kind == PathKind::model && is_hub_name(stored) && !may_hold_data(folder / stored)) return stored;
  const bool is_path = stored.find_first_of("/.") != std::string::npos || wins_over_name(folder / stored, kind);
  return !stored.empty() && is_path ? (folder / stored).lexically_normal().string() : stored;
}

std::string find_outside(const std::string& stored, const fs::path& folder, const fs::path& saved_in) {
  std::error_code error;
  // A run is often reached through a link, such as `latest`.
  for (const fs::path& start : {folder, fs::weakly_canonical(folder, error), saved_in}) {
    const fs::path path = (start / stored).lexically_normal();
    if (!start.empty() && may_hold_data(path)) return path;
  }
  return (folder / stored).lexically_normal();
}

}  // namespace stagecraft
