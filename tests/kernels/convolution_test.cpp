#include <fmt/format.h>
#include <gtest/gtest.h>

#include <set>

#include <cstring>
#include "kernels/cpu/convolver.h"
#include "tests/kernels/reference.h"

namespace stagecraft::kernels {
namespace {

std::string describe(const Convolver& convolver, const Kernel& kernel) {
  const auto& [samples, rows, columns, ins, outs, groups, widened, transposed] = kernel.shape;
  const auto& [algorithm, block, thread, virtual_threads] = kernel.tiling;
  const auto axis = [](const Axis& it) {
    return fmt::format("{{{}, {}, {}, {}, {}}}", it.size, it.filter, it.stride, it.padding, it.dilation);
  };
  return fmt::format("{}: {{{}, {}, {}, {}, {}, {}}}, product {}, algorithm {}, block {}x{}x{}, thread {}x{}x{}",
                     convolver.hardware(), samples, axis(rows), axis(columns), ins, outs, groups,
                     static_cast<int>(kernel.product), static_cast<int>(algorithm), block.rows, block.columns,
                     block.channels, thread.rows, thread.columns, thread.channels);
}

std::vector<float> result_of(const Convolver& convolver, const Kernel& kernel, const reference::Problem& problem) {
  std::vector<float> result = problem.start;
  Operands operands = problem.operands(result.data());
  const bool sums = kernel.product == Product::weight_gradient;
  std::vector<float> packed(convolver.packed_floats(kernel), sums ? 0 : reference::kPoison);
  if (!packed.empty() && sums) operands.result = packed.data();
  if (!packed.empty() && !sums) {
    convolver.pack(kernel, operands.weights, packed.data());
    operands.weights = packed.data();
  }
  convolver.run(kernel, operands);
  if (!packed.empty() && sums) {
    convolver.unpack(kernel, packed.data(), result.data());
    EXPECT_EQ(std::ranges::count(packed, 0.0F), std::ssize(packed));
  }
  return result;
}

/// Holds every tiling of every instruction set against the reference, and returns the algorithms that it met.
std::set<Algorithm> check(const Convolution& shape, unsigned seed) {
  std::set<Algorithm> met;
  for (const Product product : reference::kProducts) {
    const reference::Problem problem(shape, product, seed, seed % 3 != 0);
    for (const cpu::Routines& routines : cpu::supported_routines()) {
      const auto convolver = cpu::make_convolver("test", {static_cast<int>(++seed % 3 + 1), &routines});
      for (const Candidate& candidate : convolver->candidates(shape, product)) {
        const Kernel kernel{shape, product, candidate.tiling};
        EXPECT_LE(problem.error(result_of(*convolver, kernel, problem)), reference::kTolerance)
            << describe(*convolver, kernel);
        EXPECT_GT(candidate.cost, 0) << describe(*convolver, kernel);
        met.insert(candidate.tiling.algorithm);
      }
    }
  }
  return met;
}

class RandomShapes : public ::testing::Test {
 protected:
  int between(int low, int high) { return low + static_cast<int>(random_() % (high - low + 1)); }

  Axis axis(int filter, int stride, int dilation, int most) {
    const int padding = between(0, filter - 1);
    const int least = std::max(1, dilation * (filter - 1) + 1 - 2 * padding);
    return {between(least, std::max(least, most)), filter, stride, padding, dilation};
  }

  std::mt19937 random_{7};
};

TEST_F(RandomShapes, Dense3x3) {
  std::set<Algorithm> met;
  for (unsigned seed = 0; seed < 30; ++seed)
    met.merge(check({between(1, 4), axis(3, 1, 1, 14), axis(3, 1, 1, 14), between(1, 40), between(1, 70)}, seed));
  EXPECT_EQ(met, (std::set{Algorithm::matrix, Algorithm::winograd_2, Algorithm::winograd_4}));
}

TEST_F(RandomShapes, AnyFilterStrideDilationAndGroups) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    const auto any = [&] { return axis(between(1, 5), between(1, 3), between(1, 2), 12); };
    const int groups = seed % 2 == 0 ? 1 : between(2, 3);
    const Convolution shape{between(1, 4), any(), any(), groups * between(1, 19), groups * between(2, 35), groups};
    EXPECT_TRUE(check(shape, seed).contains(Algorithm::matrix));
  }
}

TEST_F(RandomShapes, Depthwise) {
  for (unsigned seed = 0; seed < 48; ++seed) {
    const int filter = 3 + 2 * static_cast<int>(seed % 3), stride = 1 + static_cast<int>(seed / 3 % 2);
    const int channels = between(2, seed < 42 ? 40 : 130), most = seed % 7 == 0 ? 40 : 10;
    const Convolution shape{
        between(1, 3), axis(filter, stride, 1, most), axis(filter, stride, 1, most), channels, channels, channels};
    EXPECT_EQ(check(shape, seed), std::set{Algorithm::depthwise});
  }
}

TEST_F(RandomShapes, LinearLayers) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    const Convolution shape{between(1, seed < 6 ? 3 : 300), {}, {}, between(1, 300), between(1, 90)};
    EXPECT_EQ(check(shape, seed), (std::set{Algorithm::matrix, Algorithm::dense}));
  }
}

/// As a dense product takes a tensor: with its axes swapped if it has so many `rows`, and packed into bf16 if `narrow`.
std::vector<float> stored(const std::vector<float>& values, bool narrow, std::size_t rows = 1) {
  std::vector<float> result(values.size());
  for (std::size_t i = 0, columns = values.size() / rows; i < values.size(); ++i)
    result[i % columns * rows + i / columns] = values[i];
  if (!narrow) return result;
  std::vector<std::uint16_t> halves(values.size() + values.size() % 2);
  cpu::Cores().routines->narrow(result.data(), halves.data(), std::ssize(values));
  result.resize(halves.size() / 2);
  if (!result.empty()) std::memcpy(result.data(), halves.data(), 2 * halves.size());
  return result;
}

std::vector<float> dense_result(const Convolver& convolver, const Kernel& kernel, const reference::Problem& problem) {
  const Convolution& shape = kernel.shape;
  const bool sums = kernel.product == Product::weight_gradient;
  const std::size_t rows = shape.transposed ? shape.out_channels : 1;
  const auto input = stored(problem.input, shape.widened), gradient = stored(problem.gradient, shape.widened);
  const auto weights = stored(problem.weights, false, rows);
  std::vector<float> result = stored(problem.start, shape.widened && !sums, sums ? rows : 1);
  convolver.run(kernel, {input.data(), gradient.data(), weights.data(), problem.operands(nullptr).bias, result.data()});
  if (sums || !shape.widened) return stored(result, false, sums && shape.transposed ? shape.in_channels : 1);
  std::vector<float> wide(problem.start.size());
  cpu::Cores().routines->widen(reinterpret_cast<const std::uint16_t*>(result.data()), wide.data(), std::ssize(wide));
  return wide;
}

TEST(DenseProduct, TakesBf16AndTransposedWeightsAcrossItsBlocks) {
  std::set<Algorithm> met;
  unsigned seed = 0;
  for (const auto& [rows, ins, outs] :
       {std::tuple(1, 1, 1), {7, 531, 33}, {601, 21, 18}, {5, 17, 1601}, {13, 1550, 3}}) {
    for (const auto& [widened, transposed] : {std::pair(false, true), {true, false}, {true, true}}) {
      const Convolution shape{rows, {}, {}, ins, outs, 1, widened, transposed};
      for (const Product product : reference::kProducts) {
        const reference::Problem problem(shape, product, ++seed);
        reference::Problem rounded = problem;
        for (std::vector<float>* it : {&rounded.input, &rounded.gradient, &rounded.weights}) {
          if (widened) cpu::Cores().routines->round(it->data(), it->data(), std::ssize(*it));
        }
        rounded.expected = reference::compute(shape, product, rounded.operands(rounded.start.data()));
        for (const cpu::Routines& routines : cpu::supported_routines()) {
          const auto convolver = cpu::make_convolver("test", {static_cast<int>(++seed % 3 + 1), &routines});
          for (const Candidate& candidate : convolver->candidates(shape, product)) {
            const Kernel kernel{shape, product, candidate.tiling};
            EXPECT_LE(rounded.error(dense_result(*convolver, kernel, problem)),
                      widened && product != Product::weight_gradient ? 0x1p-8 : reference::kTolerance)
                << describe(*convolver, kernel) << (widened ? " bf16" : "") << (transposed ? " transposed" : "");
            met.insert(candidate.tiling.algorithm);
          }
        }
      }
    }
  }
  EXPECT_EQ(met, (std::set{Algorithm::dense, Algorithm::dense_bf16}));
}

TEST(Convolution, PaddingBeyondTheFilter) {
  EXPECT_FALSE(check({2, {3, 1, 1, 2}, {2, 3, 2, 4}, 5, 7}, 1).empty());
  EXPECT_FALSE(check({2, {3, 3, 1, 4}, {2, 3, 1, 5}, 5, 5, 5}, 2).empty());
  EXPECT_FALSE(check({2, {3, 3, 2, 4}, {2, 3, 2, 5}, 5, 5, 5}, 3).empty());
}

TEST(Convolution, WideLayersTransformTheirFiltersInBlocks) {
  const Axis side{5, 3, 1, 1};
  EXPECT_TRUE(check({2, side, {3, 3, 1, 1}, 259, 267}, 1).contains(Algorithm::winograd_4));
  EXPECT_FALSE(check({3, {2}, {1}, 530, 1100}, 2).empty());
}

TEST(Convolution, ManyTilesTakeSeveralBlocks) {
  const Axis side{30, 3, 1, 1};
  EXPECT_TRUE(check({5, side, side, 3, 9}, 1).contains(Algorithm::winograd_4));
}

}  // namespace
}  // namespace stagecraft::kernels
