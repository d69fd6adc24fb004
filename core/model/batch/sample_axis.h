#pragma once

#include <string_view>
#include <vector>

#include "core/model/graph.h"

namespace stagecraft {

/// Where a tensor keeps its samples apart: each entry of this axis is computed from one sample.
struct SampleAxis {
  int axis = 0;
  /// How many neighbouring entries are of one sample, as after merging the batch with the tokens. 0 if they are in no
  /// fixed order, as after routing tokens to experts.
  std::int64_t run = 1;
  bool even = true;         ///< all samples have the same number of entries
  ValueId mask = kNoValue;  ///< if not, the tensor whose true elements are the entries, where that is known
};

/// An argument that keeps its samples apart.
struct SampleOperand {
  std::string_view name;
  int position = 0;  ///< in the argument's list
  ValueId value = kNoValue;
  SampleAxis at;
};

struct SampleFlow {
  enum class Kind { apart, summed, averaged, mixed };
  Kind kind = Kind::mixed;
  SampleAxis at;  ///< in the result if they stay apart, else in the operand
};

/// What becomes of the samples of `operands`, at least one, in one result of an operation without blocks. An operator
/// with no rule of its own keeps them apart if its result has an axis of their size.
SampleFlow follow_samples(const Graph& graph, const std::vector<const Operation*>& producers,
                          const Operation& operation, const std::vector<SampleOperand>& operands, ValueId result);

/// For a tensor into which entries of samples were written: its first axis that grows with the batch.
SampleFlow spread_over(const Graph& graph, ValueId tensor);

}  // namespace stagecraft
