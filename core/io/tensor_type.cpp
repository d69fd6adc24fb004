#include "core/io/tensor_type.h"

#include <fmt/ranges.h>

#include <array>
#include <numeric>

namespace stagecraft {
namespace {

struct DTypeFacts {
  std::string_view name;
  int size;
};

constexpr std::array<DTypeFacts, 12> kDTypes{{{"bool", 1},
                                              {"uint8", 1},
                                              {"int8", 1},
                                              {"int16", 2},
                                              {"int32", 4},
                                              {"int64", 8},
                                              {"float16", 2},
                                              {"bfloat16", 2},
                                              {"float32", 4},
                                              {"float64", 8},
                                              {"complex64", 8},
                                              {"complex128", 16}}};

}  // namespace

std::int64_t TensorType::elements() const {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies<>());
}

std::int64_t TensorType::bytes() const { return elements() * size_of(dtype); }

int size_of(DType dtype) { return kDTypes[static_cast<std::size_t>(dtype)].size; }

bool is_differentiable(DType dtype) { return dtype >= DType::float16; }

std::string_view name_of(DType dtype) { return kDTypes[static_cast<std::size_t>(dtype)].name; }

std::string format_shape(const Shape& shape) {
  return shape.empty() ? "scalar" : fmt::format("{}", fmt::join(shape, "x"));
}

}  // namespace stagecraft
