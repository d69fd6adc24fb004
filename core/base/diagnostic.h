#pragma once

#include <fmt/format.h>

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stagecraft {

/// A message as data, which each front end words in its own way. Its English pattern may hold:
///
///     {} or {0}      a value, which may be a phrase with a pattern of its own
///     sample(s)      a noun that the value before it counts; (es) likewise
///     @batch         a setting: --batch on the command line, and the field's label in the window
///     @loss=mse      a setting with a value that would fix the problem; a switch's is `on` or `off`
struct Diagnostic {
  std::string code;  ///< empty for plain text, in which nothing has a meaning
  std::string pattern;
  std::vector<Diagnostic> values;

  /// As the command line words it.
  std::string text() const;
  bool empty() const { return pattern.empty(); }
  bool operator==(const Diagnostic&) const = default;
};

inline Diagnostic plain_text(std::string text) { return {.pattern = std::move(text)}; }

/// A setting that a diagnostic names.
struct Mention {
  std::string name;
  std::optional<std::string> value;  ///< if it is a fix

  bool operator==(const Mention&) const = default;
};

struct Wording {
  std::function<std::string(const std::string& pattern)> translate;
  std::function<std::string(const Mention&)> mention;
};

std::string worded(const Diagnostic& diagnostic, const Wording& wording);

/// "--loss mse", "--no-eval"
std::string option_text(const Mention& mention);

/// In the order of the text. The first is what the diagnostic is about.
std::vector<Mention> mentions_in(const Diagnostic& diagnostic);
std::vector<Mention> fixes_in(const Diagnostic& diagnostic);

/// For a setting whose name is not known until the program runs.
inline Diagnostic mention_of(std::string_view name) { return {"setting", "@" + std::string(name)}; }

Diagnostic joined(const std::vector<Diagnostic>& phrases, std::string_view separator);

inline Diagnostic as_value(const Diagnostic& phrase) { return phrase; }
template <typename T>
Diagnostic as_value(T&& value)
  requires(!std::is_same_v<std::remove_cvref_t<T>, Diagnostic>)
{
  return plain_text(fmt::format("{}", std::forward<T>(value)));
}

/// The code and the pattern must be literals: the window's translations are listed from the calls in the sources.
template <typename... Args>
Diagnostic diagnose(const char* code, fmt::format_string<Args...> pattern, Args&&... values) {
  return {code, std::string(pattern.get().data(), pattern.get().size()), {as_value(std::forward<Args>(values))...}};
}

inline std::string format_as(const Diagnostic& diagnostic) { return diagnostic.text(); }

}  // namespace stagecraft
