#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "core/io/json.h"
#include "core/plan/profile.h"

namespace stagecraft {

/// `source` names the text in errors.
Profile parse_profile(std::string_view text, const std::string& source);
std::string format_profile(const Profile& profile);
/// As a profile holds it.
OrderedJson kernel_json(const KernelChoice& kernel);

Profile read_profile(const std::filesystem::path& path);
void write_profile(const std::filesystem::path& path, const Profile& profile);

}  // namespace stagecraft
