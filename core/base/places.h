#pragma once

#include <filesystem>
#include <optional>

namespace stagecraft {

/// Stagecraft's part of an XDG base folder: `variable`, or `below_home` if that is unset or relative. Nothing without a
/// HOME either.
std::optional<std::filesystem::path> user_folder(const char* variable, const char* below_home);

/// The file of the program that is running.
std::filesystem::path own_program();

/// A file that a package brings along, by its path from the folder above the program's. A checkout's build has none.
std::optional<std::filesystem::path> bundled_file(const char* path);

}  // namespace stagecraft
