#include "kernels/cuda/kernels.h"

#include <gtest/gtest.h>

#include "tests/gpu/device.h"
#include "tests/gpu/norm_problem.h"
#include "tests/kernels/cuda/cases.h"
#include "tests/kernels/fused_problems.h"

namespace stagecraft::kernels::cuda {
namespace {

class OnGpu : public ::testing::Test {
 protected:
  void SetUp() override {
    int count = 0;
    if (const cudaError_t error = cudaGetDeviceCount(&count); error != cudaSuccess) {
      GTEST_SKIP() << "No GPU: " << cudaGetErrorString(error);
    }
    stream_ = make_stream();
    convolver_ = make_convolver(stream_.get());
  }

  /// Every tiling of every product. With `replay`, a graph must then give the same bits.
  void check_all(const std::vector<Convolution>& shapes, bool replay = false) {
    for (const Convolution& shape : shapes) {
      const int shift = ++seed_ % 5 == 0 ? 1 : 0;
      for (const Product product : reference::kProducts) {
        const reference::Problem problem(shape, product, seed_, seed_ % 3 != 0);
        const Floats input(problem.input, shift), gradient(problem.gradient, shift), weights(problem.weights, shift);
        const Floats bias(problem.bias, shift), result(problem.start, shift);
        const Operands operands{input.data(), gradient.data(), weights.data(), bias.data(), result.data()};
        const std::vector<Candidate> candidates = convolver_->candidates(shape, product);
        ASSERT_FALSE(candidates.empty());
        for (const Candidate& candidate : candidates) {
          const Kernel kernel{shape, product, candidate.tiling};
          result.assign(problem.start);
          convolver_->run(kernel, operands);
          const std::vector<float> first = result.values();
          EXPECT_LE(problem.error(first), reference::kTolerance) << describe(kernel);
          if (!replay) continue;
          const auto graph = capture(stream_.get(), [&] { convolver_->run(kernel, operands); });
          result.assign(problem.start);
          must(cudaGraphLaunch(graph.get(), stream_.get()));
          EXPECT_TRUE(result.values() == first) << describe(kernel);
        }
      }
    }
  }

  /// A second run must give the same bits.
  void check_norms(const std::vector<NormCase>& cases) const {
    int multiprocessors = 0;
    must(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
    for (const NormCase& form : cases) {
      const NormProblem problem(form, multiprocessors);
      const auto outcome = [&] {
        const Floats memory(problem.memory);
        must(run(problem.forward(memory.data()), stream_.get()));
        must(run(problem.backward(memory.data()), stream_.get()));
        return memory.values();
      };
      const std::vector<float> first = outcome(), second = outcome();
      problem.check(first);
      EXPECT_TRUE(std::ranges::equal(std::as_bytes(std::span(first)), std::as_bytes(std::span(second))));
    }
  }

  void check_fused(std::int64_t rows) const {
    for (const reference::FusedProblem& problem : reference::fused_problems(rows)) {
      const Floats memory(problem.memory);
      for (const Fused& pass : problem.passes(memory.data())) must(run(pass, stream_.get()));
      problem.check(memory.values());
    }
  }

  Owned<cudaStream_t> stream_{nullptr, cudaStreamDestroy};
  std::unique_ptr<Convolver> convolver_;
  unsigned seed_ = 0;
};

TEST_F(OnGpu, TiledKernelsMatchFloat64) {
  for (const int stride : {1, 2}) check_all(dense_cases(stride, 12));
}

TEST_F(OnGpu, DepthwiseKernelsMatchFloat64) {
  for (const int filter : {3, 5, 7}) {
    for (const int stride : {1, 2}) check_all(depthwise_cases(filter, stride, 5));
  }
}

TEST_F(OnGpu, LargeLayersMatchFloat64AndTheirOwnReplay) {
  check_all({dense(16, 32, 32, 32), dense(4, 4, 512, 512), dense(8, 16, 64, 128, 2), depthwise(32, 32, 96, 3),
             depthwise(16, 16, 144, 5, 2), depthwise(16, 14, 96, 7)},
            true);
}

TEST_F(OnGpu, BatchNormMatchesFloat64) { check_norms(norm_cases({{5, 8}, {700, 24}, {333, 136}})); }

TEST_F(OnGpu, BatchNormOfLargeLayersMatchesFloat64) { check_norms(norm_cases({{100'003, 40}, {1568, 2048}})); }

TEST_F(OnGpu, FusedKernelsMatchFloat64) { check_fused(5); }

TEST_F(OnGpu, FusedKernelsOfLargeLayersMatchFloat64) { check_fused(8300); }  // more than one turn of the grid

TEST_F(OnGpu, TheUpdateIsTheHosts) {
  constexpr int kCount = 1'100'003;  // more than one turn of the grid
  for (const bool adamw : {false, true}) {
    std::mt19937 random(1);
    std::vector<float> weights = reference::random_floats(kCount, random), first(kCount), second(adamw ? kCount : 0);
    std::vector<float> gradients = reference::random_floats(kCount, random), squared_norm{25};
    const Floats gpu_weights(weights), gpu_gradients(gradients), gpu_first(first), gpu_second(second);
    const Floats gpu_norm(squared_norm);
    const auto update = [](float* values, float* slopes, float* moment, float* squares, const float* norm) {
      return Update{values, slopes, moment, squares, kCount, norm, 1, 0.5F, 0.1F, 0.9F, 0.1F, 0.001F};
    };
    must(run(update(gpu_weights.data(), gpu_gradients.data(), gpu_first.data(), gpu_second.data(), gpu_norm.data()),
             stream_.get()));
    const Update host =
        update(weights.data(), gradients.data(), first.data(), adamw ? second.data() : nullptr, squared_norm.data());
    for (int i = 0; i < kCount; ++i) update_element(host, clip_factor(host), i);
    const std::vector<double> expected(weights.begin(), weights.end());
    EXPECT_LE(reference::relative_error(gpu_weights.values(), expected), reference::kTolerance);
    EXPECT_TRUE(gpu_gradients.values() == std::vector<float>(kCount));
  }
}

TEST_F(OnGpu, TheDropoutMaskIsTheHosts) {
  constexpr int kCount = 1'100'003;
  std::vector<float> mask(kCount, reference::kPoison);
  const Floats gpu_mask(mask);
  must(run(DropoutMask{gpu_mask.data(), kCount, 7, 0.2F}, stream_.get()));
  for (int i = 0; i < kCount; ++i) mask_element({mask.data(), kCount, 7, 0.2F}, i);
  EXPECT_TRUE(gpu_mask.values() == mask);
}

}  // namespace
}  // namespace stagecraft::kernels::cuda
