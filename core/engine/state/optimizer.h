#pragma once

#include "core/settings/recipe.h"
#include "kernels/elements.h"

namespace stagecraft {

/// The optimizer's step `step`, counted from 0, without its buffers.
kernels::Update update_for(const Recipe& recipe, std::int64_t step, double learning_rate);

}  // namespace stagecraft
