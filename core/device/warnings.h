#pragma once

namespace stagecraft {

/// From now on, a warning that LibTorch raises on this thread is printed only if the process has not printed it yet.
/// An operator would otherwise repeat it in every pass.
void report_warnings_once();

}  // namespace stagecraft
