#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace stagecraft {

/// Folders that hold a split each.
struct SplitFolders {
  std::string train;
  std::vector<std::string> tests;  ///< in the order in which they are tried
};

/// `train` or `training`, in any case.
bool is_training_folder(const std::string& name);

/// Unpacking train.zip into a folder of its name gives train/train.
std::filesystem::path split_folder(const std::filesystem::path& root, const std::string& name);

/// The splits among these `folders` of `root`, by their names and what is in them; nothing if they are classes. Throws
/// InputError for folders that seem to be splits, if it is not plain which is which. With `plain_names`, no names count
/// but train, training, test, testing, val, valid and validation.
std::optional<SplitFolders> find_split_folders(const std::filesystem::path& root,
                                               const std::vector<std::string>& folders, bool plain_names);

/// The splits within each of the classes, as in cat/train and cat/test; empty if the classes are not so divided. Throws
/// InputError if only some are, or if they are whole data sets.
std::vector<SplitFolders> find_splits_within(const std::filesystem::path& root,
                                             const std::vector<std::string>& classes);

/// Whether the first two of the folders hold no images, but two or more folders of the same names. They may be classes,
/// as in cat/indoor and dog/indoor, or splits under unknown names.
bool are_divided_alike(const std::filesystem::path& root, const std::vector<std::string>& folders);

}  // namespace stagecraft
