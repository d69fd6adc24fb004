#include "core/io/stored_array.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>
#include <ostream>
#include <utility>

#include "core/base/error.h"
#include "core/base/indices.h"

namespace stagecraft {
namespace {

constexpr std::int64_t kMaxNpyHeaderBytes = 1 << 16;
constexpr std::int64_t kTransposedBytes = 32 << 20;

/// The upper half of a float32.
struct Bfloat16 {
  Bfloat16() = default;
  /// Rounds to the nearest, and ties to even.
  explicit Bfloat16(float value) {
    const auto whole = std::bit_cast<std::uint32_t>(value);
    bits = std::isnan(value) ? 0x7fc0 : (whole + 0x7fff + (whole >> 16 & 1)) >> 16;
  }
  std::uint16_t bits;
};

template <typename Number>
Number widened(Number value) {
  return value;
}
float widened(Bfloat16 value) { return std::bit_cast<float>(std::uint32_t{value.bits} << 16); }

/// False if an integer is too large for its new type.
template <typename From, typename To>
bool convert(const std::vector<std::byte>& stored, std::span<std::byte> out) {
  bool fits = true;
  for (std::size_t i = 0; i < stored.size() / sizeof(From); ++i) {
    From value;
    std::memcpy(&value, &stored[i * sizeof(From)], sizeof(From));
    const auto result = static_cast<To>(widened(value));  // NOLINT(bugprone-signed-char-misuse): an int8 is a number
    if constexpr (std::is_integral_v<To>) fits &= std::in_range<To>(value);
    std::memcpy(&out[i * sizeof(To)], &result, sizeof(To));
  }
  return fits;
}

template <typename To>
auto converter(DType type, bool has_sign, int width) -> bool (*)(const std::vector<std::byte>&, std::span<std::byte>) {
  if constexpr (!std::is_integral_v<To>) {
    if (type == DType::float16) return convert<_Float16, To>;
    if (type == DType::bfloat16) return convert<Bfloat16, To>;
    if (type == DType::float32) return convert<float, To>;
    if (type == DType::float64) return convert<double, To>;
  }
  if (is_differentiable(type)) throw std::invalid_argument(fmt::format("{} cannot be converted", name_of(type)));
  switch (width) {
    case 1: return has_sign ? convert<std::int8_t, To> : convert<std::uint8_t, To>;
    case 2: return has_sign ? convert<std::int16_t, To> : convert<std::uint16_t, To>;
    case 4: return has_sign ? convert<std::int32_t, To> : convert<std::uint32_t, To>;
    default: return has_sign ? convert<std::int64_t, To> : convert<std::uint64_t, To>;
  }
}

/// `kind` is NumPy's letter.
DType holder_of(char kind, int width) {
  if (kind == 'b') return DType::boolean;
  if (kind == 'f') return width == 2 ? DType::float16 : width == 4 ? DType::float32 : DType::float64;
  if (kind == 'u') return width == 1 ? DType::uint8 : DType::int64;
  return width == 1 ? DType::int8 : width == 2 ? DType::int16 : width == 4 ? DType::int32 : DType::int64;
}

std::int64_t elements_of(const Shape& shape) { return TensorType{.shape = shape}.elements(); }

/// The value of a key in the header, a Python dict: {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }
std::string_view after_key(std::string_view header, std::string_view key, const std::string& name) {
  const auto at = header.find(fmt::format("'{}'", key));
  const auto value = at == std::string_view::npos ? at : header.find_first_not_of(": ", at + key.size() + 2);
  if (value == std::string_view::npos) reject("{}: is damaged: its header lacks '{}'. Save it again.", name, key);
  return header.substr(value);
}

Shape parse_shape(std::string_view text, const std::string& name) {
  Shape shape;
  // Python 2 wrote an L after long integers.
  for (auto at = text.find_first_not_of("( "); text.starts_with('(') && at != std::string_view::npos;) {
    if (text[at] == ')') return shape;
    const auto [end, error] = std::from_chars(text.data() + at, text.data() + text.size(), shape.emplace_back());
    if (error != std::errc()) break;
    at = text.find_first_not_of("L, ", end - text.data());
  }
  reject("{}: is damaged: its header has no valid shape. Save it again.", name);
}

}  // namespace

bool is_possible_shape(const Shape& shape, DType dtype) {
  std::int64_t room = std::numeric_limits<std::int64_t>::max() / size_of(dtype);
  for (const std::int64_t size : shape) room = size < 0 ? 0 : room / std::max<std::int64_t>(size, 1);
  return room > 0;
}

StoredArray::StoredArray(const ByteSource& bytes, std::string_view code, Shape shape, bool column_major)
    : bytes_(bytes), code_(code), shape_(std::move(shape)), column_major_(column_major && shape_.size() > 1) {
  constexpr std::array<std::string_view, 12> kNumbers{"b1", "i1", "i2", "i4", "i8", "u1",
                                                      "u2", "u4", "u8", "f2", "f4", "f8"};
  const std::string_view type = code.substr(code.find_first_of("<>|=") == 0 ? 1 : 0);
  if (type.starts_with('O')) {
    reject("{}: holds pickled Python objects, which Stagecraft never runs. Save an array of numbers.", name());
  }
  if (!contains(kNumbers, type)) {
    reject("{}: has the unsupported type {:?}. Convert it to float32 or int64.", name(), code.substr(0, 20));
  }
  width_ = type[1] - '0';
  dtype_ = holder_of(type[0], width_);
  has_sign_ = type[0] == 'i';
  big_endian_ = code.starts_with('>') && width_ > 1;
  if (shape_.size() > kMaxAxes) {
    reject("{}: has {} axes, over the limit of {}. Check the file.", name(), shape_.size(), kMaxAxes);
  }
  // It may be converted to the widest type.
  if (!is_possible_shape(shape_, DType::float64))
    reject("{}: has the impossible shape {}. Copy or save it again.", name(), format_shape(shape_));
  bytes_ = bytes.slice(0, elements_of(shape_) * width_);
}

StoredArray::StoredArray(ByteSource bytes, TensorType type)
    : bytes_(std::move(bytes)),
      shape_(std::move(type.shape)),
      column_major_(false),
      dtype_(type.dtype),
      has_sign_(type.dtype > DType::uint8),
      width_(size_of(type.dtype)) {}

template <typename To>
ByteSource StoredArray::converted() const {
  constexpr std::int64_t kSize = sizeof(To);
  return {name(), bytes_.size() / width_ * kSize,
          [bytes = bytes_, width = width_, swap = big_endian_, convert = converter<To>(dtype_, has_sign_, width_)](
              std::int64_t offset, std::span<std::byte> out) {
            std::vector<std::byte> stored(out.size() / kSize * width);
            bytes.read(offset / kSize * width, stored);
            for (auto at = stored.begin(); swap && at != stored.end(); at += width) std::reverse(at, at + width);
            if (!convert(stored, out))
              reject("{}: has a number that is too large for int{}. Check the file.", bytes.name(), kSize * 8);
          }};
}

ByteSource StoredArray::as(DType type) const {
  if (type == dtype() && size_of(type) == width_ && !big_endian_) return bytes_;
  switch (type) {
    case DType::int16: return converted<std::int16_t>();
    case DType::int32: return converted<std::int32_t>();
    case DType::int64: return converted<std::int64_t>();
    case DType::float16: return converted<_Float16>();
    case DType::bfloat16: return converted<Bfloat16>();
    case DType::float32: return converted<float>();
    case DType::float64: return converted<double>();
    default: reject("{}: cannot be converted to {}. Save it as that.", name(), name_of(type));
  }
}

std::vector<std::int64_t> StoredArray::integers() const {
  if (is_differentiable(dtype_)) reject("{}: holds fractions where integers belong. Save it again.", name());
  std::vector<std::int64_t> values(elements_of(shape_));
  as(DType::int64).read(0, std::as_writable_bytes(std::span(values)));
  return values;
}

// In the file, one element of all samples lies together. So each element of a block of samples is one read.
void StoredArray::write_row_major(std::ostream& out) const {
  if (bytes_.size() == 0) return;
  const std::int64_t samples = shape_[0], sample_bytes = bytes_.size() / samples;
  const std::int64_t block = std::clamp<std::int64_t>(kTransposedBytes / sample_bytes, 1, samples);
  std::vector<char> rows(block * sample_bytes);
  for (std::int64_t first = 0; first < samples; first += block) {
    const std::int64_t count = std::min(block, samples - first);
    for (std::int64_t column = 0; column < sample_bytes / width_; ++column) {
      std::int64_t place = 0, rest = column;
      for (std::size_t axis = 1; axis < shape_.size(); rest /= shape_[axis++]) {
        place = place * shape_[axis] + rest % shape_[axis];
      }
      const std::string run = bytes_.text((column * samples + first) * width_, count * width_);
      for (std::int64_t i = 0; i < count; ++i) {
        std::copy_n(&run[i * width_], width_, &rows[i * sample_bytes + place * width_]);
      }
    }
    out.write(rows.data(), count * sample_bytes);
  }
}

// | \x93NUMPY | major | minor | header length (u16; u32 from version 2) | header | elements |
StoredArray parse_npy(const ByteSource& file) {
  const std::string& name = file.name();
  if (file.head(6) != "\x93NUMPY") reject("{}: is not a NumPy array. Write one with numpy.save.", name);
  const int version = static_cast<unsigned char>(file.text(6, 1)[0]);
  if (version > 3)
    reject("{}: has format version {}, but this Stagecraft reads up to 3. Use a newer one.", name, version);
  const std::int64_t start = version < 2 ? 10 : 12;
  std::int64_t length = 0;
  file.read(8, std::as_writable_bytes(std::span(&length, 1)).first(start - 8));
  if (length > kMaxNpyHeaderBytes) {
    reject("{}: declares a header of {} bytes, over the limit of {}. Check the file.", name, length,
           kMaxNpyHeaderBytes);
  }
  const std::string header = file.text(start, length);
  std::string_view code = after_key(header, "descr", name);
  if (code.starts_with('\'')) code = code.substr(1, code.find('\'', 1) - 1);
  return {file.from(start + length), code, parse_shape(after_key(header, "shape", name), name),
          after_key(header, "fortran_order", name).starts_with("True")};
}

// | 0 | 0 | type | axes | a u32 for each axis | elements |, all big-endian
StoredArray parse_idx(const ByteSource& file) {
  constexpr std::array<std::string_view, 7> kCodes{">u1", ">i1", "", ">i2", ">i4", ">f4", ">f8"};  // from type 8
  const std::string magic = file.text(0, 4);
  const auto type = static_cast<std::size_t>(magic[2] - 8);
  if (magic[0] != 0 || magic[1] != 0 || type >= kCodes.size() || kCodes[type].empty()) {
    reject("{}: is not an IDX file. Download it again.", file.name());
  }
  const std::int64_t axes = static_cast<unsigned char>(magic[3]);
  return {file.from(4 + 4 * axes), kCodes[type], StoredArray(file.from(4), ">u4", {axes}).integers()};
}

}  // namespace stagecraft
