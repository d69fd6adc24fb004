#pragma once

#include "core/schedule/program.h"

namespace stagecraft {

/// Throws InputError, with the cycle, if the Program could hang under NCCL's rules:
/// - a send and its receive, and all of a team's reductions, block until all of them have started;
/// - nothing has a tag: the n-th send from one device to another meets the n-th receive, and likewise within a team;
/// - a device issues its communication one after another, in the order of the turns.
void check_program(const Program& program);
/// Throws the same if these edges between its instructions have a cycle.
void check_order(const Program& program, const std::vector<Wait>& edges);

}  // namespace stagecraft
