#include <algorithm>
#include <future>

#include "tests/data/data_folder.h"

namespace stagecraft::testing {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using Published = DataFolder;

/// Image `i` is 10 i in red, one more in green and two in blue, but for a first pixel of 255 in red.
std::string planes(int i) {
  std::string image;
  for (int c = 0; c < 3; ++c) image += std::string(1024, static_cast<char>(10 * i + c));
  image[0] = '\xff';
  return image;
}

/// Five training images and one for testing. Image `i` has the class `i`, or the fine label 11 i.
Files cifar(int classes, bool binary) {
  const auto file = [&](int first, int end) {
    std::string labels, pixels, records;
    for (int i = first; i < end; ++i) {
      labels += static_cast<char>(classes == 10 ? i : 11 * i);
      pixels += planes(i);
      records += (classes == 10 ? "" : "\2"s) + labels.back() + planes(i);
    }
    return binary ? records : cifar_pickle(classes == 10 ? "labels" : "fine_labels", labels, pixels);
  };
  const std::string ending = binary ? ".bin" : "";
  if (classes == 100) {
    const std::string folder = binary ? "cifar-100-binary/" : "cifar-100-python/";
    return {{folder + "train" + ending, file(0, 5)}, {folder + "test" + ending, file(5, 6)}};
  }
  const std::string folder = binary ? "cifar-10-batches-bin/" : "cifar-10-batches-py/";
  Files files{{folder + "test_batch" + ending, file(5, 6)}};
  for (int i = 0; i < 5; ++i)
    files.emplace_back(fmt::format("{}data_batch_{}{}", folder, i + 1, ending), file(i, i + 1));
  return files;
}

void expect_cifar(const Dataset& data, int classes) {
  const std::int64_t step = classes == 10 ? 1 : 11;
  EXPECT_EQ(data.spec().classes, classes);
  EXPECT_TRUE(data.spec().images->flip);
  EXPECT_EQ(targets_of(all_of(data, Split::train)), (Integers{0, step, 2 * step, 3 * step, 4 * step}));
  EXPECT_EQ(targets_of(all_of(data, Split::test)), Integers{5 * step});
  Integers wanted(3072);
  for (int i = 0; i < 3072; ++i) wanted[i] = i == 0 ? 255 : 30 + i % 3;
  EXPECT_EQ(pixels_of(data.load(Split::train, Integers{3}, {})), wanted);
}

TEST_F(Published, CifarInEveryFormAndByEveryPath) {
  for (const int classes : {10, 100}) {
    for (const bool binary : {true, false}) {
      const Files files = cifar(classes, binary);
      const fs::path root = fmt::format("{}-{}", classes, binary);
      const fs::path archive = fmt::format("cifar-{}-{}.tar.gz", classes, binary ? "binary" : "python");
      SCOPED_TRACE(archive);
      add(root / archive, tar_gz(files));
      expect_cifar(*open(root / archive), classes);
      expect_cifar(*open(root), classes);
      for (const auto& [name, content] : files) add(root / name, content);
      for (const fs::path& path : {root, root / files[0].first, (root / files[0].first).parent_path()}) {
        expect_cifar(*open(path), classes);
      }
    }
  }
}

TEST_F(Published, CifarByNameOnceItIsDownloaded) {
  EXPECT_THAT([] { open_dataset("cifar10"); }, Rejects("Run 'stagecraft data get cifar10'"));
  add(".share/stagecraft/data/cifar-10-python.tar.gz", tar_gz(cifar(10, false)));
  expect_cifar(*open_dataset("CIFAR-10", raw_pixels()), 10);
}

TEST_F(Published, CifarHasItsClassNames) {
  add(cifar(10, true));
  add("cifar-10-batches-bin/batches.meta.txt", "\xEF\xBB\xBFplane\r\nb\nc\nd\ne\nf\ng\nh\ni\ntruck\n\n");
  EXPECT_EQ(open("")->spec().class_names.at(0), "plane");
  EXPECT_EQ(open("")->spec().class_names.at(9), "truck");
}

TEST_F(Published, DamagedCifarIsNamed) {
  add(cifar(10, true));
  add("cifar-10-batches-bin/data_batch_2.bin", "\12" + planes(0));
  EXPECT_THAT(opening(""), Rejects("data_batch_2.bin: is damaged: it has the label 10"));
  add("cifar-10-batches-bin/data_batch_2.bin", planes(0));
  EXPECT_THAT(opening(""), Rejects("data_batch_2.bin: is truncated"));
  fs::remove(root_ / "cifar-10-batches-bin/data_batch_2.bin");
  EXPECT_THAT(opening(""), Rejects("data_batch_2.bin: cannot be read"));

  const std::string whole = cifar_pickle("fine_labels", "\1", planes(0));
  for (std::size_t size = 1; size < whole.size(); size += size > 200 && size < 3100 ? 500 : 1) {
    add("cut/train", whole.substr(0, size));
    EXPECT_THAT(opening("cut"), Rejects("train: is truncated")) << size;
  }
  const std::string archive = tar_gz(cifar(10, false));
  add("cut.tar.gz", archive.substr(0, archive.size() / 2));
  EXPECT_THAT(opening("cut.tar.gz"), Rejects("cut.tar.gz: is truncated or damaged"));
  EXPECT_EQ(cached_bytes(), 0U);
}

TEST_F(Published, MnistPackedOrNotAndInTorchvisionsRoot) {
  const auto expect_mnist = [&](const std::string& path) {
    const auto data = open(path);
    EXPECT_EQ(data->spec().inputs[0].type.shape, (Shape{1, 1, 3})) << path;
    EXPECT_EQ(pixels_of(all_of(*data, Split::train)), (Integers{1, 2, 3, 4, 5, 255}));
    EXPECT_EQ(targets_of(all_of(*data, Split::train)), (Integers{7, 0}));
    EXPECT_EQ(targets_of(all_of(*data, Split::test)), Integers{9});
    for (std::uint64_t seed = 0; seed < 8; ++seed) {
      EXPECT_EQ(pixels_of(all_of(*data, Split::test, seed)), (Integers{6, 7, 8})) << "digits are never mirrored";
    }
  };
  const Files files{{"train-images-idx3-ubyte", idx({2, 1, 3}, "\1\2\3\4\5\xff")},
                    {"train-labels-idx1-ubyte", idx({2}, "\7\0"s)},
                    {"t10k-images.idx3-ubyte", idx({1, 1, 3}, "\6\7\10")},
                    {"t10k-labels-idx1-ubyte", idx({1}, "\0\0\0\11"s, 12)}};
  for (const auto& [name, content] : files) add("FashionMNIST/raw/" + name + ".gz", gzip(content));
  for (const char* path : {"", "FashionMNIST", "FashionMNIST/raw", "FashionMNIST/raw/train-labels-idx1-ubyte.gz"}) {
    expect_mnist(path);
  }
  for (const auto& [name, content] : files) add("FashionMNIST/raw/" + name, content);
  expect_mnist("");

  add(cifar(10, false));
  EXPECT_THAT(opening(""), Rejects("holds 2 data sets. Give one of:"));
  add("one/train-images-idx3-ubyte", files[0].second);
  EXPECT_THAT(opening("one"), Rejects("lacks train-labels-idx1-ubyte"));
  add("one/train-labels-idx1-ubyte", "<html>");
  EXPECT_THAT(opening("one"), Rejects("is not an IDX file"));
}

/// Ten images of each class, each of a grey of its own.
Files caltech() {
  Files files;
  std::uint8_t grey = 0;
  for (const char* name : {"BACKGROUND_Google", "Faces", "ant"}) {
    for (int i = 0; i < 10; ++i) {
      files.emplace_back(fmt::format("101_ObjectCategories/{}/{}.png", name, i), plain_png(1, 1, {grey++}));
    }
  }
  return files;
}

TEST_F(Published, CaltechLosesItsBackgroundAndIsSplitByTheSeed) {
  for (const auto& [name, content] : caltech()) add("root/caltech101/" + name, content);
  add("caltech-101.zip",
      zip({{"caltech-101/101_ObjectCategories.tar.gz", tar_gz(caltech())}, {"caltech-101/show.m", ""}}));
  const auto data = open("root");
  EXPECT_EQ(data->spec().class_names, (std::vector<std::string>{"Faces", "ant"}));
  EXPECT_EQ(targets_of(all_of(*data, Split::test)), (Integers{0, 0, 1, 1}));
  const Integers test = pixels_of(all_of(*data, Split::test));
  Integers all = pixels_of(all_of(*data, Split::train)), wanted(20);
  all.insert(all.end(), test.begin(), test.end());
  std::iota(wanted.begin(), wanted.end(), 10);
  EXPECT_TRUE(std::ranges::is_permutation(all, wanted));

  EXPECT_EQ(pixels_of(all_of(*open("caltech-101.zip"), Split::test)), test);
  DataRequest request = raw_pixels();
  request.seed = 1;
  EXPECT_NE(pixels_of(all_of(*open("root", request), Split::test)), test);
  EXPECT_EQ(open("root", {.test_share = 0.5})->spec().test_samples, 10);
  EXPECT_EQ(open("root", {.test_share = 0})->spec().test_samples, 0);
}

TEST_F(Published, AnArchiveIsUnpackedOnceAndAgainWhenItChanges) {
  const std::string image = plain_png(1, 1, {1});
  add("pets.tar.xz", pack({{"pets/train/chat é/猫.png", image}, {"pets/val/chat é/1.png", image}}, "gnutar", "xz"));
  auto other = std::async(std::launch::async, [&] { return open("pets.tar.xz"); });
  EXPECT_EQ(open("pets.tar.xz")->spec().class_names, std::vector<std::string>{"chat é"});
  EXPECT_EQ(all_of(*other.get(), Split::test).samples, 1);
  EXPECT_EQ(cached_bytes(), 2 * image.size());
  add("pets.tar.xz", pack({{"dog/1.png", image}}, "gnutar", "bzip2"));
  EXPECT_EQ(open("pets.tar.xz")->spec().class_names, std::vector<std::string>{"dog"});
  EXPECT_EQ(cached_bytes(), image.size());
}

}  // namespace
}  // namespace stagecraft::testing
