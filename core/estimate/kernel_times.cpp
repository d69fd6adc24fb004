#include "core/estimate/kernel_times.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

namespace stagecraft {
namespace {

constexpr std::array<std::pair<double, double>, 5> kTiles{{{256, 128}, {128, 128}, {128, 64}, {64, 64}, {32, 32}}};
/// Where tiles are few, the libraries divide the depth among several, down to this.
constexpr double kLeastDepth = 512;
constexpr double kMergedChannels = 64;

/// The product that gives a gradient, as one of the same form.
ProductShape turned(ProductShape shape, Product which) {
  if (which == Product::weight_gradient) std::swap(shape.rows, shape.depth);
  if (which == Product::input_gradient)
    shape.columns = std::exchange(shape.depth, shape.columns * shape.taps) / shape.taps;
  return shape;
}

bool is_mergeable(double channels) {
  return channels <= kMergedChannels && std::has_single_bit(static_cast<unsigned>(channels));
}

bool is_aligned(double size) { return std::fmod(size, 8) == 0; }

}  // namespace

double peak_flops(const DataSheet& device, Arithmetic arithmetic) {
  if (arithmetic == Arithmetic::fp16) return device.fp16_flops.value_or(device.bf16_flops);
  if (arithmetic == Arithmetic::tf32) return std::max(device.fp32_flops, device.bf16_flops / 2);
  return arithmetic == Arithmetic::bf16 ? device.bf16_flops : device.fp32_flops;
}

KernelTimes::KernelTimes(const DataSheet& device, const Constants& constants)
    : device_(device),
      constants_(constants),
      shares_(constants.peaks.at(static_cast<std::size_t>(device.architecture))) {
  if (device.efficiency) shares_.fp32 = shares_.tensor = shares_.attention = shares_.memory = *device.efficiency;
}

bool KernelTimes::uses_tensor_cores(Arithmetic arithmetic) const {
  return peak_flops(device_, arithmetic == Arithmetic::tf32 ? Arithmetic::bf16 : arithmetic) > device_.fp32_flops;
}

KernelTime KernelTimes::traffic(double bytes) const {
  return bytes > 0 ? KernelTime{constants_.kernel_start + bytes / bandwidth(), bytes / bandwidth()} : KernelTime();
}

double KernelTimes::waves_of(double tiles) const {
  const double waves = tiles / device_.multiprocessors;
  return std::lerp(std::max(1.0, waves), std::ceil(waves), constants_.products.wave_share);
}

// Each multiprocessor takes one tile of the result at a time. Large tiles run faster, and small ones fill the GPU
// sooner.
KernelTime KernelTimes::tiled(const ProductShape& shape, Arithmetic arithmetic) const {
  const bool tensor = uses_tensor_cores(arithmetic);
  const double rate =
      peak_flops(device_, arithmetic) * (tensor ? shares_.tensor : shares_.fp32) / device_.multiprocessors;
  const double half_side = constants_.products.half_side.at(tensor ? 1 : 0),
               ramp = constants_.products.ramp_depth.at(tensor ? 1 : 0);
  const auto slowdown = [&](double height, double width) {
    const double ratio = half_side * (height + width) / (2 * height * width);
    return 1 + ratio * ratio;
  };
  const auto [narrow, wide] = std::minmax(shape.rows, shape.columns);
  KernelTime best{std::numeric_limits<double>::infinity()};
  for (const auto& [height, width] : kTiles) {
    const double tiles = shape.batches * std::ceil(wide / height) * std::ceil(narrow / width);
    const double parts = std::clamp(std::floor(device_.multiprocessors / tiles), 1.0,
                                    std::max(1.0, std::floor(shape.depth / kLeastDepth)));
    const double each = 2 * height * width * (shape.depth / parts + ramp) / rate * slowdown(height, width) /
                        slowdown(kTiles[0].first, kTiles[0].second);
    if (const double seconds = waves_of(tiles * parts) * each; seconds < best.seconds)
      best = {seconds, tiles * parts / device_.multiprocessors * each};
  }
  return best;
}

KernelTime KernelTimes::with_traffic(const KernelTime& computing, double bytes) const {
  const double exponent = constants_.products.overlap, moving = bytes / bandwidth();
  const double seconds = std::pow(std::pow(computing.seconds, exponent) + std::pow(moving, exponent), 1 / exponent);
  return {constants_.kernel_start + seconds, std::max(moving, seconds * computing.filled / computing.seconds)};
}

KernelTime KernelTimes::product(const ProductShape& shape, Product which, Arithmetic arithmetic, double bytes) const {
  const bool is_slow = uses_tensor_cores(arithmetic) && !(is_aligned(shape.depth) && is_aligned(shape.columns));
  return with_traffic(tiled(turned(shape, which), arithmetic) * (is_slow ? constants_.products.unaligned : 1), bytes);
}

KernelTime KernelTimes::convolution(const ProductShape& shape, Product which, Arithmetic arithmetic, double bytes,
                                    bool channels_last) const {
  const LayerConstants& layers = constants_.layers;
  const std::size_t layout = channels_last ? 1 : 0;
  if (shape.batches > 1 && shape.depth == shape.taps) {
    const double seconds = 2 * shape.batches * shape.rows * shape.depth * shape.columns / device_.fp32_flops *
                           layers.depthwise_arithmetic.at(layout);
    return traffic(bytes * layers.depthwise_passes.at(layout)) + KernelTime{seconds, seconds};
  }
  const bool tensor = uses_tensor_cores(arithmetic);
  ProductShape dense = shape;
  double slowdown = layers.convolution;
  if (shape.batches > 1) {
    const bool merges = is_mergeable(shape.columns) && is_mergeable(shape.depth / shape.taps);
    const double merged = merges ? std::min(shape.batches, kMergedChannels / shape.columns) : 1;
    dense = {shape.kind, shape.batches / merged, shape.rows, shape.depth * merged, shape.columns * merged, shape.taps};
    slowdown *= (merges ? layers.merged_groups : layers.single_groups).at(layout);
  }
  if (!tensor && shape.taps == 9 && !shape.strided) slowdown *= layers.winograd;
  if (tensor && !is_aligned(shape.depth / shape.taps) && shape.batches == 1) slowdown *= constants_.products.unaligned;
  if (which == Product::input_gradient && shape.strided) slowdown *= layers.strided_gradient;
  if (which == Product::weight_gradient) slowdown *= layers.weight_gradient;
  return with_traffic(tiled(turned(dense, which), arithmetic) * slowdown, bytes) +
         traffic(tensor && !channels_last ? layers.transposes * bytes : 0);
}

KernelTime KernelTimes::attention(const ProductShape& shape, Arithmetic arithmetic, double bytes) const {
  constexpr double kQueries = 128;  // of a tile
  const double share =
      uses_tensor_cores(arithmetic) ? shares_.attention : shares_.fp32 * shares_.attention / shares_.tensor;
  const double tiles = shape.batches * std::ceil(shape.rows / kQueries),
               keys = shape.columns * (shape.causal ? 0.5 : 1);
  const double each = 4 * kQueries * (keys + constants_.products.attention_ramp) * shape.depth *
                      device_.multiprocessors / (peak_flops(device_, arithmetic) * share);
  return with_traffic({waves_of(tiles) * each, tiles / device_.multiprocessors * each}, bytes);
}

}  // namespace stagecraft
