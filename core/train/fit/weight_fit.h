#pragma once

#include <string>
#include <vector>

#include "core/engine/model.h"
#include "core/run/state_dict.h"

namespace stagecraft {

/// The weights must be this model's, tensor for tensor, but for a head: theirs or the model's may be missing, or of
/// another size. Notes what is so, and fills `left_out`. Throws InputError for any other difference.
void fit_weights(Model& model, const StateDict& weights, const std::string& path);

}  // namespace stagecraft
