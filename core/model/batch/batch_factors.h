#pragma once

#include <vector>

#include "core/model/batch/batch_forms.h"

namespace stagecraft {

/// An entry of the graph's state that each pass is given anew, by the rule of its correction.
struct BatchFactor {
  ValueId state = kNoValue;
  Correction correction;
};

/// Turns each corrected operation into a block that reads a factor, so the graph keeps its nodes and their names.
/// A sum's `value` still names what the operation computes without its correction.
std::vector<BatchFactor> apply_corrections(Graph& graph, const std::vector<Correction>& corrections);

}  // namespace stagecraft
