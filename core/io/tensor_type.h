#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace stagecraft {

enum class DType {
  boolean,
  uint8,
  int8,
  int16,
  int32,
  int64,
  float16,
  bfloat16,
  float32,
  float64,
  complex64,
  complex128
};

using Shape = std::vector<std::int64_t>;

struct TensorType {
  DType dtype = DType::float32;
  Shape shape;

  std::int64_t elements() const;
  std::int64_t bytes() const;
  bool operator==(const TensorType&) const = default;
};

int size_of(DType dtype);
/// Floating-point and complex types: those that can have a gradient.
bool is_differentiable(DType dtype);
std::string_view name_of(DType dtype);
/// "3x32x32", or "scalar"
std::string format_shape(const Shape& shape);

}  // namespace stagecraft
