#pragma once

#include "core/schedule/program.h"

namespace stagecraft {

/// Writes out all ranks of a complete Program that has only the first of each tensor-parallel group.
Program with_all_ranks(const Program& first, int degree);

}  // namespace stagecraft
