#include "core/model/pt2/pt2_types.h"

#include <array>
#include <limits>
#include "core/base/hash.h"

namespace stagecraft::pt2 {
namespace {

constexpr double kMaxElements = 1e15;
constexpr int kStridedLayout = 7;

double read_float(const Json& number) {
  if (!number.is_string()) return number.get<double>();
  if (number == "NaN") return std::numeric_limits<double>::quiet_NaN();
  return (number == "-Infinity" ? -1 : 1) * std::numeric_limits<double>::infinity();
}

Argument read_single(const std::string& kind, const Json& content, const Lookup& lookup) {
  if (kind == "as_none") return {};
  if (kind == "as_tensor") return {Ref{lookup(content.at("name"))}};
  if (kind == "as_name") return {Ref{lookup(content)}};
  if (kind == "as_int") return {read_integer(content)};
  if (kind == "as_float") return {read_float(content)};
  if (kind == "as_bool") return {content.get<bool>()};
  if (kind == "as_string") return {content.get<std::string>()};
  if (kind == "as_complex") return {std::complex(read_float(content.at("real")), read_float(content.at("imag")))};
  if (kind == "as_scalar_type") return {read_dtype(content)};
  if (kind == "as_device") return {ThisDevice{}};
  if (kind == "as_layout" && content == kStridedLayout) return {StridedLayout{}};
  if (kind == "as_memory_format" && content >= 1 && content <= 4)
    return {static_cast<MemoryFormat>(content.get<int>() - 1)};
  if (kind.starts_with("as_sym_") || kind == "as_optional_tensor") return read_argument(content, lookup);
  reject("it has an argument of the kind '{}' that Stagecraft cannot pass", kind);
}

}  // namespace

std::int64_t read_integer(const Json& number) {
  if (!number.is_number_integer()) reject("it has {:.40} where an integer belongs. Export it again", number.dump());
  return number.get<std::int64_t>();
}

DType read_dtype(const Json& code) {
  // By the exporter's numbers, which are not c10's.
  constexpr std::array<std::optional<DType>, 14> kByCode{
      std::nullopt,     DType::uint8,      DType::int8,    DType::int16,   DType::int32,
      DType::int64,     DType::float16,    DType::float32, DType::float64, std::nullopt,
      DType::complex64, DType::complex128, DType::boolean, DType::bfloat16};
  const auto index = static_cast<std::size_t>(read_integer(code));
  if (index >= kByCode.size() || !kByCode[index])
    reject("it uses tensor type {}, which Stagecraft cannot train", index);
  return *kByCode[index];
}

std::int64_t read_size(const Json& size) {
  if (size.contains("as_int")) return read_integer(size["as_int"]);
  // A size that depends on the data has no example.
  const Json hint = size.at("as_expr").value("hint", Json());
  return hint.is_null() ? 1 : read_integer(hint.at("as_int"));
}

Shape read_sizes(const Json& sizes) {
  Shape shape;
  for (const Json& size : sizes) {
    shape.push_back(read_size(size));
    if (shape.back() < 0 || static_cast<double>(shape.back()) > kMaxElements)
      reject("it has a tensor with the size or stride {}", shape.back());
  }
  return shape;
}

Value read_tensor(const std::string& name, const Json& meta) {
  Value value{name, true, {read_dtype(meta.at("dtype")), read_sizes(meta.at("sizes"))}, read_sizes(meta.at("strides"))};
  const Shape& shape = value.type.shape;
  if (value.strides.size() != shape.size()) reject("its tensor '{}' has more sizes than strides, or fewer", name);
  for (const Json& size : meta["sizes"]) {
    value.dynamic.push_back(size.contains("as_expr"));
    value.symbols.push_back(value.dynamic.back() ? hash_text(size["as_expr"].value("expr_str", Json()).dump()) : 0);
  }
  double elements = 1;
  bool row_major = true;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    row_major &= shape[axis] == 1 || static_cast<double>(value.strides[axis]) == elements;
    elements *= static_cast<double>(std::max<std::int64_t>(shape[axis], 1));
  }
  if (elements > kMaxElements) reject("its tensor '{}' has over {} elements", name, kMaxElements);
  if (row_major) value.strides.clear();
  return value;
}

Argument read_argument(const Json& argument, const Lookup& lookup) {
  if (!argument.is_object() || argument.size() != 1) reject("it has an argument of no known kind");
  const std::string& kind = argument.begin().key();
  const Json& content = argument.front();
  if (!content.is_array() || kind == "as_none") return read_single(kind, content, lookup);
  const std::string element_kind = kind.substr(0, kind.size() - 1);
  Argument::List list;
  for (const Json& element : content) list.push_back(read_single(element_kind, element, lookup));
  return {std::move(list)};
}

}  // namespace stagecraft::pt2
