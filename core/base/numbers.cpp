#include "core/base/numbers.h"

#include <cctype>
#include <charconv>
#include <cmath>
#include <string>

namespace stagecraft {
namespace {

/// Up to here, a double holds every whole number.
constexpr double kLargestExact = 0x1p53;

/// Without the space around it, a plus sign, and Python's underscores between digits.
std::string bare_number(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  text = text.substr(0, text.find_last_not_of(kSpace) + 1);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const auto is_digit = [&](std::size_t at) {
    return at < text.size() && std::isdigit(static_cast<unsigned char>(text[at])) != 0;
  };
  std::string bare;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '_' || !is_digit(at - 1) || !is_digit(at + 1)) bare += text[at];
  }
  return bare;
}

template <typename Number, typename... Base>
bool read_all(std::string_view text, Number& number, Base... base) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base...);
  return error == std::errc() && end == text.data() + text.size();
}

}  // namespace

std::optional<double> read_real(std::string_view text) {
  double number = 0;
  return read_all(bare_number(text), number) && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

std::optional<WholeNumber> read_whole(std::string_view text) {
  const std::string bare = bare_number(text);
  const bool minus = bare.starts_with('-');
  const std::string_view digits = std::string_view(bare).substr(minus ? 1 : 0);
  std::uint64_t size = 0;
  if (!(digits.starts_with("0x") ? read_all(digits.substr(2), size, 16) : read_all(digits, size))) {
    const double real = std::abs(read_real(bare).value_or(0.5));
    if (real != std::floor(real) || real >= kLargestExact || digits.ends_with(".000")) return std::nullopt;
    size = static_cast<std::uint64_t>(real);
  }
  return WholeNumber{minus && size > 0, size};
}

double parse_real(std::string_view text, const Diagnostic& where) {
  if (const auto number = read_real(text)) return *number;
  refuse("not-a-number", "{} is '{}'. Give a number such as 0.001 or 1e-3, with no comma.", where, text);
}

WholeNumber parse_whole(std::string_view text, const Diagnostic& where) {
  if (const auto number = read_whole(text)) return *number;
  refuse("not-whole", "{} is '{}'. Give a whole number such as 10000 or 1e4.", where, text);
}

}  // namespace stagecraft
