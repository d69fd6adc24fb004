#pragma once

#include <filesystem>

namespace stagecraft {

enum class FileKind { exported_model, plan, profile, pipedream_profile, hub_config };

/// By content. Throws InputError for a file that is missing or of no such kind.
FileKind kind_of(const std::filesystem::path& path);

}  // namespace stagecraft
