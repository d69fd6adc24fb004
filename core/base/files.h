#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string>
#include <string_view>

namespace stagecraft {

inline constexpr std::uintmax_t kMaxTextFileBytes = std::uintmax_t{256} << 20;

/// False too for a path that cannot be examined.
bool is_file(const std::filesystem::path& path);

/// Infinite if there is no such file or folder.
double seconds_since_change(const std::filesystem::path& path);

/// Throws InputError if the file is missing, unreadable or larger than kMaxTextFileBytes.
std::string read_file(const std::filesystem::path& path);

/// The file that a symbolic link leads to, whether or not that exists. Any other path stays as it is.
std::filesystem::path through_links(std::filesystem::path path);

/// Replaces the file in one step, so a reader or a crash never sees half of it. A symbolic link to it and its
/// permissions stay. Throws InputError if it cannot.
void write_file(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write);
void write_file(const std::filesystem::path& path, std::string_view content);

/// $XDG_CACHE_HOME/stagecraft; it may not exist yet.
std::filesystem::path cache_folder();

}  // namespace stagecraft
