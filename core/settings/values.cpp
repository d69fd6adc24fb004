#include "core/settings/values.h"

#include <fmt/ranges.h>

#include <cmath>
#include <sstream>

#include "core/base/numbers.h"
#include "core/base/units.h"

namespace stagecraft {
namespace {

using FieldKind = SettingField::Kind;

SettingValue whole_in_type(const SettingField& field, WholeNumber number, const Diagnostic& where,
                           const std::string& text) {
  if (number.size > (number.negative ? 0 - static_cast<std::uint64_t>(field.lowest) : field.highest)) {
    refuse("whole-out-of-range", "{} is '{}', which is out of range. Give a whole number from {} to {}.", where, text,
           field.lowest, field.highest);
  }
  return number.negative ? SettingValue(static_cast<std::int64_t>(0 - number.size)) : SettingValue(number.size);
}

SettingValue read_scalar(const Setting& setting, const std::string& text, const Diagnostic& where) {
  const Words& words = setting.allowed_words();
  if (!words.empty()) return words[index_of_word(text, words, where)];
  if (setting.field.may_be_open && setting.field.kind != FieldKind::flag && text == "off" && text == setting.blank)
    return {};
  if (setting.unit == Unit::bytes) return parse_bytes(text, where);
  if (setting.unit == Unit::bytes_per_second) return parse_rate(text, where);
  switch (setting.field.kind) {
    case FieldKind::flag: return index_of_word(text, {"off", "on"}, where) == 1;
    case FieldKind::real: return parse_real(text, where);
    case FieldKind::whole: return whole_in_type(setting.field, parse_whole(text, where), where, text);
    case FieldKind::text: break;
  }
  return text;
}

std::string scalar_text(const SettingValue& value) {
  if (value.is_boolean()) return value.get<bool>() ? "on" : "off";
  if (value.is_string()) return value.get<std::string>();
  return value.is_number_float() ? fmt::to_string(value.get<double>()) : value.dump();
}

std::string list_text(const SettingValue& list) {
  std::vector<std::string> parts;
  for (const SettingValue& it : list) parts.push_back(scalar_text(it));
  return fmt::to_string(fmt::join(parts, ","));
}

/// Nothing if it has another type.
std::optional<SettingValue> typed(const Setting& setting, const Json& value, int depth, const Diagnostic& where) {
  if (depth > 0) {
    if (!value.is_array()) return std::nullopt;
    SettingValue list = SettingValue::array();
    for (const Json& element : value) {
      const auto it = typed(setting, element, depth - 1, where);
      if (!it) return std::nullopt;
      list.push_back(*it);
    }
    return list;
  }
  switch (setting.field.kind) {
    case FieldKind::flag: return value.is_boolean() ? std::optional(value) : std::nullopt;
    case FieldKind::real: return value.is_number() ? std::optional(value) : std::nullopt;
    case FieldKind::whole:
      if (!value.is_number() || !read_whole(value.dump())) return std::nullopt;
      return read_scalar(setting, value.dump(), where);
    case FieldKind::text: break;
  }
  return value.is_string() ? std::optional(read_scalar(setting, value.get<std::string>(), where)) : std::nullopt;
}

Diagnostic wanted_by(const Range& range) {
  if (range.above_low) return diagnose("range-above", "Give a number above {}.", range.low);
  if (std::isinf(range.high)) return diagnose("range-from", "Give a number of {} or more.", range.low);
  if (range.below_high)
    return diagnose("range-below", "Give a number of {} or more and below {}.", range.low, range.high);
  return diagnose("range-within", "Give a number from {} to {}.", range.low, range.high);
}

void check_range(const Setting& setting, const SettingValue& value) {
  if (value.is_array()) {
    for (const SettingValue& element : value) check_range(setting, element);
  }
  if (!value.is_number()) return;
  const auto number = value.get<double>();
  const auto& [low, high, above_low, below_high] = setting.range;
  if ((above_low ? number > low : number >= low) && (below_high ? number < high : number <= high)) return;
  refuse("out-of-range", "{} is {}. {}", mention_of(setting.name), scalar_text(value), wanted_by(setting.range));
}

void check_applies(const Setting& setting, const SettingsView& settings, bool even_at_default = false) {
  if (!setting.applies(settings) && (even_at_default || !setting.is_default(settings)))
    throw InputError(Diagnostic{"no-effect", setting.needs.otherwise});
}

void check_half(const SettingsView& settings, bool recipe) {
  for (const Setting& setting : all_settings()) {
    if (setting.field.in_recipe != recipe) continue;
    check_range(setting, setting.field.get(settings));
    if (setting.needs.strict) check_applies(setting, settings);
  }
}

}  // namespace

std::vector<std::string> parts_of(std::string list) {
  if ((list.starts_with('[') && list.ends_with(']')) || (list.starts_with('(') && list.ends_with(')')))
    list = list.substr(1, list.size() - 2);
  std::vector<std::string> parts;
  std::istringstream text(list);
  for (std::string part; std::getline(text >> std::ws, part, ',');)
    parts.push_back(part.substr(0, part.find_last_not_of(' ') + 1));
  return parts.empty() ? std::vector{list} : parts;
}

SettingValue read_texts(const Setting& setting, const std::vector<std::string>& texts) {
  const Diagnostic where = mention_of(setting.name);
  const SettingField& field = setting.field;
  const bool grows = field.depth > 0 && field.kind == FieldKind::text;
  SettingValue values = SettingValue::array();
  for (const std::string& text : texts) {
    if (field.depth == 2) {
      values.push_back(parts_of(text));
    } else if (field.depth == 1 && !grows) {
      values.push_back(SettingValue::array());
      for (const std::string& part : parts_of(text)) values.back().push_back(read_scalar(setting, part, where));
    } else {
      values.push_back(read_scalar(setting, text, where));
    }
    if (!grows && values.back() != values.front())
      refuse("given-twice", "{} is given twice, as '{}' and '{}'. Keep one.", where, texts.front(), text);
  }
  return grows ? values : texts.empty() ? setting.default_value() : values.front();
}

std::vector<std::string> texts_of(const Setting& setting, const SettingValue& value) {
  if (value.empty() || value == SettingValue("")) return {};
  if (!value.is_array()) return {scalar_text(value)};
  if (setting.field.kind != FieldKind::text) return {list_text(value)};
  std::vector<std::string> texts;
  for (const SettingValue& it : value) texts.push_back(it.is_array() ? list_text(it) : scalar_text(it));
  return texts;
}

SettingValue read_member(const Setting& setting, const Members& members) {
  const std::string key = setting.key();
  const Json& given = *members.find(key.c_str());
  const auto value =
      typed(setting, given, setting.field.depth, plain_text(fmt::format("{}: \"{}\"", members.where(), key)));
  if (!value) members.reject_value(key.c_str(), given);
  return *value;
}

std::string form_of(const Setting& setting) {
  const SettingField& field = setting.field;
  if (*setting.form != '\0' || field.kind == FieldKind::flag) return setting.form;
  if (!setting.allowed_words().empty()) return fmt::to_string(fmt::join(setting.allowed_words(), "|"));
  if (setting.unit == Unit::bytes) return "BYTES";
  if (setting.unit == Unit::bytes_per_second) return "RATE";
  const char* one = field.kind == FieldKind::whole ? "N" : field.kind == FieldKind::real ? "X" : "NAME";
  return field.depth > 0 ? fmt::format("{0}[,{0}]", one) : one;
}

std::string default_text(const Setting& setting) {
  const auto texts = texts_of(setting, setting.default_value());
  return texts.empty() ? setting.blank : texts.front();
}

void refuse_bare_rate(const std::string& number) {
  refuse("bare-rate", "{} may be gigabytes or gigabits a second. Choose @bandwidth={} or @bandwidth={}.", number,
         number + " GB/s", number + " Gb/s");
}

void check_recipe(const Recipe& recipe) {
  check_half({{}, recipe}, /*recipe=*/true);
  if (!recipe.betas.empty() && recipe.betas.size() != 2)
    refuse("beta-count", "@betas has {} number(s). Give two, as in 0.9,0.95.", recipe.betas.size());
  std::ranges::for_each(recipe.lr_scale, parse_rate_scale);
  for (const auto& [name, count] : {std::pair("mean", recipe.mean.size()), {"std", recipe.deviation.size()}}) {
    if (count == 2 || count > 3)
      refuse("channel-count", "{} has {} numbers. Give one for all channels, or three.", mention_of(name), count);
  }
}

void check_ranges(const PlanRequest& options) { check_half({options, {}}, /*recipe=*/false); }

void check_effect(const std::vector<Change>& changes, const SettingsView& settings) {
  for (const Change& change : changes) {
    const char* excuse = change.setting->needs.default_excused_by;
    check_applies(*change.setting, settings,
                  excuse != nullptr && std::ranges::count(changes, find_setting(excuse), &Change::setting) == 0);
  }
}

}  // namespace stagecraft
