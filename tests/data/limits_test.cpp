#include "core/data/loader.h"
#include "core/io/pickle.h"
#include "core/io/zip_archive.h"
#include "tests/data/data_folder.h"

namespace stagecraft::testing {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using Limits = DataFolder;
using NoCodeRuns = DataFolder;

auto unpickling(const std::string& content) {
  return [content] { return Pickle(ByteSource::of_text("batch", content)); };
}

auto parsing_npy(const std::string& content) {
  return [content] { parse_npy(ByteSource::of_text("x.npy", content)); };
}

TEST_F(NoCodeRuns, FromAPickle) {
  const std::string command = "touch " + (root_ / "ran").string();
  const std::string call = "U"s + static_cast<char>(command.size()) + command + "\x85R.";
  for (const std::string& pickle : {"\x80\2cos\nsystem\n" + call, "\x80\4\x8c\2os\x8c\6system\x93" + call}) {
    add("cifar/data_batch_1", pickle);
    EXPECT_THAT(opening("cifar"), Rejects("calls \"os.system\", and Stagecraft never runs code"));
    add("a.npz", zip({{"x.npy", npy("|O", {1}, pickle)}}));
    EXPECT_THAT(opening("a.npz"), Rejects("pickled Python objects"));
    add("a.pt", zip({{"a/data.pkl", pickle}, {"a/version", "3"}}));
    EXPECT_THAT(opening("a.pt"), Rejects("is from torch.save"));
  }
  EXPECT_THAT(unpickling("\x80\2cnumpy\nload\n" + call), Rejects("calls \"numpy.load\""));
  EXPECT_THAT(unpickling("(ios\nsystem\n."), Rejects("the instruction 0x69"));
  EXPECT_FALSE(fs::exists(root_ / "ran"));
}

TEST_F(NoCodeRuns, AndAnArchiveWritesNothingOutsideItsFolder) {
  add("up.tar.gz", tar_gz({{"a/../../../../../planted", "x"}}));
  EXPECT_THAT(opening("up.tar.gz"), Rejects("would lie outside its folder"));
  EXPECT_EQ(cached_bytes(), 0U);
  add("absolute.tar.gz", tar_gz({{(root_ / "planted").string(), std::string(200, 'x')}}));
  EXPECT_EQ(open("absolute.tar.gz")->spec().train_samples, 1);
  EXPECT_FALSE(fs::exists(root_ / "planted"));
}

TEST_F(Limits, DecompressionBombs) {
  const std::string zeros(70 << 20, '\0');
  add("declared.tar.zst", pack({{"zeros", zeros}}, "gnutar", "zstd"));
  add("silent.zst", pack({{"", "x" + zeros}}, "raw", "zstd"));
  std::string lying = zip({{"x.npy", "x"}}, true);
  lying.replace(lying.find("PK\1\2") + 24, 4, "\0\0\0\x7f"s);  // the unpacked size, in the list of files
  add("declared.npz", lying);
  for (const char* name : {"declared.tar.zst", "silent.zst", "declared.npz"}) {
    EXPECT_THAT(opening(name), Rejects(name + ": unpacks to over 6"s));
  }
  EXPECT_THAT([&] { return ZipArchive(root_ / "declared.npz"); }, Rejects("unpacks to over"));  // as for a .pt2
  EXPECT_EQ(cached_bytes(), 0U);
}

TEST_F(Limits, NestedArchives) {
  add("three.zip", zip({{"two.zip", zip({{"one.zip", zip({{"a.txt", "text"}})}})}}));
  EXPECT_THAT(opening("three.zip"), Rejects("nested over the limit of 2"));
}

TEST_F(Limits, SizesThatAFileOnlyClaims) {
  EXPECT_THAT(parsing_npy(npy("<f4", {1'000'000, 1'000'000}, "")), Rejects("is truncated"));
  EXPECT_THAT(parsing_npy(npy("|u1", {0, 1LL << 32, 1LL << 32}, "")), Rejects("impossible shape"));
  EXPECT_THAT(parsing_npy(npy("|u1", {-1, -1}, "x")), Rejects("impossible shape"));
  EXPECT_THAT(parsing_npy(npy("|u1", Shape(65, 1), "x")), Rejects("65 axes, over the limit of 64"));
  EXPECT_THAT(parsing_npy("\x93NUMPY\2\0\xff\xff\xff\xff"s), Rejects("over the limit of 65536"));
  EXPECT_THAT([] { parse_idx(ByteSource::of_text("idx", idx({1 << 30, 28, 28}, ""))); }, Rejects("is truncated"));
  EXPECT_THAT(unpickling("\x80\4\x8e\xff\xff\xff\xff\xff\xff\xff\x7f"), Rejects("is truncated"));
}

TEST_F(Limits, Pickles) {
  EXPECT_THAT(unpickling(std::string(2'000'001, '(')), Rejects("over the limit of 2000000 pickle instructions"));
  EXPECT_FALSE(unpickling("}U\1aN" + std::string(500'000, '\x85') + "s.")().has("data")) << "nesting needs no stack";
}

TEST_F(Limits, SamplesAndBatches) {
  const auto sparse = [&](const Shape& shape) {
    const std::string header = npy("|u1", shape, "");
    add({{"x.npy", header}, {"y.npy", npy("|u1", {shape[0]}, std::string(shape[0], 0))}});
    fs::resize_file(root_ / "x.npy", header.size() + TensorType{DType::uint8, shape}.bytes());
  };
  sparse({1, (1 << 30) + 1});
  EXPECT_THAT(opening(""), Rejects("a sample of 'inputs' is float32 1073741825, over the limit of 4.00 GiB"));
  sparse({1, 10'001, 10'000});
  EXPECT_THAT(opening(""), Rejects("10000x10001 pixels, over the limit of 100 million"));
  const auto large = open_dataset("shapes", {.image_size = 8192});
  EXPECT_THAT([&] { Loader(large, {.batch = 128}).next(); }, Rejects("96.0 GiB, over the limit of 64.0 GiB"));
  EXPECT_THAT([] { open_dataset("shapes", {.image_size = 8193}); }, Rejects("over the limit of 8192 a side"));
  EXPECT_THAT([] { open_dataset("tokens", {.sequence_length = (1 << 20) + 1}); }, Rejects("limits of 1 to 1048576"));
}

TEST_F(Limits, ImageFiles) {
  add("a/1.png", plain_png(1, 1, {0}));
  fs::resize_file(root_ / "a/1.png", kMaxTextFileBytes + 1);
  EXPECT_THAT(opening(""), Rejects("1.png: is over the limit of 256 MiB"));
  add("a/1.png", "P6 20000 20000 255 ");
  EXPECT_THAT(opening(""), Rejects("1.png: cannot be decoded"));

  std::string scans = plain_jpeg(8, 8, {77}, /*progressive=*/true);
  const std::size_t last = scans.rfind("\xff\xda");
  const std::string scan = scans.substr(last, scans.size() - 2 - last);
  for (int i = 0; i < 500; ++i) scans.insert(last, scan);
  add("a/1.png", scans);
  EXPECT_THAT(all_of(*open(""), Split::train).skipped.at(0).message, ::testing::HasSubstr("more than 500 scans"));
}

}  // namespace
}  // namespace stagecraft::testing
