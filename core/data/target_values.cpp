#include "core/data/target_values.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

#include "core/io/byte_source.h"

namespace stagecraft {
namespace {

constexpr std::int64_t kTargetsPerRead = 1 << 16;
/// Probabilities are often saved in 16 bits, or with a few decimals.
constexpr double kSumTolerance = 0.02;

struct BrainFloat {
  std::uint16_t bits;
  explicit operator double() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
};

template <typename Number>
std::vector<double> read_as(const ByteSource& bytes, std::int64_t first, std::int64_t count) {
  std::vector<Number> stored(count);
  bytes.read(first * std::int64_t{sizeof(Number)}, std::as_writable_bytes(std::span(stored)));
  std::vector<double> numbers(count);
  std::ranges::transform(stored, numbers.begin(), [](Number it) { return static_cast<double>(it); });
  return numbers;
}

std::vector<double> read_numbers(DType type, const ByteSource& bytes, std::int64_t first, std::int64_t count) {
  switch (type) {
    case DType::boolean:
    case DType::uint8: return read_as<std::uint8_t>(bytes, first, count);
    case DType::int8: return read_as<std::int8_t>(bytes, first, count);
    case DType::int16: return read_as<std::int16_t>(bytes, first, count);
    case DType::int32: return read_as<std::int32_t>(bytes, first, count);
    case DType::int64: return read_as<std::int64_t>(bytes, first, count);
    case DType::float16: return read_as<_Float16>(bytes, first, count);
    case DType::bfloat16: return read_as<BrainFloat>(bytes, first, count);
    case DType::float32: return read_as<float>(bytes, first, count);
    case DType::float64: return read_as<double>(bytes, first, count);
    default: return {NAN};
  }
}

/// Of each line of `size` numbers that lie `stride` apart.
bool lines_sum_to_one(std::span<const double> numbers, std::int64_t size, std::int64_t stride) {
  for (std::int64_t line = 0; line < std::ssize(numbers) / size; ++line) {
    double sum = 0;
    for (std::int64_t i = 0; i < size; ++i) sum += numbers[(line / stride * size + i) * stride + line % stride];
    if (std::abs(sum - 1) > kSumTolerance) return false;
  }
  return true;
}

}  // namespace

void TargetValues::scan(const TensorType& type, const ByteSource& bytes, std::optional<std::int64_t> ignored) {
  const std::int64_t count = type.elements();
  if (count == 0) return;
  const std::int64_t sample = count / type.shape[0],
                     step = std::max(kTargetsPerRead / sample, std::int64_t{1}) * sample;
  sums_to_one.resize(type.shape.size() - 1, true);
  for (std::int64_t done = 0; done < count && (whole || from_zero_to_one()); done += step) {
    const std::vector<double> numbers = read_numbers(type.dtype, bytes, done, std::min(step, count - done));
    for (const double number : numbers) {
      if (ignored && number == static_cast<double>(*ignored)) continue;
      whole &= number == std::floor(number);
      lowest = std::min(lowest, number);
      highest = std::isnan(number) ? INFINITY : std::max(highest, number);
    }
    std::int64_t stride = sample;
    for (std::size_t axis = 0; axis < sums_to_one.size(); ++axis) {
      stride /= type.shape[axis + 1];
      sums_to_one[axis] =
          sums_to_one[axis] && from_zero_to_one() && lines_sum_to_one(numbers, type.shape[axis + 1], stride);
    }
  }
}

std::int64_t TargetValues::classes() const {
  return whole ? static_cast<std::int64_t>(std::min(highest, 0x1p62)) + 1 : 0;
}

}  // namespace stagecraft
