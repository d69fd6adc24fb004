#pragma once

#include <filesystem>

#include "core/simulate/trace.h"

namespace stagecraft {

/// Chrome's trace format, which Perfetto opens: a process per device, and a track per lane and layer stream.
void write_chrome_trace(const std::filesystem::path& path, const Trace& trace);
/// Reads what `write_chrome_trace` wrote, to the microsecond. Throws InputError for any other file.
Trace read_chrome_trace(const std::filesystem::path& path);

}  // namespace stagecraft
