#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <optional>

#include "core/base/numbers.h"
#include "core/settings/values.h"

namespace stagecraft::cli {

// Options read their values here. CLI11's own conversions would read "0,001" as 1, "" as 0 and "050" as 40.

/// Passes all that was given for the option, in order. An empty value is refused, and so is another option in its
/// place.
CLI::Option* add_texts(CLI::App& command, const std::string& names, const std::string& help,
                       const std::function<void(const std::string& name, const std::vector<std::string>&)>& use);

/// A flag, or a pair such as "--overlap,!--no-overlap". Given both ways, it is refused.
CLI::Option* add_switch(CLI::App& command, const std::string& names, const std::string& help,
                        const std::function<void(bool)>& use);

/// How a value is read, and what the help calls it.
template <typename T>
struct ValueType {
  static std::string name() { return std::integral<T> ? "N" : std::floating_point<T> ? "X" : "TEXT"; }

  static T read(const std::string& text, const std::string& option) {
    if constexpr (std::is_enum_v<T>) {
      return choice_of<T>(text, plain_text(option));
    } else if constexpr (std::floating_point<T>) {
      return parse_real(text, plain_text(option));
    } else if constexpr (std::integral<T>) {
      if (const auto number = read_number<T>(text)) return *number;
      reject("{} is '{}'. Give a whole number.", option, text);
    } else {
      return text;
    }
  }
};

template <typename T>
struct ValueType<std::optional<T>> : ValueType<T> {};

template <typename T>
struct ValueType<std::vector<T>> {
  static std::string name() { return std::integral<T> ? "N[,N]" : "X[,X]"; }

  static std::vector<T> read(const std::string& text, const std::string& option) {
    std::vector<T> values;
    for (const std::string& part : parts_of(text)) values.push_back(ValueType<T>::read(part, option));
    return values;
  }
};

/// An option with one value, which `read` makes of its text and its name. Given with two values, it is refused.
template <typename Read, typename Use>
CLI::Option* add_read_value(CLI::App& command, const std::string& names, const std::string& help, Read read, Use use) {
  return add_texts(command, names, help, [read, use](const std::string& name, const std::vector<std::string>& texts) {
    for (const std::string& text : texts) {
      if (read(text, name) != read(texts.front(), name))
        reject("{} is given twice, as '{}' and '{}'. Keep one.", name, texts.front(), text);
    }
    use(read(texts.front(), name));
  });
}

template <typename T>
CLI::Option* add_value(CLI::App& command, const std::string& names, T& place, const std::string& help) {
  return add_read_value(command, names, help, ValueType<T>::read, [&place](const auto& value) { place = value; })
      ->type_name(ValueType<T>::name());
}

}  // namespace stagecraft::cli
