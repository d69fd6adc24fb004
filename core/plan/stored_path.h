#pragma once

#include <filesystem>
#include <string>

namespace stagecraft {

enum class PathKind { file, data, model };

/// A name such as "resnet20" or "shapes" stays as it is, also beside a run's folder of that name. A path is stored
/// relative to the plan's folder, so that a project can be moved or copied.
std::string stored_path(const std::string& source, const std::filesystem::path& folder, PathKind kind = PathKind::file);
std::string usable_path(const std::string& stored, const std::filesystem::path& folder, PathKind kind = PathKind::file);

inline bool leads_outside(const std::string& stored) { return stored == ".." || stored.starts_with("../"); }
/// Where such a path leads from the plan's folder. If nothing is there, the plan may have moved without the file, which
/// is then sought from the folder that the plan was `saved_in`.
std::string find_outside(const std::string& stored, const std::filesystem::path& folder,
                         const std::filesystem::path& saved_in);

}  // namespace stagecraft
