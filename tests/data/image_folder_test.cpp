#include <gtest/gtest.h>

#include <random>
#include "core/base/hash.h"
#include "core/data/images/preprocess.h"
#include "core/data/loader.h"
#include "core/data/renumber.h"
#include "tests/data/data_folder.h"
#include "tests/support/texts.h"

namespace stagecraft::testing {
namespace {

namespace fs = std::filesystem;

class ImageFolder : public DataFolder {
 protected:
  void put(const fs::path& name, const std::string& content = plain_png(8, 8, {255, 0, 51})) const {
    add(name, content);
  }
  std::shared_ptr<const Dataset> open(const Shape& wanted = {}) const {
    if (wanted.empty()) return open_dataset(root_.path().string());
    return open_dataset(root_.path().string(), {.inputs = {Field{"x", {DType::float32, wanted}}}});
  }
  Shape shape(const Shape& wanted = {}) const { return open(wanted)->spec().inputs[0].type.shape; }
  Integers targets(Split split) const { return targets_of(all_of(*open(), split)); }
};

TEST_F(ImageFolder, NumbersClassesByNameInBothSplits) {
  for (const char* name : {"train/éclair/1.png", "train/dog/1.PNG", "train/cat/猫.JpEg", "train/cat/a/b/2.png",
                           "val/éclair/1.png", "val/dog/1.png", "test/unlabelled.png"}) {
    put(name);
  }
  EXPECT_EQ(open()->spec().classes, 3);
  EXPECT_EQ(targets(Split::train), (Integers{0, 0, 1, 2}));
  EXPECT_EQ(targets(Split::test), (Integers{1, 2}));
  put("test/cat/1.png");
  EXPECT_EQ(targets(Split::test), (Integers{0}));
}

TEST_F(ImageFolder, ClassFoldersAloneHaveNoTestDataEvenIfOneIsCalledTrain) {
  put("bus/1.png");
  put("train/1.png");
  EXPECT_EQ(targets(Split::train), (Integers{0, 1}));
  EXPECT_EQ(open()->spec().test_samples, 0);
}

TEST_F(ImageFolder, FindsSplitsUnderTheirUsualNamesAndWithinWrappers) {
  int set = 0;
  for (const auto& [train, test] : {std::pair("Train", "Test"),
                                    {"training", "validation"},
                                    {"TRAINING", "Testing"},
                                    {"pets/train", "pets/val"},
                                    {"archive/pets/train", "archive/pets/test"},
                                    {"train/train", "test/test"}}) {
    const fs::path folder = std::to_string(set++);
    for (const fs::path& name : {folder / train / "cat", folder / train / "dog", folder / test / "dog"})
      put(name / "1.png");
    const auto data = open_dataset(root_ / folder);
    EXPECT_EQ(data->spec().class_names, (std::vector<std::string>{"cat", "dog"})) << train;
    EXPECT_EQ(targets_of(all_of(*data, Split::test)), Integers{1}) << train;
  }
}

TEST_F(ImageFolder, ALoneFolderIsAWrapperUnlessItHoldsTheImages) {
  put("pets/1.png");
  EXPECT_THAT(english(open()->spec().notes), ::testing::Contains(::testing::HasSubstr("has one class, 'pets'")));
  put("pets/cat/1.png");
  put("pets/dog/1.png");
  EXPECT_EQ(open()->spec().class_names, (std::vector<std::string>{"cat", "dog"}));
}

TEST_F(ImageFolder, ReadsTinyImageNetsLayout) {
  for (const char* name : {"train/n01/images/a.JPEG", "train/n02/images/b.JPEG", "test/images/test_0.JPEG",
                           "val/images/val_0.JPEG", "val/images/val_1.JPEG"}) {
    put(name);
  }
  EXPECT_EQ(open()->spec().test_samples, 0);
  put("val/val_annotations.txt", "val_0.JPEG\tn02\t0\t32\t44\t62\r\nval_1.JPEG\tn01\t52\t55\t57\t59");
  EXPECT_EQ(targets(Split::test), (Integers{1, 0}));
  put("val/val_annotations.txt", "\xEF\xBB\xBFval_0.JPEG\tn02\t0\r\rval_1.JPEG\tn01\t52\r");
  EXPECT_EQ(targets(Split::test), (Integers{1, 0}));
  put("val/val_annotations.txt", "val_0.JPEG\tn02\nval_1.JPEG\n");
  EXPECT_THAT([&] { open(); }, Rejects("val_annotations.txt: has no class for 'val_1.JPEG'"));
  put("val/val_annotations.txt", "val_0.JPEG\tn03\n");
  EXPECT_THAT([&] { open(); }, Rejects("val_annotations.txt: has the class 'n03'"));
}

TEST_F(ImageFolder, RunsBesideTheClassesAreNone) {
  for (const char* name : {"a/1.png", "b/1.png", "runs/first/plan.json", "runs/first/metrics.jsonl"}) put(name);
  EXPECT_EQ(targets(Split::train), (Integers{0, 1}));
}

TEST_F(ImageFolder, RunsBesideAWrapperDoNotMakeItAClass) {
  for (const char* name : {"pets/a/1.png", "pets/b/1.png", "run/plan.json", "run/metrics.jsonl"}) put(name);
  EXPECT_EQ(targets(Split::train), (Integers{0, 1}));
}

TEST_F(ImageFolder, IsRenumberedByTheNamesOfARun) {
  put("dog/1.png");
  put("\xff/1.png");
  const auto known = [](const std::vector<std::string>& names) {
    return parse_class_names(format_class_names(names), "classes.json");
  };
  const auto data = renumbered(open(), known({"\xff", "cat", "dog"}), "pets");
  EXPECT_EQ(data->spec().classes, 3);
  EXPECT_EQ(targets_of(all_of(*data, Split::train)), (Integers{2, 0}));
  EXPECT_THAT([&] { renumbered(open(), known({"cat", "\xff"}), "pets"); }, Rejects("'dog', which the run was not"));
  EXPECT_THAT([&] { renumbered(open(), known({"dog", "\xfe", "\xff"}), "pets"); }, Rejects("more than once"));
}

TEST_F(ImageFolder, IgnoresHiddenAndStrayFiles) {
  put("a/1.png");
  for (const char* name : {".DS_Store", "a/._1.png", "a/Thumbs.db", "a/png", ".git/x.png", "__MACOSX/a/1.png"}) {
    put(name, "no image");
  }
  EXPECT_EQ(targets(Split::train), (Integers{0}));
}

TEST_F(ImageFolder, FollowsLinksButNotInCircles) {
  put("a/1.png");
  put("b/1.png");
  put(".store/1.png");
  fs::create_symlink("../.store", root_ / "b/more");
  fs::create_symlink("../.store/1.png", root_ / "b/2.png");
  fs::create_symlink(".store", root_ / "c");
  fs::create_symlink(".", root_ / "a/here");
  fs::create_symlink("..", root_ / "a/up");
  fs::create_symlink("itself", root_ / "a/itself");
  EXPECT_EQ(targets(Split::train), (Integers{0, 1, 1, 1, 2}));
}

TEST_F(ImageFolder, GivesNormalisedChannelsLastPixels) {
  put("a/1.png");
  const Batch batch = open({3, 2, 4})->load(Split::train, Integers{0, 0}, {});
  EXPECT_EQ(batch.inputs[0].type, (TensorType{DType::float32, {2, 3, 2, 4}}));
  EXPECT_TRUE(batch.inputs[0].channels_last);
  const std::vector<double> colour{(1 - 0.485) / 0.229, -0.456 / 0.224, (0.2 - 0.406) / 0.225};
  const auto pixels = values_of<float>(batch.inputs[0]);
  for (std::size_t i = 0; i < pixels.size(); ++i) EXPECT_NEAR(pixels[i], colour[i % 3], 1e-5);

  const Batch grey = open({1, 1, 1})->load(Split::train, Integers{0}, {});
  EXPECT_NEAR(values_of<float>(grey.inputs[0]).at(0), (82 / 255.0 - 0.449) / 0.226, 1e-5);
}

TEST_F(ImageFolder, TakesItsSizeFromTheModelOrElseTheData) {
  put("a/1.png", plain_png(300, 300, {9}));
  EXPECT_EQ(shape(), (Shape{1, 224, 224}));
  put("a/1.png", plain_png(28, 20, {9}));
  EXPECT_EQ(shape(), (Shape{1, 20, 28}));
  put("a/2.jpg", plain_jpeg(28, 20, {1, 2, 3}));
  EXPECT_EQ(shape(), (Shape{3, 20, 28}));
  EXPECT_EQ(shape({1, 64, 48}), (Shape{1, 64, 48}));
  EXPECT_EQ(shape({4, 64, 48}), (Shape{3, 20, 28}));
  EXPECT_EQ(shape({100}), (Shape{3, 20, 28}));
  EXPECT_THAT([&] { shape({3, 100'000, 100'000}); }, Rejects("over the limit"));
  put("a/3.png");
  EXPECT_EQ(shape(), (Shape{3, 224, 224}));
}

TEST_F(ImageFolder, AugmentsBySeedAndIndexAlone) {
  put("a/1.png", plain_png(64, 64, {200}));
  put("a/2.png", plain_png(64, 64, {200}));
  const auto data = open();
  const auto pixels = [&](const Integers& indices, std::optional<std::uint64_t> seed) {
    return values_of<float>(data->load(Split::train, indices, seed).inputs[0]);
  };
  auto joined = pixels({1}, 7);
  for (const float value : pixels({0}, 7)) joined.push_back(value);
  EXPECT_EQ(pixels({1, 0}, 7), joined);
  EXPECT_NE(pixels({0}, 7), pixels({1}, 7));
  EXPECT_NE(pixels({0}, 7), pixels({0}, 8));
  EXPECT_EQ(pixels({0}, {}), pixels({1}, {}));
}

TEST_F(ImageFolder, NamesWhatIsWrong) {
  const auto opening = [&] { open(); };
  EXPECT_THAT(opening, Rejects("has no class folders"));
  put("train/1.png");
  put("test/1.png");
  EXPECT_THAT(opening, Rejects("train: has no class folders"));
  put("train/cat/notes.txt");
  EXPECT_THAT(opening, Rejects("cat: has no images"));
  put("train/cat/1.png");
  put("test/bird/1.png");
  EXPECT_THAT(opening, Rejects("the class 'bird', which the training data lacks"));
  put("train/bird/1.png");
  EXPECT_NO_THROW(opening());
  put("train/bird/1.png", "");
  put("train/cat/1.png", "<html>");
  EXPECT_THAT(opening, Rejects("of 2 images tried, none can be read"));
}

TEST_F(ImageFolder, LeavesOutAndNamesWhatItCannotRead) {
  const std::string jpeg = plain_jpeg(8, 8, {1, 2, 3});
  put("a/1.jpg", "");
  put("a/2.png");
  put("b/1.jpg", jpeg.substr(0, jpeg.size() - 5));
  put("b/2.webp", "RIFF");
  fs::create_symlink("gone", root_ / "b/3.png");
  put("c/1.jpg", jpeg);
  const auto data = open();
  const Batch batch = all_of(*data, Split::train);
  EXPECT_EQ(batch.samples, 2);
  EXPECT_EQ(batch.inputs[0].type.shape, (Shape{2, 3, 8, 8}));
  EXPECT_EQ(batch.inputs[0].bytes, data->load(Split::train, Integers{1, 5}, {}).inputs[0].bytes);
  EXPECT_EQ(targets_of(batch), (Integers{0, 2}));
  ASSERT_EQ(batch.skipped.size(), 4U);
  EXPECT_THAT(batch.skipped[0].message, ::testing::HasSubstr("a/1.jpg: cannot be decoded: it is empty"));
  EXPECT_THAT(batch.skipped[3].message, ::testing::HasSubstr("b/3.png: cannot be read"));
}

TEST_F(ImageFolder, ATrainingStepWithNothingReadableBorrowsFromTheNext) {
  for (const char* name : {"train/a/1.png", "train/b/1.png", "train/c/1.png", "val/a/1.png"}) put(name, "");
  put("train/b/1.png");
  const auto data = open();
  Loader loader(data, {});
  for (const std::size_t skipped : {1, 0, 2}) {
    const Batch batch = loader.next();
    EXPECT_EQ(targets_of(batch), Integers{1});
    EXPECT_EQ(batch.skipped.size(), skipped);
  }
  EXPECT_EQ(Loader(data, {.split = Split::test}).next().samples, 0);
  put("train/b/1.png", "");
  EXPECT_THAT([&] { Loader(data, {}).next(); }, Rejects("No training image can be read"));
}

TEST_F(ImageFolder, GivesTheSameBatchesOnAnyThreadsAndFromAnyStep) {
  for (std::uint8_t i = 0; i < 90; ++i) put(fmt::format("{}/{}.png", i % 3, i), i % 7 == 0 ? "" : plain_png(8, 8, {i}));
  Loader whole(open(), {.batch = 50, .shuffle = true, .augment = true, .threads = 1});
  whole.next();
  Loader resumed(open(), {.batch = 50, .shuffle = true, .augment = true, .first_step = 1, .threads = 3});
  for (int step = 1; step < 4; ++step) {
    const Batch wanted = whole.next(), got = resumed.next();
    EXPECT_EQ(got.inputs[0].bytes, wanted.inputs[0].bytes);
    EXPECT_EQ(targets_of(got), targets_of(wanted));
    EXPECT_EQ(got.samples + got.skipped.size(), step % 2 == 0 ? 50U : 40U);
  }
}

TEST_F(ImageFolder, DecodingOnlyTheCropChangesNoPixel) {
  std::mt19937 random(0);
  for (int i = 0; i < 16; ++i) {
    const int width = 70 + 41 * i, height = 613 - 29 * i;
    Bytes values(static_cast<std::size_t>(width) * height * (i % 5 == 4 ? 1 : 3));
    std::ranges::generate(values, std::ref(random));
    const std::string file =
        encode_jpeg(width, height, values, i % 7 == 3, std::array{TJSAMP_420, TJSAMP_422, TJSAMP_444}[i % 3]);
    put(fmt::format("cropped/{}/{}.jpg", i % 2, i), file);
    put(fmt::format("whole/{}/{}.jpg", i % 2, i), file + "and more");
  }
  const auto pixels = [&](const char* folder, std::uint64_t seed) {
    const Batch batch = Loader(open_dataset(root_ / folder, {.image_size = 65}),
                               {.batch = 16, .augment = true, .seed = seed, .form = SampleForm::bytes})
                            .next();
    EXPECT_EQ(batch.samples, 16);
    return batch.inputs[0].bytes;
  };
  for (std::uint64_t seed = 0; seed < 6; ++seed) EXPECT_TRUE(pixels("cropped", seed) == pixels("whole", seed)) << seed;
}

TEST_F(ImageFolder, FollowsTheRecipe) {
  for (int i = 0; i < 8; ++i) put(fmt::format("{}/{}.png", i % 2, i), plain_png(8, 8, {51}));
  const auto data =
      open_dataset(root_.path(), {.mean = {0, 0.1, 0.2}, .deviation = {0.5}, .image_size = 1, .test_share = 0.25});
  EXPECT_EQ(targets_of(all_of(*data, Split::test)), (Integers{0, 1}));
  EXPECT_THAT(values_of<float>(data->load(Split::train, Integers{0}, {}).inputs[0]),
              ::testing::Pointwise(::testing::FloatNear(1e-6), std::vector<float>{0.4, 0.2, 0}));
  const DataRequest grey{.inputs = {Field{"x", {DType::float32, {1, 8, 8}}}}, .mean = {0, 0, 0}};
  EXPECT_THAT([&] { open_dataset(root_.path(), grey); }, Rejects("--mean has 3 values"));
}

TEST_F(ImageFolder, LargeImagesAreCroppedAlikeWhetherOrNotTheDecoderShrinksThem) {
  // Red grows to the right and green downwards, so a pixel tells where it came from.
  constexpr int kSide = 1021;
  Bytes ramp;
  for (int i = 0; i < kSide * kSide; ++i) {
    for (const int value : {i % kSide / 4, i / kSide / 4, 0}) ramp.push_back(value);
  }
  put("a/1.jpg", encode_jpeg(kSide, kSide, ramp));
  DataRequest request = raw_pixels();
  request.image_size = 65;
  request.flip = true;
  const auto data = open_dataset(root_.path(), request);
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    const auto [region, flip] = random_crop({3, kSide, kSide}, hash_numbers({seed, 0}));
    const auto pixels = values_of<float>(data->load(Split::train, Integers{0}, seed).inputs[0]);
    EXPECT_NEAR(pixels[0], (region.left + region.width * (flip ? 129 : 1) / 130.0) / 4, 4);
    EXPECT_NEAR(pixels[pixels.size() - 2], (region.top + region.height * 129 / 130.0) / 4, 4);
  }
}

}  // namespace
}  // namespace stagecraft::testing
