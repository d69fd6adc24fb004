#include "core/base/units.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/base/text.h"

namespace stagecraft {
namespace {

std::string three_digits(double value, const char* unit) {
  return fmt::format("{:.{}f} {}", value, value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2, unit);
}

struct Amount {
  double number = 0;   ///< with the prefix applied
  std::string prefix;  ///< "G", "Gi" or none
  std::string unit;    ///< what follows that
};

std::optional<Amount> read_amount_of(const std::string& text) {
  const auto end = std::min(text.find_first_not_of("0123456789.eE+-_ "), text.size());
  const auto number = read_real(text.substr(0, end));
  if (!number) return std::nullopt;
  std::string unit = text.substr(end);
  std::erase(unit, ' ');
  const std::string small = lower_case(unit);
  const auto power = small.empty() ? std::string_view::npos : std::string_view("kmgt").find(small[0]);
  if (power == std::string_view::npos) return Amount{*number, "", unit};
  const std::size_t letters = small.substr(1).starts_with('i') ? 2 : 1;
  return Amount{*number * std::pow(letters == 2 ? 1024 : 1000, power + 1), unit.substr(0, letters),
                unit.substr(letters)};
}

}  // namespace

std::string format_bytes(double bytes) {
  if (bytes < 1024) return fmt::format("{:.0f} B", bytes);
  constexpr std::array kUnits{"KiB", "MiB", "GiB", "TiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 * 1024 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return three_digits(bytes / 1024, kUnits[unit]);
}

double parse_bytes(const std::string& text, const Diagnostic& option) {
  // Nobody counts memory in bits, so "Gb" is a slip for "GB".
  const auto amount = read_amount_of(text);
  if (!amount || !(amount->unit.empty() || lower_case(amount->unit) == "b"))
    refuse("not-bytes", "{} is '{}'. Give a number of bytes, such as 1e9, 10GB or 16GiB.", option, text);
  return amount->number;
}

double parse_rate(const std::string& text, const Diagnostic& option) {
  const bool per_second = lower_case(text).ends_with("/s");
  if (const auto amount = read_amount_of(per_second ? text.substr(0, text.size() - 2) : text)) {
    const auto& [number, prefix, unit] = *amount;
    const std::string small = lower_case(unit);
    if (unit == "B" || unit == "Bps" || (unit.empty() && prefix.size() != 1)) return number;
    if (unit == "bps" || small == "bit" || small == "bits" || small == "be") return number / 8;
    if (unit == "b" && prefix != lower_case(prefix)) return number / 8;
    if (unit.empty() || small == "b" || small == "bps")
      refuse("bits-or-bytes", "{} is '{}', which may be bits or bytes. Write Gb/s for bits, or GB/s for bytes.", option,
             text);
  }
  refuse("not-a-rate", "{} is '{}'. Give bytes or bits a second, such as 1e9, 10GB/s or 25Gb/s.", option, text);
}

std::string format_seconds(double seconds) {
  if (seconds == 0) return "0 s";
  if (seconds < 1e-3) return three_digits(seconds * 1e6, "µs");
  if (seconds < 1) return three_digits(seconds * 1e3, "ms");
  return three_digits(seconds, "s");
}

std::string format_rate(double rate) {
  return fmt::format("{:.{}f}", rate, rate >= 100 ? 0 : rate >= 10 ? 1 : rate >= 1 ? 2 : 3);
}

std::string format_duration(double seconds) {
  const long long whole = std::llround(seconds);
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  constexpr long long kHour = 3600, kDay = 24 * kHour;
  if (whole >= 3 * kDay) return fmt::format("{} d {:02} h", whole / kDay, whole % kDay / kHour);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

}  // namespace stagecraft
