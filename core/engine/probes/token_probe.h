#pragma once

#include "core/data/dataset.h"
#include "core/engine/model.h"

namespace stagecraft {

/// Which tokens of a sequence the prediction of one of its targets depends on, by their position against that target's.
struct TokenSight {
  bool earlier = false;  ///< not tried under the model's own loss
  bool own = false;
  bool later = false;
};

/// Changes tokens of the input `tokens` in turn, and looks at what follows. Under its own loss, the model takes its
/// targets as the input `labels`. `batch` must be of a size that the model runs at, with two tokens or more in a row.
TokenSight probe_tokens(const Model& model, Batch batch, int tokens, int labels);

}  // namespace stagecraft
