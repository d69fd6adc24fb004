#pragma once

#include "core/model/split/rank_writer.h"

namespace stagecraft {

// Each writes the operation for a rank and returns true, or writes nothing if it has no rule for it.

/// Products with a weight, embeddings and the cross-entropy: where a split begins and ends.
bool write_split_layer(const Operation& operation, RankWriter& writer);
/// The operators that keep a split axis apart, if they read something that is not whole.
bool carry_split(const Operation& operation, RankWriter& writer);

}  // namespace stagecraft
