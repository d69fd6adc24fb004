#include <fmt/ranges.h>

#include <numeric>

#include "app/cli/options/options.h"

namespace stagecraft::cli {
namespace {

/// An option's names and the form of its value, without the parser's own remarks.
class PlainFormatter : public CLI::Formatter {
 public:
  std::string make_usage(const CLI::App* app, std::string name) const override {
    return "Usage: " + CLI::detail::trim_copy(Formatter::make_usage(app, std::move(name))) + '\n';
  }

  std::string make_option(const CLI::Option* option, bool is_positional) const override {
    constexpr std::size_t kColumn = 30, kWidth = 100;
    std::vector<std::string> names;
    for (const std::string& name : option->get_snames()) names.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
    const bool has_value = !is_positional && option->get_items_expected_max() > 0;
    std::string text =
        fmt::format("  {}{}", is_positional ? option->get_name() : fmt::to_string(fmt::join(names, ", ")),
                    has_value ? " " + option->get_type_name() : "");
    std::size_t column = text.size() + 2 > kColumn ? kWidth : text.size();
    for (const std::string& word : CLI::detail::split(option->get_description(), ' ')) {
      if (column + 1 + word.size() > kWidth) {
        text += '\n';
        column = 0;
      }
      const std::size_t gap = column < kColumn ? kColumn - column : 1;
      text += std::string(gap, ' ') + word;
      column += gap + word.size();
    }
    return text + '\n';
  }
};

/// Insertions, deletions and replacements of a letter.
std::size_t edit_distance(const std::string& a, const std::string& b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i)
      diagonal = std::exchange(row[i], std::min({row[i] + 1, row[i - 1] + 1, diagonal + (letter == b[i - 1] ? 0 : 1)}));
  }
  return row.back();
}

}  // namespace

void use_plain_help(CLI::App& app) { app.formatter(std::make_shared<PlainFormatter>()); }

std::string suggestion_for(const CLI::App& app) {
  const auto parsed = app.get_subcommands();
  const std::vector<std::string> unknown = app.remaining(true);
  if (unknown.empty()) return "";
  const std::string word = unknown.front().substr(0, unknown.front().find('='));
  std::vector<std::string> known;
  if (parsed.empty()) {
    for (const CLI::App* command : app.get_subcommands({})) known.push_back(command->get_name());
  } else {
    for (const CLI::Option* option : parsed.front()->get_options()) {
      for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
    }
  }
  const auto distance = [&](const std::string& name) { return word.starts_with(name) ? 2 : edit_distance(word, name); };
  const std::string nearest = std::ranges::min(known, {}, distance);
  return distance(nearest) <= 2 ? fmt::format(" Did you mean '{}'?", nearest) : "";
}

}  // namespace stagecraft::cli
