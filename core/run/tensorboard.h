#pragma once

#include <string>
#include "core/run/run_files.h"

namespace stagecraft {

// TensorBoard's event files: records with checksums, each of which is an Event in protobuf's encoding.

/// Named so that TensorBoard reads a run's attempts in order.
std::string event_file_name(int attempt);
/// What such a file begins with. It tells TensorBoard to forget the steps after `resumed_step`.
std::string first_events(std::int64_t resumed_step);
std::string event_of(const StepMetrics& metrics);

}  // namespace stagecraft
