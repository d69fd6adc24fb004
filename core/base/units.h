#pragma once

#include <string>

#include "core/base/diagnostic.h"

namespace stagecraft {

/// "1.50 MiB"
std::string format_bytes(double bytes);
/// An amount of memory: "1e9", "10GB", "1.5 GiB". Throws InputError, naming `option`; the next likewise.
double parse_bytes(const std::string& text, const Diagnostic& option);
/// Bytes a second, with or without "/s". "Gb", "Gbit" and "Gbps" are bits; "G" and "gb" may be either, and are refused.
double parse_rate(const std::string& text, const Diagnostic& option);
/// "12.3 ms", "4.20 s", "92.4 s", "1530 s": three digits or more, so that steps can be compared.
std::string format_seconds(double seconds);
/// "0.412", "12.3", "4567": samples or tokens a second, with three digits or more.
std::string format_rate(double rate);
/// "45 s", "3 min 05 s", "2 h 10 min": for the length of a run.
std::string format_duration(double seconds);

}  // namespace stagecraft
