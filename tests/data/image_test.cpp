#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "core/base/files.h"
#include "core/data/codecs/decode.h"
#include "core/data/images/preprocess.h"
#include "core/data/images/resize.h"
#include "tests/data/samples.h"
#include "tests/support/rejects.h"
#include "tests/support/scratch.h"

namespace stagecraft::testing {
namespace {

Image decode(const std::string& content) {
  const Scratch scratch;
  write_file(scratch / "picture.jpg", content);
  return read_image(scratch / "picture.jpg");
}

auto decoding(const std::string& content) {
  return [content] { decode(content); };
}

void expect_plain(const Image& image, ImageSize size, const Bytes& pixel) {
  ASSERT_EQ(image.size, size);
  for (std::size_t i = 0; i < image.values.size(); ++i) ASSERT_NEAR(image.values[i], pixel[i % pixel.size()], 1);
}

Image image_of(ImageSize size, Bytes values) {
  Image image(size);
  image.values = std::move(values);
  return image;
}

TEST(Decode, ReadsEveryKindOfJpeg) {
  expect_plain(decode(plain_jpeg(9, 5, {200, 100, 50})), {3, 5, 9}, {200, 100, 50});
  expect_plain(decode(plain_jpeg(9, 5, {200, 100, 50}, /*progressive=*/true)), {3, 5, 9}, {200, 100, 50});
  expect_plain(decode(plain_jpeg(9, 5, {77})), {1, 5, 9}, {77});
  expect_plain(decode(plain_jpeg(9, 5, {255, 128, 0, 200})), {3, 5, 9}, {200, 100, 0});
}

TEST(Decode, ReadsPngUnderAJpegNameAndDropsAlpha) {
  const Bytes values{1, 2, 3, 0, 5, 6, 7, 128};
  EXPECT_EQ(decode(encode_png(2, 1, PNG_FORMAT_RGB, values.data())).values, (Bytes{1, 2, 3, 0, 5, 6}));
  EXPECT_EQ(decode(encode_png(2, 1, PNG_FORMAT_RGBA, values.data())).values, (Bytes{1, 2, 3, 5, 6, 7}));
  EXPECT_EQ(decode(encode_png(2, 2, PNG_FORMAT_GA, values.data())).values, (Bytes{1, 3, 5, 7}));
}

TEST(Decode, ScalesSixteenBitsToEight) {
  const std::vector<std::uint16_t> values{0, 100 * 257, 65535};
  std::string file = encode_png(3, 1, PNG_FORMAT_LINEAR_Y, values.data());
  file.erase(file.find("gAMA") - 4, 16);  // libpng marks its 16-bit files as linear, which most writers do not
  EXPECT_EQ(decode(file).values, (Bytes{0, 100, 255}));
}

TEST(Decode, ToleratesStrayBytesInAJpeg) {
  std::string file = plain_jpeg(8, 8, {77});
  file.insert(file.find("\xff\xda"), "stray");
  expect_plain(decode(file), {1, 8, 8}, {77});
}

TEST(Decode, NamesWhatItCannotRead) {
  EXPECT_THAT(decoding("<html>"), Rejects("picture.jpg: is neither a JPEG nor a PNG"));
  for (const std::string& file : {plain_jpeg(64, 64, {1, 2, 3}), plain_png(64, 64, {1, 2, 3})}) {
    EXPECT_THAT(decoding(file.substr(0, 20)), Rejects("picture.jpg: cannot be decoded"));
    EXPECT_THAT(decoding(file.substr(0, file.size() - 30)), Rejects("picture.jpg: cannot be decoded"));
  }
}

TEST(Decode, RefusesAnOversizedImage) {
  std::string file = plain_jpeg(8, 8, {77});
  file.replace(file.find("\xff\xc0") + 5, 4, "\xea\x60\xea\x60");  // the frame's height and width
  EXPECT_THAT(decoding(file), Rejects("picture.jpg: has 60000x60000 pixels"));
}

TEST(Preprocess, EnlargesBilinearly) {
  EXPECT_EQ(fit_image(image_of({1, 1, 2}, {0, 100}), {1, 2, 4}).values, repeat({0, 25, 75, 100}, 2));
}

TEST(Preprocess, ShrinksWithoutAliasing) {
  // Point or two-tap sampling would miss these lines, and give 0.
  const Image shrunk = fit_image(image_of({1, 4, 16}, repeat({200, 0, 0, 0}, 16)), {1, 1, 4});
  EXPECT_EQ(shrunk.values[1], 50);
  EXPECT_EQ(shrunk.values[2], 50);
}

TEST(Preprocess, KeepsTheCentreOfAnotherAspectRatio) {
  EXPECT_EQ(fit_image(image_of({1, 2, 4}, {1, 2, 3, 4, 5, 6, 7, 8}), {1, 2, 2}).values, (Bytes{2, 3, 6, 7}));
  EXPECT_EQ(fit_image(image_of({3, 3, 1}, {1, 2, 3, 4, 5, 6, 7, 8, 9}), {3, 1, 1}).values, (Bytes{4, 5, 6}));
}

TEST(Preprocess, ConvertsChannels) {
  EXPECT_EQ(fit_image(image_of({1, 1, 2}, {7, 9}), {3, 1, 2}).values, (Bytes{7, 7, 7, 9, 9, 9}));
  EXPECT_EQ(fit_image(image_of({3, 1, 2}, {255, 0, 0, 0, 255, 0}), {1, 1, 2}).values, (Bytes{76, 150}));
}

TEST(Preprocess, LargeCropsVaryInAreaShapePlaceAndSide) {
  std::vector<double> areas, aspects;
  int flips = 0, at_right_edge = 0;
  for (std::uint64_t seed = 0; seed < 2000; ++seed) {
    const auto [region, flip] = random_crop({3, 400, 500}, seed);
    ASSERT_TRUE(region.top >= 0 && region.top + region.height <= 400 && region.left >= 0 &&
                region.left + region.width <= 500);
    areas.push_back(region.height * region.width / 200'000.0);
    aspects.push_back(static_cast<double>(region.width) / region.height);
    flips += flip ? 1 : 0;
    at_right_edge += region.left > 0 && region.left + region.width == 500 ? 1 : 0;
  }
  EXPECT_NEAR(std::ranges::min(areas), 0.08, 0.005);
  EXPECT_GT(std::ranges::max(areas), 0.95);
  EXPECT_NEAR(std::ranges::min(aspects), 0.75, 0.01);
  EXPECT_NEAR(std::ranges::max(aspects), 1.333, 0.01);
  EXPECT_NEAR(flips, 1000, 70);
  EXPECT_GT(at_right_edge, 0);
  const Region sliver = random_crop({3, 3, 4000}, 0).region;
  EXPECT_EQ(std::tuple(sliver.top, sliver.left, sliver.height, sliver.width), std::tuple(0, 1998, 3, 4));
}

TEST(Preprocess, DrawsEveryCropAndFlipAndNothingElse) {
  // A pixel holds its own row and column, and a mark that tells it from the border.
  Image image({3, 32, 32});
  for (std::size_t i = 0; i < image.size.pixels(); ++i) {
    image.values[i * 3] = i / 32;
    image.values[i * 3 + 1] = i % 32;
    image.values[i * 3 + 2] = 255;
  }
  std::set<Bytes> expected;
  for (int top = 0; top <= 8; ++top) {
    for (int left = 0; left <= 8; ++left) {
      Bytes plain(image.values.size());
      Bytes flipped(image.values.size());
      for (std::ptrdiff_t y = std::max(0, 4 - top); y < std::min(32, 36 - top); ++y) {
        for (std::ptrdiff_t x = std::max(0, 4 - left); x < std::min(32, 36 - left); ++x) {
          const auto* source = &image.values[((y + top - 4) * 32 + x + left - 4) * 3];
          std::copy_n(source, 3, &plain[(y * 32 + x) * 3]);
          std::copy_n(source, 3, &flipped[(y * 32 + 31 - x) * 3]);
        }
      }
      expected.insert({plain, flipped});
    }
  }
  std::set<Bytes> drawn;
  for (std::uint64_t seed = 0; seed < 3000; ++seed) drawn.insert(crop_and_flip(image, seed).values);
  EXPECT_EQ(drawn.size(), 9U * 9 * 2);
  EXPECT_TRUE(drawn == expected);
}

}  // namespace
}  // namespace stagecraft::testing
