#pragma once

#include <string>

#include "core/data/dataset.h"

namespace stagecraft {

// A data option is idle if it cannot take effect on the data at hand.

/// Throws InputError, naming the option and the data's `source`, if the recipe has one.
void reject_idle_options(const Recipe& recipe, const DataSpec& spec, const std::string& source);
Recipe without_idle_options(Recipe recipe, const DataSpec& spec);

}  // namespace stagecraft
