#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "core/plan/plan.h"

namespace stagecraft {

/// `path` is where the text is, or will be. In the file, paths are relative to its folder; in the settings they can be
/// opened as they are.
Settings parse_plan(std::string_view text, const std::filesystem::path& path);
std::string format_plan(const Settings& plan, const std::filesystem::path& path);

Settings read_plan(const std::filesystem::path& path);
void write_plan(const std::filesystem::path& path, const Settings& plan);

}  // namespace stagecraft
