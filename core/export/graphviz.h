#pragma once

#include <stop_token>
#include <string>

namespace stagecraft {

/// Runs Graphviz's `dot`, for an output format such as "svg". Throws InputError if it takes over a minute.
std::string run_dot(const std::string& source, const std::string& format, const std::stop_token& stop = {});

}  // namespace stagecraft
