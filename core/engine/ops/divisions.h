#pragma once

#include "core/engine/ops/call.h"

namespace stagecraft {

/// With the length that the frame has for it, if it has none of its own.
Division with_length(Division division, const Frame& frame);
/// A view of the rank's part of a whole tensor, whose divided axis is two: the runs, and the part of each.
at::Tensor own_runs(const at::Tensor& whole, const Division& division);
/// The same under the whole's axes. It is a view if there is one run.
at::Tensor own_part(const at::Tensor& whole, const Division& division);

}  // namespace stagecraft
