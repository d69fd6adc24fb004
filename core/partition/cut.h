#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/model/dag.h"

namespace stagecraft {

/// A set of nodes that holds the ancestors of each: one flag per node.
using Cut = std::vector<bool>;

/// The cut that holds these nodes and their ancestors.
Cut cut_through(const Dag& dag, const std::vector<int>& nodes);

/// What a name stands for if both a module and a node have it.
enum class Prefer { module, node };

/// The same by name. A name is a node's, or a module path, which stands for all nodes in and below that module.
/// Throws InputError for an unknown name.
Cut cut_after(const Dag& dag, const std::vector<std::string>& names, Prefer prefer = Prefer::module);

/// The nodes of the cut with no successor in it. They determine the cut.
std::vector<int> antichain(const Dag& dag, const Cut& cut);

/// The nodes of the cut whose output is read outside it: what must be sent.
std::vector<int> augmented_antichain(const Dag& dag, const Cut& cut);

/// The number of cuts other than the empty and the full one; nothing if there are more than `limit`.
std::optional<std::int64_t> count_cuts(const Dag& dag, std::int64_t limit);

}  // namespace stagecraft
