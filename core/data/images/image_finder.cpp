#include "core/data/images/image_finder.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>
#include <span>

#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/base/text.h"
#include "core/data/codecs/decode.h"

namespace stagecraft {
namespace {

namespace fs = std::filesystem;

/// Beyond this share, leaving images out changes what is learnt.
constexpr double kMostForeignShare = 0.01;
constexpr std::size_t kFoldersInNote = 5;
/// Some data sets have one of these for each image, which would be slow to look into.
constexpr std::array<std::string_view, 8> kSidecars{".txt", ".xml", ".json", ".csv", ".yaml", ".npy", ".mat", ".pt"};

std::string without_extension(const std::string& name) { return name.substr(0, name.rfind('.')); }

bool holds_images(const fs::path& folder, int levels) try {
  const FolderContents contents = contents_of(folder);
  const auto below = [&](const std::string& name) { return holds_images(folder / name, levels - 1); };
  return !contents.images.empty() || (levels > 0 && std::ranges::any_of(contents.folders, below));
} catch (const InputError&) {
  return false;
}

}  // namespace

void ImageFinder::Tally::add(const std::string& path) {
  if (count++ == 0) first = path;
}

void ImageFinder::add_images(const std::string& folder, const FolderContents& contents,
                             std::vector<std::string>& paths) {
  std::set<std::string> stems;
  std::vector<std::string> foreign;
  for (const std::string& name : contents.images) {
    const ImageExtension kind = image_extension_of(name);
    if (kind == ImageExtension::foreign || kind == ImageExtension::raw) {
      foreign.push_back(name);
    } else if (kind == ImageExtension::usual || !as_version_2_) {
      paths.push_back((fs::path(folder) / name).string());
      stems.insert(without_extension(name));
    }
  }
  if (as_version_2_) return;
  for (const std::string& name : foreign) {
    if (stems.contains(without_extension(name))) continue;  // it has been converted
    const std::string path = (fs::path(folder) / name).string();
    const bool raw = image_extension_of(name) == ImageExtension::raw;
    if (!raw) paths.push_back(path);
    if (raw || !starts_as_image(path)) foreign_.add(path);
  }
  for (const std::string& name : contents.others) {
    const std::string path = (fs::path(folder) / name).string(), extension = extension_of(name);
    if (contains(kSidecars, extension) || !starts_as_image(path)) continue;
    // One such as 1.jpg.bak is seldom meant.
    extension.empty() ? paths.push_back(path) : misnamed_.add(path);
  }
}

std::vector<std::string> ImageFinder::images_of_class(const fs::path& folder) {
  // A link that leads back up would bring in the other classes, so the folders above count as seen.
  std::set<fs::path> seen;
  const fs::path parent = (fs::absolute(folder) / "..").lexically_normal();
  for (fs::path above = fs::canonical(parent); seen.insert(above).second;) above = above.parent_path();

  std::vector<std::string> paths;
  for (std::vector<fs::path> open{folder}; !open.empty();) {
    const fs::path next = std::move(open.back());
    open.pop_back();
    if (!seen.insert(fs::canonical(next)).second) continue;
    const FolderContents contents = contents_of(next);
    add_images(next, contents, paths);
    for (const std::string& name : contents.folders) open.push_back(next / name);
  }
  std::ranges::sort(paths);
  found_ += std::ssize(paths);
  return paths;
}

void ImageFinder::pass_over(const fs::path& folder, const std::vector<std::string>& used) {
  const FolderContents contents = contents_of(folder);
  for (const std::string& name : contents.images) loose_.add(folder / name);
  const std::set<std::string> known(used.begin(), used.end());
  for (const std::string& name : contents.folders) {
    if (!known.contains(name) && holds_images(folder / name, 2)) unused_folders_.push_back(folder / name);
  }
}

std::vector<Diagnostic> ImageFinder::notes() const {
  if (static_cast<double>(foreign_.count) > kMostForeignShare * static_cast<double>(found_)) {
    refuse("foreign-images",
           "{}: is in a format that Stagecraft does not read, like {} image(s) in all. Convert them to JPEG or PNG, or "
           "remove them.",
           foreign_.first, foreign_.count);
  }
  std::vector<Diagnostic> notes;
  const auto note = [&](const Tally& tally, const Diagnostic& cause) {
    if (tally.count == 0) return;
    notes.push_back(
        diagnose("images-left-out", "Left out: {} image(s) {}, such as {}.", tally.count, cause, tally.first));
  };
  note(foreign_, diagnose("foreign-format", "in a format that Stagecraft does not read"));
  note(misnamed_, diagnose("misnamed", "without an image's extension"));
  note(loose_, diagnose("loose", "outside the class folders"));
  if (const std::size_t shown = std::min(unused_folders_.size(), kFoldersInNote); shown > 0) {
    const std::size_t more = unused_folders_.size() - shown;
    notes.push_back(diagnose("folders-left-out",
                             "Left out: the images in {}{}, which are neither the training nor the test data.",
                             fmt::join(std::span(unused_folders_).first(shown), ", "),
                             more > 0 ? diagnose("and-more", " and {} more", more) : Diagnostic()));
  }
  return notes;
}

}  // namespace stagecraft
