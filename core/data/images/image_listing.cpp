#include "core/data/images/image_listing.h"

#include <algorithm>
#include <array>
#include <sstream>
#include <string_view>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/indices.h"
#include "core/base/text.h"
#include "core/data/images/image_finder.h"
#include "core/data/images/split_folders.h"
#include "core/data/sources/folder_contents.h"

namespace stagecraft {
namespace {

namespace fs = std::filesystem;

/// What competitions call the one folder of test images whose classes they keep to themselves.
constexpr std::array<std::string_view, 5> kUnlabelledFolders{"images", "test", "unknown", "unlabeled", "unlabelled"};
constexpr const char* kTinyImageNetLabels = "val_annotations.txt";
constexpr std::string_view kCaltechBackground = "BACKGROUND_Google";

int target_in(const std::vector<std::string>& classes, const std::string& name, const fs::path& source) {
  const auto known = std::ranges::lower_bound(classes, name);
  if (known == classes.end() || *known != name)
    refuse("test-class-unknown", "{}: has the class '{}', which the training data lacks. Rename or remove it.",
           source.string(), name);
  return static_cast<int>(known - classes.begin());
}

/// Each line has an image's name, its class, and a box.
std::vector<ImageFile> list_annotated(const fs::path& labels, const std::vector<std::string>& classes) {
  std::vector<ImageFile> files;
  std::istringstream lines(with_plain_line_breaks(without_byte_order_mark(read_file(labels))));
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string image, name;
    if (!(words >> image)) continue;
    if (!(words >> name)) reject("{}: has no class for '{:.80}'. Add it after the name.", labels.string(), image);
    files.push_back({labels.parent_path() / "images" / fs::path(image).filename(), target_in(classes, name, labels)});
  }
  return files;
}

class ImageLister {
 public:
  explicit ImageLister(bool as_version_2) : as_version_2_(as_version_2), finder_(as_version_2) {}

  ImageListing list(const fs::path& root) {
    const std::vector<std::string> folders = contents_of(root).folders;
    const auto splits = find_split_folders(root, folders, as_version_2_);
    splits ? list_splits(root, *splits) : list_classes(root, folders);
    std::ranges::copy(finder_.notes(), std::back_inserter(listing_.notes));
    return std::move(listing_);
  }

 private:
  void list_splits(const fs::path& root, const SplitFolders& splits) {
    const fs::path train = split_folder(root, splits.train);
    take_classes(train, contents_of(train).folders);
    for (int target = 0; target < count_of(listing_.classes); ++target)
      add_training(train / listing_.classes[target], target);
    std::vector<std::string> used{splits.train};
    for (const std::string& name : splits.tests) {
      list_test(split_folder(root, name));
      if (listing_.test.empty()) continue;
      used.push_back(name);
      break;
    }
    finder_.pass_over(root, used);
  }

  void list_classes(const fs::path& root, std::vector<std::string> folders) {
    listing_.caltech = std::erase(folders, kCaltechBackground) > 0 || fs::canonical(root).filename() == kCaltechFolder;
    take_classes(root, folders);
    const auto within = as_version_2_ ? std::vector<SplitFolders>() : find_splits_within(root, folders);
    for (int target = 0; target < count_of(folders); ++target) {
      const fs::path folder = root / folders[target];
      within.empty() ? add_training(folder, target) : add_divided_class(folder, within[target], target);
    }
    if (within.empty() && are_divided_alike(root, folders)) {
      listing_.notes.push_back(diagnose("taken-for-classes",
                                        "'{}' and '{}' are taken for classes, although they hold folders of the same "
                                        "names. If they are splits, rename them to 'train' and 'test'.",
                                        folders[0], folders[1]));
    }
  }

  void take_classes(const fs::path& folder, std::vector<std::string> classes) {
    if (classes.empty())
      refuse("no-class-folders",
             "{}: has no class folders. Put each class's images in a folder of its own, as in train/cat/1.jpg.",
             folder.string());
    listing_.classes = std::move(classes);
    finder_.pass_over(folder, listing_.classes);
  }

  void add(const fs::path& folder, int target, std::vector<ImageFile>& files) {
    for (std::string& path : finder_.images_of_class(folder)) files.push_back({std::move(path), target});
  }

  void add_training(const fs::path& folder, int target) {
    add(folder, target, listing_.train);
    if (listing_.train.empty() || listing_.train.back().target != target)
      refuse("class-without-images", "{}: has no images. Add some, or remove the folder if it is no class.",
             folder.string());
  }

  void add_divided_class(const fs::path& folder, const SplitFolders& splits, int target) {
    add_training(folder / splits.train, target);
    std::vector<std::string> used{splits.train};
    if (!splits.tests.empty()) add(folder / used.emplace_back(splits.tests[0]), target, listing_.test);
    finder_.pass_over(folder, used);
  }

  /// Adds nothing if its images have no classes.
  void list_test(const fs::path& folder) {
    const std::vector<std::string> names = contents_of(folder).folders, &classes = listing_.classes;
    if (names.size() == 1 && !contains(classes, names[0]) && contains(kUnlabelledFolders, lower_case(names[0]))) {
      const fs::path labels = folder / kTinyImageNetLabels;
      if (fs::exists(labels)) listing_.test = list_annotated(labels, classes);
      return;
    }
    for (const std::string& name : names) {
      for (std::string& path : finder_.images_of_class(folder / name))
        listing_.test.push_back({std::move(path), target_in(classes, name, folder)});
    }
    if (!listing_.test.empty()) finder_.pass_over(folder, names);
  }

  bool as_version_2_;
  ImageFinder finder_;
  ImageListing listing_;
};

}  // namespace

ImageListing list_images(const fs::path& root, bool as_version_2) try {
  return ImageLister(as_version_2).list(root);
} catch (const fs::filesystem_error& error) {
  reject_listing(root, error);
}

}  // namespace stagecraft
