// The CPU's kernels against the library's, and against what one core can multiply and move. With the argument `limit`
// it prints only the floating-point operations that one core can do in a second.

#include <ATen/ops/batch_norm.h>
#include <ATen/ops/rand.h>
#include <fmt/ranges.h>

#include <cstring>

#include "core/base/clock.h"
#include "core/device/backend.h"
#include "core/engine/runtime/layer_streams.h"
#include "core/engine/state/kernel_choices.h"
#include "core/engine/state/tuned_weight.h"
#include "kernels/cpu/batch_norm.h"

namespace stagecraft {
namespace {

constexpr std::int64_t kSamples = 32;

double best_seconds(const std::function<void()>& work, int repeats = 7) {
  double best = kUnlimited;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    const double start = clock_seconds();
    work();
    best = std::min(best, clock_seconds() - start);
  }
  return best;
}

/// Independent multiply-adds on registers. Inlined into a function for an instruction set, it uses that set.
template <typename Vector>
[[gnu::always_inline]] inline double multiply_adds() {
  constexpr int kChains = 12, kSteps = 2'000'000;
  static volatile float seed = 0.5F;
  const Vector factor = Vector{} + seed;
  Vector sums[kChains];
  for (int i = 0; i < kChains; ++i) sums[i] = factor * static_cast<float>(i);
  for (int step = 0; step < kSteps; ++step) {
#pragma GCC unroll 12
    for (Vector& sum : sums) sum = sum * factor + factor;
  }
  float total = 0;
  for (const Vector& sum : sums) total += sum[0];
  seed = total / (2 * kChains);
  return 2.0 * kChains * kSteps * sizeof(Vector) / sizeof(float);
}

using Floats4 [[gnu::vector_size(16)]] = float;
using Floats8 [[gnu::vector_size(32)]] = float;
using Floats16 [[gnu::vector_size(64)]] = float;
[[gnu::target("avx2,fma")]] double multiply_adds_8() { return multiply_adds<Floats8>(); }
[[gnu::target("avx512f")]] double multiply_adds_16() { return multiply_adds<Floats16>(); }

struct Limits {
  double flops = 0, bytes = 0;  ///< per second
};

Limits measure_limits() {
  const int lanes = kernels::cpu::supported_routines().front().lanes;
  double flops = 0;
  const auto multiply = [&] {
    flops = lanes == 16 ? multiply_adds_16() : lanes == 8 ? multiply_adds_8() : multiply_adds<Floats4>();
  };
  const double seconds = best_seconds(multiply, 300);  // long enough to meet the machine at its fastest
  const at::Tensor from = at::rand({64 << 20}), to = from.clone();
  const double copying = best_seconds([&] { std::memcpy(to.data_ptr(), from.data_ptr(), from.nbytes()); });
  return {flops / seconds, 2 * static_cast<double>(from.nbytes()) / copying};
}

void print_row(const std::string& layer, const KernelChoice& it, double flops, double bytes, const Limits& limits) {
  fmt::println("{:38}{:17}{:12}{:7.2f}{:9.2f}{:7.2f}{:7.0f}%{:7.0f}%", layer, it.product, it.algorithm,
               1e3 * it.seconds, 1e3 * it.library_seconds, it.library_seconds / it.seconds,
               100 * flops / it.seconds / limits.flops, 100 * bytes / it.seconds / limits.bytes);
}

at::Tensor random_images(std::int64_t count, std::int64_t channels, std::int64_t side) {
  return at::rand({count, channels, side, side}).contiguous(at::MemoryFormat::ChannelsLast);
}

struct Case {
  std::int64_t side, inputs, outputs, filter, stride, groups = 1;
};

void bench_layer(const Case& it, const Limits& limits) {
  const Layer layer{.kind = Layer::Kind::convolution,
                    .stride = {it.stride, it.stride},
                    .padding = {it.filter / 2, it.filter / 2},
                    .dilation = {1, 1},
                    .output_padding = {0, 0},
                    .groups = it.groups};
  const LayerTensors tensors{random_images(kSamples, it.inputs, it.side),
                             random_images(kSamples, it.outputs, it.side / it.stride),
                             random_images(it.outputs, it.inputs / it.groups, it.filter)};
  KernelChoices uncached({});
  TunedWeight tuned(&uncached);
  for (const auto product :
       {kernels::Product::forward, kernels::Product::input_gradient, kernels::Product::weight_gradient})
    tuned.kernel(layer, product, tensors);
  Costs costs{.nodes = {{}}};
  tuned.report(0, tensors.weight, tensors.weight.clone(), costs);
  for (const KernelChoice& choice : costs.kernels) {
    const double share = static_cast<double>(choice.samples) / kSamples;
    print_row(fmt::format("{0}x{0}{1}, {2} to {3} at {4}x{4}{5}", it.filter, it.groups > 1 ? " depthwise" : "",
                          it.inputs, it.outputs, it.side, it.stride > 1 ? "/2" : ""),
              choice, 2 * share * static_cast<double>(tensors.gradient.numel() * tensors.weight[0].numel()),
              share * static_cast<double>(tensors.input.nbytes() + tensors.gradient.nbytes()) +
                  static_cast<double>(tensors.weight.nbytes()),
              limits);
  }
}

void bench_norm(const Limits& limits) {
  constexpr int kChannels = 256;
  const auto images = [] { return random_images(kSamples, kChannels, 32); };
  const at::Tensor input = images().requires_grad_(), residual = images(), gradient = images(), first = images(),
                   second = images();
  const at::Tensor weight = at::rand({kChannels}).requires_grad_(), moments = at::rand({2, kChannels});
  const kernels::cpu::BatchNorm norm{.rows = input.numel() / kChannels,
                                     .channels = kChannels,
                                     .input = input.data_ptr<float>(),
                                     .weight = weight.data_ptr<float>(),
                                     .epsilon = 1e-5,
                                     .low = 0,
                                     .mean = moments[0].data_ptr<float>(),
                                     .variance = moments[1].data_ptr<float>()};
  KernelChoice choice{.product = "both passes", .algorithm = "fused"};
  choice.seconds = best_seconds([&] {
    kernels::cpu::run_forward({}, norm, residual.data_ptr<float>(), first.data_ptr<float>());
    kernels::cpu::run_backward(
        {}, norm,
        {first.data_ptr<float>(), gradient.data_ptr<float>(), second.data_ptr<float>(), first.data_ptr<float>()});
  });
  choice.library_seconds = best_seconds([&] {
    input.mutable_grad().reset();
    at::batch_norm(input, weight, {}, {}, {}, true, 0, 1e-5, false).add_(residual).relu_().backward(gradient);
  });
  // Forward, it reads three tensors and writes one; backward, five and two.
  print_row("BatchNorm, add, ReLU, 256 at 32x32", choice, 0, 11 * static_cast<double>(input.nbytes()), limits);
}

}  // namespace
}  // namespace stagecraft

int main(int count, char** arguments) {
  using namespace stagecraft;
  prepare_process();
  const auto backend = make_backend("cpu", join_cluster(), 1);
  const auto stream = backend->make_stream(0, {.lanes = backend->machine().cores});
  become_lane(*stream);
  const Limits limits = measure_limits();
  if (count > 1 && std::string_view(arguments[1]) == "limit") {
    fmt::println("{}", limits.flops);
    return 0;
  }
  fmt::println(
      "{}: {:.0f} GFLOP/s of multiply-adds, {:.1f} GB/s read and written in a copy.\n"
      "Operations are counted as in a direct convolution, and a tensor in the cache moves faster than the copy.\n",
      stream->convolver()->hardware(), limits.flops / 1e9, limits.bytes / 1e9);
  fmt::println("{:38}{:17}{:12}{:>7}{:>9}{:>7}{:>8}{:>8}", "Layer", "Product", "Kernel", "ms", "library", "gain",
               "of FMA", "of copy");
  for (const Case& it : std::initializer_list<Case>{{32, 64, 64, 3, 1},
                                                    {16, 128, 128, 3, 1},
                                                    {8, 256, 256, 3, 1},
                                                    {4, 512, 512, 3, 1},
                                                    {16, 128, 256, 3, 2},
                                                    {32, 64, 256, 1, 1},
                                                    {8, 1024, 256, 1, 1},
                                                    {32, 144, 144, 3, 1, 144},
                                                    {32, 144, 144, 3, 2, 144},
                                                    {16, 240, 240, 5, 1, 240},
                                                    {16, 192, 192, 7, 1, 192}})
    bench_layer(it, limits);
  bench_norm(limits);
}
