#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace stagecraft {

enum class ImageExtension {
  none,
  usual,
  newer,    ///< runs that began in version 2 of the plan's format do not list it
  foreign,  ///< of a format that cannot be read
  raw,      ///< a camera's, which may begin as a TIFF of its preview
};

/// In lower case and with its dot; empty if there is none.
std::string extension_of(const std::string& name);
ImageExtension image_extension_of(const std::string& name);

/// A folder's content without hidden files and the folders of tools and systems, and without the runs that a user keeps
/// beside the data. Names are sorted by their bytes, so that the order depends on neither the file system nor the
/// locale.
struct FolderContents {
  std::vector<std::string> folders;
  std::vector<std::string> images;
  std::vector<std::string> others;
};

/// Throws InputError if the folder cannot be listed.
FolderContents contents_of(const std::filesystem::path& folder);

[[noreturn]] void reject_listing(const std::filesystem::path& folder, const std::filesystem::filesystem_error& error);

}  // namespace stagecraft
