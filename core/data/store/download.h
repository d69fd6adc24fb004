#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>

namespace stagecraft {

/// Bytes so far, and in all; the latter is 0 if the server does not say.
using DownloadProgress = std::function<void(std::int64_t done, std::int64_t total)>;

/// Makes `file` a copy of what `url` gives by HTTP or HTTPS. The file appears only whole, on disk, and with that MD5
/// sum. Returns false if it was so already. Throws InputError if it cannot be written, and std::runtime_error if the
/// transfer fails or gives something else.
bool download(const std::string& url, const std::string& md5, const std::filesystem::path& file,
              const DownloadProgress& progress);

}  // namespace stagecraft
