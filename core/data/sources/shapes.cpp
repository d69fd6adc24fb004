#include "core/data/sources/shapes.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "core/base/hash.h"
#include "core/data/images/labelled_images.h"
#include "core/data/random.h"

namespace stagecraft {
namespace {

constexpr int kSide = 32;
constexpr int kChannels = 3;
constexpr int kClasses = 10;
constexpr std::int64_t kTrainSamples = 51'200;
constexpr std::int64_t kTestSamples = 2'048;

enum class Figure { disc, ring, square, frame, triangle, diamond, plus, cross, rows, columns };

float box(float x, float y, float half_width, float half_height) {
  return std::max(std::abs(x) - half_width, std::abs(y) - half_height);
}

float plus(float x, float y) { return std::min(box(x, y, 1, 0.25F), box(x, y, 0.25F, 1)); }

/// Three bars, 0.8 apart.
float rows(float x, float y) { return std::min(box(x, y, 1, 0.2F), box(x, std::abs(y) - 0.8F, 1, 0.2F)); }

/// The distance to the figure's edge, negative inside. Figures span -1 to 1, and y points down.
float distance(Figure figure, float x, float y) {
  constexpr float kDiagonal = std::numbers::sqrt2_v<float> / 2;
  switch (figure) {
    case Figure::disc: return std::sqrt(x * x + y * y) - 1;
    case Figure::ring: return std::abs(std::sqrt(x * x + y * y) - 0.8F) - 0.2F;
    case Figure::square: return box(x, y, 0.9F, 0.9F);
    case Figure::frame: return std::abs(box(x, y, 0.75F, 0.75F)) - 0.2F;
    case Figure::triangle: return std::max(y - 0.9F, (2 * std::abs(x) - y - 1) * 0.447F);
    case Figure::diamond: return (std::abs(x) + std::abs(y) - 1) * kDiagonal;
    case Figure::plus: return plus(x, y);
    case Figure::cross: return plus((x + y) * kDiagonal, (x - y) * kDiagonal);
    case Figure::rows: return rows(x, y);
    case Figure::columns: return rows(y, x);
  }
  return 1;
}

void draw(Figure figure, int side, SplitMix& random, std::span<float> pixels) {
  const float radius = random.between(7, 13) * (static_cast<float>(side) / kSide);  // pixels
  const float centre_x = random.between(radius, static_cast<float>(side - 1) - radius);
  const float centre_y = random.between(radius, static_cast<float>(side - 1) - radius);
  const float tilt = random.between(-0.2F, 0.2F);  // radians; at 0.39 a square would be half-way to a diamond
  const float cosine = std::cos(tilt) / radius;
  const float sine = std::sin(tilt) / radius;
  // These ranges give the whole set a mean near 0 and a deviation near 1, like normalised photographs.
  std::array<float, kChannels> paper{};
  std::array<float, kChannels> ink{};
  for (float& value : paper) value = random.between(-1.2F, 0.3F);
  for (float& value : ink) value = random.between(0.5F, 2.5F);
  const float noise = random.between(0.2F, 0.8F) / 128;

  float* out = pixels.data();
  for (int row = 0; row < side; ++row) {
    for (int column = 0; column < side; ++column) {
      const float x = static_cast<float>(column) - centre_x;
      const float y = static_cast<float>(row) - centre_y;
      const float edge = radius * distance(figure, x * cosine + y * sine, y * cosine - x * sine);
      const float cover = (std::abs(edge - 0.5F) - std::abs(edge + 0.5F) + 1) / 2;  // 1 to 0 across the edge's pixel
      std::uint64_t bits = random.bits();
      for (int c = 0; c < kChannels; ++c, bits >>= 8) {
        *out++ = paper[c] + cover * (ink[c] - paper[c]) + noise * static_cast<float>(static_cast<std::int8_t>(bits));
      }
    }
  }
}

class Shapes final : public LabelledImages {
 public:
  Shapes(int side, const DataRequest& request)
      : LabelledImages({{kChannels, side, side}}, request,
                       {.classes = kClasses,
                        .train_samples = kTrainSamples,
                        .test_samples = kTestSamples,
                        .class_names = {"disc", "ring", "square", "frame", "triangle", "diamond", "plus", "cross",
                                        "rows", "columns"},
                        .kind = DataKind::figures,
                        .class_counts = std::vector(kClasses, kTrainSamples / kClasses)}),
        side_(side) {}

 private:
  void load_pixels(Split split, std::int64_t index, std::optional<std::uint64_t> /*seed*/,
                   const PixelSink& sink) const override {
    SplitMix random(hash_numbers({static_cast<std::uint64_t>(split), static_cast<std::uint64_t>(index)}));
    draw(static_cast<Figure>(class_of(split, index)), side_, random, sink.floats());
  }

  std::int64_t class_of(Split /*split*/, std::int64_t index) const override { return index % kClasses; }

  int side_;
};

}  // namespace

std::shared_ptr<const Dataset> open_shapes(const DataRequest& request) {
  const std::int64_t side = request.image_size.value_or(request.images ? request.images->shape[1] : kSide);
  return std::make_shared<Shapes>(checked_image_size({kChannels, side, side}, "shapes").height, request);
}

}  // namespace stagecraft
