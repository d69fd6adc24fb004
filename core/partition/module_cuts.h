#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/dag.h"

namespace stagecraft {

// The cuts that a `split_spec` of torch.distributed.pipelining can express. It splits the nodes in their order, where a
// call of a module begins or ends. Position p is between the nodes p - 1 and p.

/// An entry of a `split_spec`.
struct SplitPoint {
  std::string module;
  bool end = false;  ///< after the module's call, else before it

  bool operator==(const SplitPoint&) const = default;
};

/// Ascending positions, of which any choice can be split at together. None if the nodes name no modules.
std::vector<int> module_boundaries(const Dag& dag);

/// For each of the ascending `positions`, its entry if it has one. No module is in two of them.
std::vector<std::optional<SplitPoint>> split_points(const Dag& dag, const std::vector<int>& positions);

}  // namespace stagecraft
