#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <utility>

#include "core/base/error.h"

namespace stagecraft {

// Numbers as users type them, whatever their language. The whole text must be the number, and a comma is never part of
// one: "0,001" and "1,000" mean different things to different people.

/// "0.05", "5e-4", "1_000.5". Nothing for infinity and NaN.
std::optional<double> read_real(std::string_view text);

struct WholeNumber {
  bool negative = false;
  std::uint64_t size = 0;
};

/// "50", "050", "1e4", "10_000", "0xff". Nothing for "1.000", which may be a thousand.
std::optional<WholeNumber> read_whole(std::string_view text);

/// Nothing if the text is no such number, or one that the type cannot hold.
template <typename Number>
std::optional<Number> read_number(std::string_view text) {
  if constexpr (std::floating_point<Number>) {
    return read_real(text);
  } else {
    const auto whole = read_whole(text);
    if (!whole || !std::in_range<Number>(whole->size)) return std::nullopt;
    if (whole->negative && std::unsigned_integral<Number>) return std::nullopt;
    return static_cast<Number>(whole->negative ? 0 - whole->size : whole->size);
  }
}

/// These throw InputError, naming `where`.
double parse_real(std::string_view text, const Diagnostic& where);
WholeNumber parse_whole(std::string_view text, const Diagnostic& where);

}  // namespace stagecraft
