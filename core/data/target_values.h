#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/io/tensor_type.h"

namespace stagecraft {

class ByteSource;

/// What all the targets of a data set have in common, which tells class indices from probabilities and from labels of
/// which several may apply. The defaults are those of class indices.
struct TargetValues {
  std::string name;   ///< of the array, if the file does not call it `targets`
  bool whole = true;  ///< all are whole numbers
  /// Of the targets and 0. Once they are neither whole nor all from 0 to 1, the scan ends.
  double lowest = 0, highest = 0;
  std::vector<bool> sums_to_one;  ///< along each axis of a sample; empty if nothing was scanned

  /// Adds a row-major tensor whose first axis counts the samples.
  void scan(const TensorType& type, const ByteSource& bytes, std::optional<std::int64_t> ignored);
  bool from_zero_to_one() const { return lowest >= 0 && highest <= 1; }
  /// The largest plus one if they are whole numbers, else 0.
  std::int64_t classes() const;
};

}  // namespace stagecraft
