#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

#include "core/io/byte_source.h"
#include "core/io/tensor_type.h"

namespace stagecraft {

inline constexpr std::size_t kMaxAxes = 64;

/// Whether no size is negative and an int64 can count the bytes. Empty axes count as 1, so that no part of an accepted
/// shape overflows either.
bool is_possible_shape(const Shape& shape, DType dtype);

/// An array of numbers in a file, as NumPy, a pickle or IDX lays it out. It is read on demand.
class StoredArray {
 public:
  /// `code` is NumPy's, such as "<f8", and `bytes` starts at the first element. Throws InputError unless the elements
  /// are plain numbers, and all there.
  StoredArray(const ByteSource& bytes, std::string_view code, Shape shape, bool column_major = false);
  /// A row-major tensor of any of our types.
  StoredArray(ByteSource bytes, TensorType type);

  const std::string& name() const { return bytes_.name(); }
  const Shape& shape() const { return shape_; }
  bool column_major() const { return column_major_; }
  /// The type of ours that holds these elements.
  DType dtype() const { return dtype_; }

  /// The elements in their stored order, converted as they are read, which must be in whole elements. `type` is
  /// `dtype()`, a floating-point type or, for integers, int32 or int64. Complex numbers are not converted.
  ByteSource as(DType type) const;
  /// All elements of an array of integers.
  std::vector<std::int64_t> integers() const;

  /// Writes a column-major array's elements in row-major order, a few megabytes at a time.
  void write_row_major(std::ostream& out) const;
  /// The same array, given what `write_row_major` wrote.
  StoredArray with_row_major(const ByteSource& bytes) const { return {bytes, code_, shape_}; }

 private:
  template <typename To>
  ByteSource converted() const;

  ByteSource bytes_;
  std::string code_;
  Shape shape_;
  bool column_major_;
  DType dtype_ = DType::float32;
  bool has_sign_ = true;
  int width_ = 0;  ///< in bytes
  bool big_endian_ = false;
};

// Both throw InputError.

/// A .npy file. Arrays of objects are refused, since they are pickles.
StoredArray parse_npy(const ByteSource& file);
/// MNIST's format, uncompressed.
StoredArray parse_idx(const ByteSource& file);

}  // namespace stagecraft
