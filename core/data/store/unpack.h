#pragma once

#include <filesystem>
#include <string_view>

#include "core/io/stored_array.h"

namespace stagecraft {

// Samples are read in any order, which compressed and column-major files do not allow. So those are rewritten, once,
// into the cache folder, and again when the file changes. Failures are InputErrors.

/// Whether a file that starts so is a tar or zip archive, or compressed by gzip, bzip2, xz or zstd. Give 512 bytes.
bool is_packed(std::string_view head);

/// The folder that holds the archive's files and folders; a compressed file that is no archive gives one file.
/// Nothing is written outside that folder, and symbolic links are left out.
std::filesystem::path unpacked(const std::filesystem::path& archive);

/// The array itself, or else its copy in row-major order. It is part of `file`.
StoredArray in_row_major(const StoredArray& array, const std::filesystem::path& file);

}  // namespace stagecraft
