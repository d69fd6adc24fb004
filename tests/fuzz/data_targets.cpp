#include <algorithm>
#include <filesystem>
#include <sstream>

#include "core/data/codecs/decode.h"
#include "core/data/dataset.h"
#include "core/io/pickle.h"
#include "tests/data/samples.h"
#include "tests/fuzz/targets.h"
#include "tests/support/data_files.h"

namespace stagecraft::fuzz {
namespace {

using namespace std::string_literals;
using namespace testing;

void load_ends(const std::string& path) {
  const auto data = open_dataset(path);
  if (data->spec().fingerprint) data->spec().fingerprint();
  for (const Split split : {Split::train, Split::test}) {
    if (const std::int64_t samples = data->spec().samples(split); samples > 0) {
      data->load(split, std::vector<std::int64_t>{0, samples - 1}, 1);
    }
  }
}

void read_all(const StoredArray& array) {
  const ByteSource floats = array.as(DType::float32);
  floats.text(0, floats.size());
  std::ostringstream rows;
  if (array.column_major()) array.write_row_major(rows);
}

void run_pickle(const std::string& input) {
  const Pickle pickle(ByteSource::of_text("pickle", input));
  if (pickle.has("data")) read_all(pickle.array("data"));
  if (pickle.has("labels")) pickle.integers("labels");
  if (pickle.has("names")) pickle.names("names");
}

/// The input is the arrays, with ~ between them, so that changes reach them rather than break the zip.
void run_arrays(const std::string& input) {
  std::istringstream parts(input);
  Files files{{"x.npy", ""}, {"y.npy", ""}, {"x_test.npy", ""}, {"y_test.npy", ""}};
  for (auto& [name, content] : files) std::getline(parts, content, '~');
  std::erase_if(files, [](const auto& file) { return file.second.empty(); });
  load_ends(scratch_file("arrays.npz", zip(files)));
}

void run_idx(const std::string& input) {
  read_all(parse_idx(ByteSource::of_text("idx", input)));
  scratch_file("idx/train-labels-idx1-ubyte", idx({2}, "\1\2"));
  load_ends(scratch_file("idx/train-images-idx3-ubyte", input));
}

void run_cifar(const std::string& input) {
  load_ends(scratch_file(input.starts_with("\x80\2") ? "pickled/train" : "binary/train.bin", input));
}

void run_safetensors(const std::string& input) {
  // JSON stands for the header, so that it can be changed as such.
  const std::string header = bytes_of<std::uint64_t>({input.size()}) + input + std::string(16, '\1');
  load_ends(scratch_file("data.safetensors", input.starts_with("{\"") ? header : input));
}

/// The input is Tiny ImageNet's list of validation images.
void run_annotations(const std::string& input) {
  for (const char* name : {"tiny/train/n01/a.png", "tiny/train/n02/b.png", "tiny/val/images/val_0.png"})
    scratch_file(name, plain_png(1, 1, {0}));
  const std::filesystem::path labels = scratch_file("tiny/val/val_annotations.txt", input);
  load_ends(labels.parent_path().parent_path().string());
}

/// The input is the class names of binary CIFAR-100, or those of the pickled form.
void run_cifar_names(const std::string& input) {
  const std::string image(3072, 'x');
  if (input.starts_with("\x80")) {
    scratch_file("named-pickled/meta", input);
    load_ends(scratch_file("named-pickled/train", cifar_pickle("fine_labels", "\7", image)));
  } else {
    scratch_file("named-binary/fine_label_names.txt", input);
    load_ends(scratch_file("named-binary/train.bin", "\1\2" + image));
  }
}

void run_image(const std::string& input) {
  constexpr std::size_t kMostPixels = 1 << 20;  // larger ones only take longer
  const std::string path = scratch_file("image", input);
  if (read_image_size(path).pixels() > kMostPixels) return;
  read_image(path);
  read_image(path, [](ImageSize size) { return ImageNeed{4, Region{size.height / 2, size.width / 2, 1, 1}}; });
}

// Two pixels each.
constexpr std::string_view kBmp =
    "424d42000000000000003e000000280000000200000001000000010001000000000004000000c40e0000c40e00000200000002000000000000"
    "00ffffff00c0000000";
constexpr std::string_view kGif = "474946383761020001008000000000000000002c00000000020001000008050001000808003b";
constexpr std::string_view kWebp = "524946461a000000574542505650384c0e0000002f01000000071019fd0f4444ff03";
constexpr std::string_view kTiff =
    "49492a000800000009000001040001000000020000000101040001000000010000000201030001000000080000000301030001000000010000"
    "0006010300010000000100000011010400010000007a0000001601040001000000010000001701040001000000020000001c01030001000000"
    "01000000000000000101";

std::string from_hex(std::string_view digits) {
  std::string bytes;
  for (std::size_t at = 0; at < digits.size(); at += 2)
    bytes += static_cast<char>(std::stoi(std::string(digits.substr(at, 2)), nullptr, 16));
  return bytes;
}

std::vector<std::string> archive_seeds() {
  const Files images{{"pets/a/1.png", plain_png(1, 1, {0})}, {"pets/b/1.png", plain_png(1, 1, {9})}};
  return {pack(images, "gnutar"), tar_gz(images), zip(images), zip({{"pets.tar.gz", tar_gz(images)}}),
          gzip(std::string(200, 'x'))};
}

}  // namespace

std::vector<Target> data_targets() {
  const std::string image(3072, 'x'), pixels = npy("|u1", {2, 2, 2, 3}, std::string(24, 'x')),
                                      labels = npy("<i2", {2}, "\1\0\0\0"s);
  const std::string rows = npy("<f8", {2, 3}, std::string(48, '?'), true);
  const std::string tensors = R"({"inputs":{"dtype":"F32","shape":[2,1],"data_offsets":[0,8]},)"
                              R"("targets":{"dtype":"I32","shape":[2],"data_offsets":[8,16]}})";
  const std::string protocol5 =
      "\x80\5}\x94(\x8c\4data\x8c\x12numpy.core.numeric\x8c\x0b_frombuffer\x93("
      "\x96\2\0\0\0\0\0\0\0xy\x8c\5numpy\x8c\5dtype"
      "\x93\x8c\2u1\x85R(K\3\x8c\1|tb\x94K\1K\2\x86\x8c\1FtR\x8c\6labels](\x8a\1\5cnumpy.core.multiarray\nscalar\nh\1"
      "C\1z\x86Re\x8c\5names]\x8c\1aau."s;
  return {
      {"pickle", run_pickle, {cifar_pickle("labels", "", ""), protocol5}},
      {"npy",
       [](const std::string& it) { read_all(parse_npy(ByteSource::of_text("npy", it))); },
       {pixels, labels, rows}},
      {"arrays", run_arrays, {pixels + "~" + labels + "~" + pixels + "~" + labels, rows + "~" + rows}},
      {"npz",
       [](const std::string& it) { load_ends(scratch_file("data.npz", it)); },
       {zip({{"x.npy", pixels}, {"y.npy", labels}}), zip({{"x.npy", rows}, {"y.npy", labels}}, true)}},
      {"idx", run_idx, {idx({2, 2, 2}, "abcdefgh"), idx({2, 1}, "abcdefgh", 13)}},
      {"cifar", run_cifar, {"\1\2" + image, cifar_pickle("fine_labels", "\7", image)}},
      {"safetensors",
       run_safetensors,
       {tensors, bytes_of<std::uint64_t>({tensors.size()}) + tensors + std::string(16, '\0')}},
      {"cifar_names", run_cifar_names, {"apple\r\nbear\n", "\x80\2}U\20fine_label_names](U\1xU\1yes."}},
      {"annotations", run_annotations, {"val_0.png\tn02\t0\t32\t44\t62\r\nval_1.png\tn01\n"}},
      {"image",
       run_image,
       {plain_png(2, 2, {1, 2, 3}), plain_jpeg(9, 5, {1, 2, 3}), plain_jpeg(9, 5, {77}, /*progressive=*/true),
        plain_jpeg(9, 5, {255, 128, 0, 200}), "P5\n2 1\n255\nxy", from_hex(kBmp), from_hex(kGif), from_hex(kWebp),
        from_hex(kTiff)}},
      {"archive", [](const std::string& it) { load_ends(scratch_file("packed", it)); }, archive_seeds()},
  };
}

}  // namespace stagecraft::fuzz
