#include <malloc.h>

#include <algorithm>

#include "core/data/loader.h"
#include "tests/data/data_folder.h"

namespace stagecraft::testing {
namespace {

using namespace std::string_literals;
using Arrays = DataFolder;
using Text = DataFolder;
using Floats = std::vector<float>;

std::string labels() { return npy("<i4", {2, 1}, bytes_of<std::int32_t>({3, 1})); }

DataRequest taking(DType type, const Shape& shape) { return {.inputs = {Field{"x", {type, shape}}}}; }

TEST_F(Arrays, StoredDeflatedFortranAndBigEndianGiveTheSameBatch) {
  const std::string rows = npy("<f8", {2, 3}, bytes_of<double>({1, 2, 3, 4, 5, 6}));
  const std::string columns = npy("<f4", {2, 3}, bytes_of<float>({1, 4, 2, 5, 3, 6}), true);
  const std::string big = npy(">u2", {2, 3}, "\0\1\0\2\0\3\0\4\0\5\0\6"s);
  for (const std::string& inputs : {rows, columns, big}) {
    add("stored.npz", zip({{"inputs.npy", inputs}, {"targets.npy", labels()}}));
    add("deflated.npz", zip({{"X_train.npy", inputs}, {"y_train.npy", labels()}}, true));
    add({{"folder/train_images.npy", inputs}, {"folder/train_labels.npy", labels()}});
    for (const char* path : {"stored.npz", "deflated.npz", "folder"}) {
      const Batch batch = open(path, taking(DType::float32, {3}))->load(Split::train, Integers{1, 0}, {});
      EXPECT_EQ(values_of<float>(batch.inputs[0]), (Floats{4, 5, 6, 1, 2, 3})) << path;
      EXPECT_EQ(batch.targets->type, (TensorType{DType::int64, {2}}));
      EXPECT_EQ(targets_of(batch), (Integers{1, 3}));
    }
  }
}

TEST_F(Arrays, AreConvertedToWhatTheModelTakes) {
  add("a.npz", zip({{"x.npy", npy("<u2", {2, 1}, "\1\0\0\1"s)}, {"y.npy", npy("<f2", {2}, "\0\x3c\0\xc1"s)}}));
  const Batch batch = all_of(*open("a.npz", taking(DType::int64, {1})), Split::train);
  EXPECT_EQ(values_of<std::int64_t>(batch.inputs[0]), (Integers{1, 256}));
  EXPECT_EQ(values_of<float>(*batch.targets), (Floats{1, -2.5}));
  EXPECT_EQ(open("a.npz", taking(DType::float64, {1}))->spec().inputs[0].type.dtype, DType::float64);
  EXPECT_EQ(open("a.npz", {.wants_tokens = true})->spec().vocabulary, 257);
  EXPECT_EQ(open("a.npz", {.test_share = 0.5})->spec().test_samples, 1);
  EXPECT_EQ(cached_bytes(), 0U) << "an uncompressed file is read where it lies";
}

TEST_F(Arrays, BytesWithClassesAreImagesInAnyLayout) {
  const std::string interleaved = "\1\2\3\4\5\6", planar = "\1\4\2\5\3\6";
  for (const std::string& images :
       {npy("|u1", {2, 2, 1, 3}, interleaved + interleaved), npy("|u1", {2, 3, 2, 1}, planar + planar),
        npy("|u1", {2, 2, 1, 3}, "\1\1\4\4\2\2\5\5\3\3\6\6", true)}) {
    add("a.npz",
        zip({{"x_train.npy", images}, {"y_train.npy", labels()}, {"x_test.npy", images}, {"y_test.npy", labels()}}));
    const auto data = open("a.npz");
    EXPECT_EQ(data->spec().inputs[0].type, (TensorType{DType::float32, {3, 2, 1}}));
    EXPECT_EQ(pixels_of(data->load(Split::test, Integers{1}, {})), (Integers{1, 2, 3, 4, 5, 6}));
  }
}

TEST_F(Arrays, FloatImagesKeepTheirValuesButGetTheModelsAxes) {
  add("a.npz", zip({{"x.npy", npy("<f4", {2, 5, 6, 3}, bytes_of(Floats(180, 7)))}, {"y.npy", labels()}}));
  const Batch batch = all_of(*open("a.npz", {}), Split::train, 1);
  EXPECT_EQ(batch.inputs[0].type.shape, (Shape{2, 3, 5, 6}));
  EXPECT_TRUE(batch.inputs[0].channels_last);
  EXPECT_EQ(values_of<float>(batch.inputs[0]), Floats(180, 7));
  EXPECT_EQ(open("a.npz", taking(DType::float32, {5, 6, 3}))->spec().inputs[0].type.shape, (Shape{5, 6, 3}));
}

TEST_F(Arrays, TestInputsAndTargetsComeFromOneSplit) {
  const auto inputs = [](float value) { return npy("<f4", {2, 1}, bytes_of(Floats(2, value))); };
  add({{"x.npy", inputs(0)}, {"y.npy", labels()}, {"x_test.npy", inputs(1)}, {"y_val.npy", labels()}});
  EXPECT_THAT(opening(""), Rejects("no tensor 'test_targets'"));
  add("x_val.npy", inputs(2));
  EXPECT_EQ(values_of<float>(all_of(*open(""), Split::test).inputs[0]), Floats(2, 2));
  add("y_test.npy", labels());
  EXPECT_EQ(values_of<float>(all_of(*open(""), Split::test).inputs[0]), Floats(2, 1));
}

TEST_F(Arrays, MayHaveARunBesideThem) {
  add("x.npy", npy("<f4", {2, 1}, bytes_of(Floats(2, 1))));
  add("y.npy", labels());
  for (const char* name : {"run/plan.json", "run/metrics.jsonl"}) add(name, "");
  EXPECT_EQ(open("")->spec().train_samples, 2);
}

TEST_F(Arrays, NamesWhatIsWrong) {
  const auto with_inputs = [&](const std::string& inputs) {
    add("a.npz", zip({{"x.npy", inputs}, {"y.npy", labels()}, {"names.npy", npy("<U3", {0}, "")}}));
    return opening("a.npz");
  };
  const std::string whole = npy("<f4", {2}, "12345678");
  EXPECT_NO_THROW(with_inputs(whole)());
  for (std::size_t size = 6; size < whole.size(); ++size) {
    EXPECT_THAT(with_inputs(whole.substr(0, size)), Rejects("a.npz: x.npy: is truncated"));
  }
  EXPECT_THAT(with_inputs(npy("<c8", {2}, "")), Rejects("unsupported type \"<c8\""));
  EXPECT_THAT(with_inputs("\x93NUMPY\4"), Rejects("has format version 4"));
  add("a.npz", zip({{"pictures.npy", whole}}));
  EXPECT_THAT(opening("a.npz"), Rejects("no tensor 'inputs'; it holds 'pictures'"));
  add("x.npy", whole);
  EXPECT_THAT(opening("x.npy"), Rejects("is one array"));
  add("junk", "\1\0\2"s);
  EXPECT_THAT(opening("junk"), Rejects("no kind of data"));
}

TEST_F(Arrays, MemoryDoesNotGrowWithTheFile) {
  constexpr std::int64_t kSamples = 20'000, kBytes = kSamples * 224 * 224 * 3;  // 3 GB, sparse on disk
  const std::string header = npy("|u1", {kSamples, 224, 224, 3}, "");
  add({{"x.npy", header}, {"y.npy", npy("|u1", {kSamples}, std::string(kSamples, 1))}});
  std::filesystem::resize_file(root_ / "x.npy", header.size() + kBytes);
  // glibc 2.28 has only this one, whose counts reach 4 GiB.
  const auto in_use = [] {
    return std::size_t{static_cast<unsigned>(mallinfo().uordblks)} + static_cast<unsigned>(mallinfo().hblkhd);
  };
  const std::size_t before = in_use();
  Loader loader(open(""), {.batch = 2, .shuffle = true});
  for (int step = 0; step < 50; ++step) EXPECT_EQ(loader.next().samples, 2);
  EXPECT_LT(in_use(), before + (16 << 20));
}

TEST_F(Text, IsCutIntoBytesWithTheNextAsTargetAndItsEndForTesting) {
  add("plain", "abcdefgh\xc3\xa9.!");
  add("packed.txt.gz", gzip(read_file(root_ / "plain")));
  for (const char* name : {"plain", "packed.txt.gz"}) {
    const auto data = open(name, {.test_share = 0.3, .sequence_length = 3});
    EXPECT_EQ(data->spec().classes, 256);
    EXPECT_EQ(values_of<std::int64_t>(all_of(*data, Split::train).inputs[0]), (Integers{'a', 'b', 'c', 'd', 'e', 'f'}));
    EXPECT_EQ(targets_of(all_of(*data, Split::test)), (Integers{'h', 0xc3, 0xa9}));
  }
  EXPECT_THAT(opening("plain"), Rejects("too few for one sequence of 128"));
  add("wide.txt", "\xff\xfeh\0i\0"s);
  EXPECT_THAT(opening("wide.txt"), Rejects("UTF-16"));
}

TEST_F(Text, FeedsTheInputsOfAHuggingFaceModel) {
  add("a.txt", "abc");
  const TensorType two{DType::int64, {2}};
  const Batch batch =
      all_of(*open("a.txt", {.inputs = {{"input_ids", two}, {"attention_mask", two}, {"labels", two}}}), Split::train);
  EXPECT_EQ(values_of<std::int64_t>(batch.inputs.at(0)), (Integers{'a', 'b'}));
  EXPECT_EQ(values_of<std::int64_t>(batch.inputs.at(1)), (Integers{1, 1}));
  EXPECT_EQ(values_of<std::int64_t>(batch.inputs.at(2)), (Integers{'a', 'b'}));
}

TEST(Tokens, ThreeInFourFollowFromTheTokenBefore) {
  const auto data = open_dataset("tokens");
  const Batch train = data->load(Split::train, Integers{0}, {}), test = all_of(*data, Split::test);
  const Integers inputs = values_of<std::int64_t>(test.inputs[0]), targets = targets_of(test);
  EXPECT_EQ(test.inputs[0].type, (TensorType{DType::int64, {512, 64}}));
  EXPECT_NE(targets_of(train), Integers(targets.begin(), targets.begin() + 64));
  std::vector<Integers> followers(64, Integers(64));
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (i % 64 > 0) {
      ASSERT_EQ(inputs[i], targets[i - 1]);
    }
    ++followers.at(inputs[i]).at(targets[i]);
  }
  double likeliest = 0;
  for (const Integers& counts : followers) likeliest += static_cast<double>(std::ranges::max(counts));
  EXPECT_NEAR(likeliest / (512 * 64), 0.75, 0.01);
}

}  // namespace
}  // namespace stagecraft::testing
