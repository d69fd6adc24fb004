#include "core/data/sources/folder_contents.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <system_error>
#include <utility>

#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/base/run_layout.h"
#include "core/base/text.h"

namespace stagecraft {
namespace {

namespace fs = std::filesystem;

constexpr std::array<std::string_view, 11> kUsualImages{".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp",
                                                        ".pgm", ".ppm",  ".tif", ".tiff", ".webp"};
constexpr std::array<std::string_view, 6> kNewerImages{".gif", ".dib", ".pnm", ".apng", ".jif", ".pjpeg"};
constexpr std::array<std::string_view, 18> kForeignImages{".avif", ".heic", ".heif", ".hif", ".jxl", ".jp2",
                                                          ".j2k",  ".jpx",  ".pbm",  ".tga", ".pcx", ".ico",
                                                          ".psd",  ".svg",  ".exr",  ".hdr", ".qoi", ".dcm"};
constexpr std::array<std::string_view, 8> kRawImages{".dng", ".cr2", ".cr3", ".nef", ".arw", ".orf", ".raf", ".rw2"};
constexpr std::array<std::string_view, 8> kSystemFolders{"__MACOSX",   "@eaDir",       "__pycache__",
                                                         "lost+found", "$RECYCLE.BIN", "System Volume Information",
                                                         "#recycle",   "#snapshot"};

}  // namespace

std::string extension_of(const std::string& name) {
  return lower_case(name.substr(std::min(name.rfind('.'), name.size())));
}

ImageExtension image_extension_of(const std::string& name) {
  const std::string extension = extension_of(name);
  if (contains(kRawImages, extension)) return ImageExtension::raw;
  return contains(kUsualImages, extension)     ? ImageExtension::usual
         : contains(kNewerImages, extension)   ? ImageExtension::newer
         : contains(kForeignImages, extension) ? ImageExtension::foreign
                                               : ImageExtension::none;
}

FolderContents contents_of(const fs::path& folder) try {
  FolderContents contents;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    std::string name = entry.path().filename().string();
    if (name.starts_with('.') || contains(kSystemFolders, name)) continue;
    std::error_code broken_link;
    const bool image = image_extension_of(name) != ImageExtension::none;
    (entry.is_directory(broken_link) ? contents.folders
     : image                         ? contents.images
                                     : contents.others)
        .push_back(std::move(name));
  }
  std::erase_if(contents.folders, [&](const std::string& name) { return holds_only_runs(folder / name); });
  for (auto* names : {&contents.folders, &contents.images, &contents.others}) std::ranges::sort(*names);
  return contents;
} catch (const fs::filesystem_error& error) {
  reject_listing(folder, error);
}

void reject_listing(const fs::path& folder, const fs::filesystem_error& error) {
  reject("{}: cannot be listed: {}. Check its permissions.", (error.path1().empty() ? folder : error.path1()).string(),
         error.code().message());
}

}  // namespace stagecraft
