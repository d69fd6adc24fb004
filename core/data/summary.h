#pragma once

#include <string>
#include <vector>

#include "core/data/dataset.h"

namespace stagecraft {

/// A line each on the samples, on their classes if `with_classes`, and on how images are prepared.
std::vector<std::string> summarise_data(const DataSpec& spec, bool with_classes, bool augments);

}  // namespace stagecraft
