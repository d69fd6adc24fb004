#pragma once

#include <string>

namespace stagecraft {

/// A package's own, or the one that the build found.
std::string dot_program();

/// Runs Graphviz's `dot` as a child process. Throws InputError if it takes over a minute of processor time.
std::string draw_svg(const std::string& source);

}  // namespace stagecraft
