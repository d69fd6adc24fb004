#include "core/data/images/split_folders.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <string_view>

#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/base/text.h"
#include "core/data/sources/folder_contents.h"

namespace stagecraft {
namespace {

namespace fs = std::filesystem;
using FolderNames = std::vector<std::string>;

enum class SplitRole { none, train, test, part };

struct SplitWord {
  std::string_view word;
  SplitRole role;
};

/// Of several folders for one role, the one whose word comes first here is taken.
constexpr std::array<SplitWord, 24> kSplitWords{{
    {"train", SplitRole::train},     {"training", SplitRole::train}, {"test", SplitRole::test},
    {"testing", SplitRole::test},    {"val", SplitRole::test},       {"valid", SplitRole::test},
    {"validation", SplitRole::test}, {"trn", SplitRole::train},      {"trainval", SplitRole::train},
    {"训练", SplitRole::train},      {"tests", SplitRole::test},     {"tst", SplitRole::test},
    {"测试", SplitRole::test},       {"validate", SplitRole::test},  {"validating", SplitRole::test},
    {"验证", SplitRole::test},       {"dev", SplitRole::test},       {"eval", SplitRole::test},
    {"evaluation", SplitRole::test}, {"holdout", SplitRole::test},   {"heldout", SplitRole::test},
    {"fold", SplitRole::part},       {"split", SplitRole::part},     {"shard", SplitRole::part},
}};
constexpr int kPlainWords = 7;
/// These may follow such a word, joined to it or not.
constexpr std::array<std::string_view, 14> kFillerWords{"",    "set",  "sets",   "data",  "dataset", "image", "images",
                                                        "img", "imgs", "folder", "split", "samples", "集",    "数据"};

/// In lower case, without digits: "seg_Train2017" and "SegTrain" are "seg" and "train".
FolderNames words_in(const std::string& name) {
  FolderNames words(1);
  unsigned char before = 0;
  for (const unsigned char c : name) {
    const bool letter = std::isalpha(c) != 0 || c >= 0x80;
    if (!letter || (std::isupper(c) != 0 && std::islower(before) != 0)) words.emplace_back();
    if (letter) words.back() += static_cast<char>(std::tolower(c));
    before = c;
  }
  return words;
}

/// What a folder's name says.
struct SplitName {
  explicit SplitName(const std::string& folder) : name(folder) {
    for (const std::string& word : words_in(folder)) {
      const auto* known = std::ranges::find_if(kSplitWords, [&](const SplitWord& it) {
        return word.starts_with(it.word) && contains(kFillerWords, word.substr(it.word.size()));
      });
      if (known != kSplitWords.end() && (role == SplitRole::none || role == SplitRole::part)) {
        role = known->role;
        rank = static_cast<int>(known - kSplitWords.begin());
        plain = rank < kPlainWords && lower_case(folder) == known->word;
      } else if (!contains(kFillerWords, word)) {
        stem += word;
      }
    }
  }

  std::string name;
  SplitRole role = SplitRole::none;
  int rank = 0;
  bool plain = false;  ///< the name is one of the usual words, and no more
  std::string stem;    ///< the other words: "seg" of seg_train, "bullet" of bullet_train
};

std::vector<SplitName> named_for(SplitRole role, const FolderNames& folders, bool plain_names = false) {
  std::vector<SplitName> found;
  for (const std::string& folder : folders) {
    if (const SplitName name(folder); name.role == role && (name.plain || !plain_names)) found.push_back(name);
  }
  std::ranges::stable_sort(found, {}, [](const SplitName& it) { return std::pair(!it.plain, it.rank); });
  return found;
}

class SplitFinder {
 public:
  SplitFinder(const fs::path& root, const FolderNames& folders, bool plain_names)
      : root_(root),
        folders_(folders),
        plain_names_(plain_names),
        trains_(named_for(SplitRole::train, folders, plain_names)),
        tests_(named_for(SplitRole::test, folders, plain_names)) {}

  std::optional<SplitFolders> find() const {
    std::vector<SplitName> trains = trains_;
    std::erase_if(trains, [&](const SplitName& it) { return !is_training_split(it); });
    if (trains.empty()) {
      if (!plain_names_) reject_unnamed_splits();
      return std::nullopt;
    }
    const SplitName& train = trains[0];
    if (!train.plain && trains.size() > 1) {
      refuse("two-training-folders",
             "{}: both '{}' and '{}' seem to hold training data. Rename the one to train on to 'train'.",
             root_.string(), train.name, trains[1].name);
    }
    SplitFolders splits{train.name};
    for (const SplitName& test : tests_) {
      if (test.plain || shared_folders(train.name, test.name) > 0) splits.tests.push_back(test.name);
    }
    return splits;
  }

 private:
  FolderContents inside(const std::string& name) const { return contents_of(split_folder(root_, name)); }

  std::int64_t shared_folders(const std::string& one, const std::string& other) const {
    const FolderNames names = inside(one).folders;
    return std::ranges::count_if(inside(other).folders,
                                 [&](const std::string& it) { return std::ranges::binary_search(names, it); });
  }

  /// A class may be called "train" too, as in CIFAR-100, or "bullet_train".
  bool is_training_split(const SplitName& train) const {
    const FolderContents contents = contents_of(root_ / train.name);
    const bool paired = std::ranges::any_of(tests_, [&](const SplitName& it) { return it.stem == train.stem; });
    const auto is_split = [&](const std::string& it) {
      const SplitName name(it);
      return plain_names_ ? name.plain : name.role != SplitRole::none && name.stem == train.stem;
    };
    if ((paired || train.plain) && std::ranges::all_of(folders_, is_split)) return true;
    if (contents.folders.empty()) return false;
    if (paired || plain_names_) return true;
    if (contents.images.size() >= contents.folders.size() && (!train.plain || folders_.size() > 2)) return false;
    const auto alike = [&](const std::string& it) { return shared_folders(train.name, it) > 1; };
    const auto alike_classes = std::ranges::count_if(
        folders_, [&](const std::string& it) { return SplitName(it).role == SplitRole::none && alike(it); });
    if (train.plain) return alike_classes < 2;
    const bool has_classes = train.stem.empty() && inside(train.name).folders.size() > 1;
    return alike_classes == 0 && (has_classes || std::ranges::any_of(tests_, alike, &SplitName::name));
  }

  void reject_unnamed_splits() const {
    for (const std::string& folder : folders_) {
      const SplitName name(folder);
      if (name.role == SplitRole::none || (!name.stem.empty() && folders_.size() > 2)) continue;
      for (const std::string& other : folders_) {
        const bool alike_in_name = name.stem.empty() || SplitName(other).stem == name.stem;
        if (other == folder || !alike_in_name || shared_folders(folder, other) < 2) continue;
        refuse(
            "splits-or-classes",
            "{}: '{}' and '{}' hold folders of the same names, so they may be splits, not classes. Give the one to "
            "train on as @data, or call them 'train' and 'test'. If they are classes, move them into a folder 'train'.",
            root_.string(), other, folder);
      }
    }
  }

  const fs::path& root_;
  const FolderNames& folders_;
  bool plain_names_;
  std::vector<SplitName> trains_, tests_;
};

}  // namespace

bool is_training_folder(const std::string& name) {
  const SplitName split(name);
  return split.plain && split.role == SplitRole::train;
}

fs::path split_folder(const fs::path& root, const std::string& name) {
  const fs::path inner = root / name / name;
  std::error_code error;
  const bool doubled = fs::is_directory(inner, error) && contents_of(root / name).folders == std::vector{name} &&
                       !contents_of(inner).folders.empty();
  return doubled ? inner : root / name;
}

std::optional<SplitFolders> find_split_folders(const fs::path& root, const FolderNames& folders, bool plain_names) {
  return SplitFinder(root, folders, plain_names).find();
}

std::vector<SplitFolders> find_splits_within(const fs::path& root, const FolderNames& classes) {
  std::vector<SplitFolders> all;
  std::string divided, whole;
  for (const std::string& name : classes) {
    const FolderNames inner = contents_of(root / name).folders;
    SplitFolders& splits = all.emplace_back();
    for (const SplitName& it : named_for(SplitRole::train, inner)) {
      if (it.stem.empty() && splits.train.empty()) splits.train = it.name;
    }
    for (const SplitName& it : named_for(SplitRole::test, inner)) {
      if (it.stem.empty()) splits.tests.push_back(it.name);
    }
    if (splits.train.empty()) whole = name;
    if (splits.train.empty() || splits.tests.empty()) continue;
    divided = name;
    const FolderContents train = contents_of(root / name / splits.train);
    if (train.images.empty() && train.folders.size() > 1) {
      refuse("nested-data-set",
             "{}: '{}' is a data set of its own, with '{}' and '{}', and no class. Give {} as @data.", root.string(),
             name, splits.train, splits.tests[0], (root / name).string());
    }
  }
  if (divided.empty()) return {};
  if (!whole.empty()) {
    refuse("class-partly-split",
           "{}: the class '{}' is divided into training and test folders, but '{}' is not. Divide all classes or none.",
           root.string(), divided, whole);
  }
  return all;
}

bool are_divided_alike(const fs::path& root, const FolderNames& folders) {
  if (folders.size() < 2) return false;
  const FolderContents first = contents_of(root / folders[0]), second = contents_of(root / folders[1]);
  return first.images.empty() && second.images.empty() && first.folders.size() > 1 && first.folders == second.folders;
}

}  // namespace stagecraft
