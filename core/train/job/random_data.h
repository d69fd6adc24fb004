#pragma once

#include "core/data/dataset.h"
#include "core/engine/model.h"

namespace stagecraft {

/// Seeded noise in the shapes that the model takes: enough to compare two ways of training it. Indices are 0 or 1.
std::shared_ptr<const Dataset> random_data_for(const Model& model);

}  // namespace stagecraft
