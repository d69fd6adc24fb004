#include <gtest/gtest.h>

#include "core/data/fingerprint.h"
#include "core/data/summary.h"
#include "tests/data/data_folder.h"
#include "tests/support/texts.h"

namespace stagecraft::testing {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// Each set has a folder of its own.
class Layouts : public DataFolder {
 protected:
  /// An image in each of the folders.
  std::string make(const Names& folders) {
    const std::string set = std::to_string(sets_++);
    for (const std::string& folder : folders) add(fs::path(set) / folder / "1.png", plain_png(2, 2, {7}));
    return set;
  }
  /// The same, in each pair of an outer and an inner folder.
  std::string make(const Names& outer, const Names& inner) {
    Names folders;
    for (const std::string& one : outer) {
      for (const std::string& other : inner) folders.push_back(fs::path(one) / other);
    }
    return make(folders);
  }
  DataSpec spec(const std::string& set, const DataRequest& request = {.test_share = 0}) const {
    return open(set, request)->spec();
  }

  const Names pets_{"cat", "dog"};
  int sets_ = 0;
};

TEST_F(Layouts, SplitsAreKnownByManyNames) {
  for (const Names& splits : std::vector<Names>{{"training_set", "test_set"},
                                                {"TrainingData", "ValidationData"},
                                                {"seg_train/seg_train", "seg_test/seg_test"},
                                                {"trainset", "valset"},
                                                {"train2017", "val2017"},
                                                {"train", "Test Images"},
                                                {"pets-train", "dev"},
                                                {"训练集", "测试集"}}) {
    const DataSpec found = spec(make(splits, pets_));
    EXPECT_EQ(found.class_names, pets_) << splits[0];
    EXPECT_EQ(std::pair(found.train_samples, found.test_samples), std::pair(2L, 2L)) << splits[0];
    EXPECT_THAT(english(found.notes), ElementsAre());
  }
}

TEST_F(Layouts, SplitsMayLieWithinTheClasses) {
  const auto data = open(make({"cat/train", "cat/train/more", "cat/test", "dog/train", "dog/test"}));
  EXPECT_EQ(targets_of(all_of(*data, Split::train)), (Integers{0, 0, 1}));
  EXPECT_EQ(targets_of(all_of(*data, Split::test)), (Integers{0, 1}));
  EXPECT_THAT(opening(make({"cat/train", "cat/test", "dog"})), Rejects("'cat' is divided"));
  EXPECT_THAT(opening(make({"a/train", "a/val", "b/train", "b/val"}, pets_)), Rejects("'a' is a data set of its own"));
}

TEST_F(Layouts, WhatMayBeSplitsIsNotTakenForClasses) {
  for (const Names& splits :
       std::vector<Names>{{"images", "test"}, {"fold1", "fold2"}, {"val", "test"}, {"training_set", "rest"}})
    EXPECT_THAT(opening(make(splits, pets_)), Rejects("may be splits, not classes")) << splits[0];
  EXPECT_THAT(opening(make({"train_1", "train_2", "test"}, pets_)), Rejects("both 'train_1' and 'train_2'"));
  EXPECT_THAT(opening(make({"training_set", "test_set"})), Rejects("training_set: has no class folders"));
  EXPECT_THAT(english(spec(make({"a", "b"}, pets_)).notes),
              ElementsAre(HasSubstr("'a' and 'b' are taken for classes")));
}

TEST_F(Layouts, ClassesMayBeNamedLikeSplitsAndHaveFolders) {
  for (const Names& classes :
       std::vector<Names>{{"bullet_train", "test_tube"}, {"test_tube", "train"}, {"bus", "test", "train"}})
    EXPECT_EQ(spec(make(classes)).class_names, classes);
  const Names classes{"bullet_train", "cat", "test_tube"};
  EXPECT_EQ(spec(make(classes, {"front", "side"})).class_names, classes);
  EXPECT_EQ(spec(make({"bus", "car", "train", "train/old"})).class_counts, (Integers{1, 1, 2}));
}

TEST_F(Layouts, FoldersOfToolsAndSystemsAreNoClasses) {
  const std::string set = make({"pets/cat", "pets/dog", "pets/$RECYCLE.BIN"});
  for (const char* name : {"/__pycache__/a.pyc", "/pets/__pycache__/a.pyc", "/pets/lost+found/#12"})
    add(set + name, "");
  EXPECT_EQ(spec(set).class_names, pets_);
}

TEST_F(Layouts, EveryImageThatIsLeftOutIsNamed) {
  const std::string set = make({"train/cat", "train/dog", "train", "test/cat", "test", "val/cat", "unlabelled"});
  add(set + "/train/cat/1.png.bak", plain_png(2, 2, {7}));
  add(set + "/train/cat/nameless", plain_png(2, 2, {7}));
  add(set + "/train/cat/1.heic", "converted to 1.png");
  add(set + "/notes/read.me", "");
  EXPECT_EQ(spec(set).class_counts, (Integers{2, 1}));
  EXPECT_THAT(
      english(spec(set).notes),
      ElementsAre(HasSubstr("1 image without an image's extension"), HasSubstr("2 images outside the class folders"),
                  ::testing::ContainsRegex("images in [^ ]*/unlabelled, [^ ]*/val, which")));
  EXPECT_THAT(english(spec(make({"", "pets/cat", "pets/dog"})).notes), ElementsAre(HasSubstr("1 image outside")));
}

TEST_F(Layouts, MoreThanAFewImagesOfOtherFormatsAreRefused) {
  const std::string set = make(pets_);
  add(set + "/cat/really_png.avif", plain_png(2, 2, {7}));
  EXPECT_EQ(spec(set).train_samples, 3);
  add(set + "/cat/2.HEIC", "ftypheic");
  EXPECT_THAT(opening(set), Rejects("2.HEIC: is in a format that Stagecraft does not read"));
  for (int i = 0; i < 100; ++i) add(fmt::format("{}/dog/more{}.png", set, i), plain_png(2, 2, {7}));
  EXPECT_THAT(english(spec(set).notes), ElementsAre(HasSubstr("1 image in a format")));
  EXPECT_EQ(all_of(*open(set), Split::train).skipped.size(), 1U);
}

TEST_F(Layouts, OnlyCifarIsMirroredUnasked) {
  const auto mirrors = [&](const std::string& set, std::optional<bool> flip) {
    add(set + "/cat/1.png", encode_png(2, 1, PNG_FORMAT_GRAY, "\1\2"));
    DataRequest request = raw_pixels();
    request.inputs = {{"x", {DType::float32, {1, 1, 2}}}};
    request.flip = flip;
    const auto data = open(set, request);
    const Integers cat{std::ranges::find(data->spec().class_names, "cat") - data->spec().class_names.begin()};
    bool mirrored = false;
    for (std::uint64_t seed = 0; seed < 16; ++seed) mirrored |= pixels_of(data->load(Split::train, cat, seed))[0] == 2;
    EXPECT_EQ(data->spec().images->flip, mirrored);
    return mirrored;
  };
  const std::string pets = make(pets_), cifar = make({"airplane", "automobile", "bird", "cat", "deer", "dog", "frog",
                                                      "horse", "ship", "truck"});
  EXPECT_FALSE(mirrors(pets, {}));
  EXPECT_TRUE(mirrors(pets, true));
  EXPECT_TRUE(mirrors(cifar, {}));
  EXPECT_FALSE(mirrors(cifar, false));
  add("a.npz", zip({{"x.npy", npy("|u1", {1, 1, 2}, "\1\2")}, {"y.npy", npy("|u1", {1}, "\1")}}));
  EXPECT_FALSE(spec("a.npz").images->flip);
}

TEST_F(Layouts, TheFingerprintFollowsContentAndClasses) {
  const std::string first = make(pets_), second = make(pets_);
  const std::uint64_t wanted = spec(first).fingerprint();
  fs::rename(root_ / second / "cat/1.png", root_ / second / "cat/other.png");
  EXPECT_EQ(spec(second, {.image_size = 5, .test_share = 0.5}).fingerprint(), wanted);
  add(second + "/cat/other.png", plain_png(2, 2, {8}));
  EXPECT_NE(spec(second).fingerprint(), wanted);
  EXPECT_NE(spec(make({"cat", "dot"})).fingerprint(), wanted);

  // Of a set too large to read, the sizes of all files still count.
  const auto sampled = [&] { return fingerprint_of(list_images(root_ / first, false), 1); };
  const std::uint64_t before = sampled();
  add(first + "/dog/1.png", std::string(plain_png(2, 2, {7}).size(), 'x'));
  EXPECT_EQ(sampled(), before);
  add(first + "/dog/1.png", "shorter");
  EXPECT_NE(sampled(), before);
}

TEST_F(Layouts, TheSummaryHasTheClassesAndTheirCounts) {
  EXPECT_THAT(summarise_data(spec(make({"train/cat", "train/cat/more", "train/dog", "val/dog"})), true, true),
              ElementsAre("Data: 3 training and 1 test sample", "2 classes: cat (2), dog (1)",
                          "Images: 1x2x2, mean 0.449, std 0.226, cropped at random, not mirrored"));
  DataSpec many{.class_counts = Integers(1000, 5)};
  many.class_counts[7] = 1;
  many.class_counts[900] = 9;
  EXPECT_THAT(
      summarise_data(many, true, false),
      Contains("1000 classes: 0 (5), 1 (5), 2 (5), 3 (5), 4 (5), ...; the smallest is 7 (1), the largest 900 (9)"));
}

}  // namespace
}  // namespace stagecraft::testing
