#pragma once

#include "core/data/dataset.h"

namespace stagecraft {

/// Ten kinds of figure, drawn on demand from the sample's index. Never augmented: no two samples are alike anyway.
std::shared_ptr<const Dataset> open_shapes(const DataRequest& request = {});

}  // namespace stagecraft
