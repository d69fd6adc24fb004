#include "core/base/words.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.h"

namespace stagecraft {

bool same_word(std::string_view a, std::string_view b) {
  const auto letters = [](std::string_view word) {
    std::string kept = lower_case(std::string(word));
    std::erase_if(kept, [](char c) { return c == '-' || c == '_' || c == ' '; });
    return kept;
  };
  return letters(a) == letters(b);
}

std::string shell_word(std::string_view path) {
  std::string word = fmt::format("{}{}", path.starts_with('-') ? "./" : "", path);  // or it would be an option
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c >= 0x80 || std::string_view("_-./:,+@%").find(c) != std::string_view::npos;
  };
  const bool spelt_out = printable(word) != word || word.find_first_of("\n\t") != std::string::npos;
  if (!spelt_out && !word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string quoted = spelt_out ? "$'" : "'";
  for (const unsigned char c : word) {
    if (spelt_out && (c < ' ' || c > '~' || c == '\'' || c == '\\')) {
      quoted += fmt::format("\\{:03o}", c);
    } else {
      quoted += c == '\'' ? R"('\'')" : std::string(1, static_cast<char>(c));
    }
  }
  return quoted + "'";
}

std::string quoted_word(std::string_view text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-./:,+@").find(c) != std::string_view::npos || c == '=';
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? R"('\'')" : std::string(1, c);
  return quoted + "'";
}

std::string printable(std::string_view text) {
  std::string shown;
  for (std::size_t at = 0; at < text.size(); ++at) {
    // UTF-8 has the second block of control characters as C2 80 to C2 9F.
    const bool wide = text[at] == '\xC2' && at + 1 < text.size() && (text[at + 1] & 0xE0) == 0x80;
    const auto c = static_cast<unsigned char>(text[wide ? ++at : at]);
    if (wide || c == 0x7F || (c < ' ' && c != '\n' && c != '\t')) {
      shown += fmt::format("\\u{:04x}", c);
    } else {
      shown += static_cast<char>(c);
    }
  }
  return shown;
}

}  // namespace stagecraft
