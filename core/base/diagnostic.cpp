#include "core/base/diagnostic.h"

#include <algorithm>

namespace stagecraft {
namespace {

/// Words one pattern, from left to right. Values are never searched, so users' text stays text.
class PatternReader {
 public:
  PatternReader(const Diagnostic& diagnostic, const Wording& wording)
      : values_(diagnostic.values),
        wording_(wording),
        pattern_(wording.translate ? wording.translate(diagnostic.pattern) : diagnostic.pattern),
        rest_(pattern_) {}

  std::string read() {
    std::string text;
    while (!rest_.empty()) {
      if (skip("{{")) {
        text += '{';
      } else if (skip("}}")) {
        text += '}';
      } else if (skip("{")) {
        text += value();
      } else if (skip("@")) {
        text += wording_.mention(mention());
      } else if (skip("(s)")) {
        text += last_value_ == "1" ? "" : "s";
      } else if (skip("(es)")) {
        text += last_value_ == "1" ? "" : "es";
      } else {
        text += take(1);
      }
    }
    return text;
  }

 private:
  std::string take(std::size_t count) {
    const std::string taken(rest_.substr(0, count));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool skip(std::string_view start) { return rest_.starts_with(start) && !take(start.size()).empty(); }

  std::string value() {
    const std::string digits = take(rest_.find_first_not_of("0123456789"));
    skip("}");
    const std::size_t index = digits.empty() ? next_++ : std::stoul(digits);
    return last_value_ = index < values_.size() ? worded(values_[index], wording_) : "";
  }

  Mention mention() {
    Mention found{take(rest_.find_first_not_of("abcdefghijklmnopqrstuvwxyz-"))};
    if (!skip("=")) return found;
    // The sentence's own comma or full stop may follow.
    const std::string_view word = rest_.substr(0, rest_.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-.,"));
    found.value = skip("{") ? value() : take(word.find_last_not_of(".,") + 1);
    return found;
  }

  const std::vector<Diagnostic>& values_;
  const Wording& wording_;
  std::string pattern_;
  std::string_view rest_;
  std::size_t next_ = 0;
  std::string last_value_;
};

}  // namespace

std::string worded(const Diagnostic& diagnostic, const Wording& wording) {
  return diagnostic.code.empty() ? diagnostic.pattern : PatternReader(diagnostic, wording).read();
}

std::string Diagnostic::text() const { return worded(*this, {.mention = option_text}); }

std::string option_text(const Mention& mention) {
  const auto& [name, value] = mention;
  if (value == "off") return "--no-" + name;
  return !value || value == "on" ? "--" + name : fmt::format("--{} {}", name, *value);
}

std::vector<Mention> mentions_in(const Diagnostic& diagnostic) {
  std::vector<Mention> found;
  worded(diagnostic, {.mention = [&](const Mention& it) { return found.emplace_back(it).name; }});
  return found;
}

std::vector<Mention> fixes_in(const Diagnostic& diagnostic) {
  std::vector<Mention> fixes = mentions_in(diagnostic);
  std::erase_if(fixes, [](const Mention& it) { return !it.value; });
  return fixes;
}

Diagnostic joined(const std::vector<Diagnostic>& phrases, std::string_view separator) {
  Diagnostic list{.code = "list", .values = phrases};
  for (std::size_t i = 0; i < phrases.size(); ++i) list.pattern += fmt::format("{}{{}}", i > 0 ? separator : "");
  return list;
}

}  // namespace stagecraft
