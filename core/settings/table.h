#pragma once

#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "core/settings/field.h"

namespace stagecraft {

/// A heading in the help and the reference, and a card or part of a form in the window.
enum class Group {
  plan,
  advanced,
  stages,  ///< which the window edits in the graph and the stage table
  data,
  loss,
  optimizer,
  parameters,
  run,
};

/// The first step on the way from a model to a run that a setting changes. A command takes those of its own steps.
enum class Reach { graph, costs, plan, run };

/// What a number or a text stands for, if that changes how it is read or stored.
enum class Unit { none, bytes, bytes_per_second, path, data_path };

struct Range {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  bool above_low = false;  ///< the bound itself is outside; the next likewise
  bool below_high = false;
};

/// When a setting takes effect.
struct Condition {
  bool (*holds)(const SettingsView&) = nullptr;  ///< null for always
  const char* otherwise = "";                    ///< the pattern of the refusal
  bool strict = false;  ///< a plan's file may not hold an idle value either, since it would suggest another result
  /// If not null, giving even the default value shows that an effect is expected, unless the setting of this name is
  /// given too.
  const char* default_excused_by = nullptr;
};

/// A row of the table, from which come the command line, its help and completion, plan files, validation, the window's
/// forms, Copy as Command and the reference page.
struct Setting {
  std::string_view name;  ///< of the option, without its dashes
  SettingField field;
  Group group;
  Reach reach = Reach::run;
  const char* label = "";
  const char* help = "";
  const char* blank = "";    ///< what an open or empty value stands for
  const char* choices = "";  ///< labels for the words, parted by |
  const char* form = "";     ///< how the help writes a value, if not by its type
  Unit unit = Unit::none;
  Range range;
  Words words;  ///< that a text must be one of
  Condition needs;
  bool for_exports = false;    ///< only: the zoo's models leave no doubt
  bool for_hub = false;        ///< only: other models do not read text through a tokenizer
  const char* stored_as = "";  ///< the key in a plan's file, if it is not the name with underscores

  std::string key() const;
  bool is_under_training() const { return group >= Group::data; }
  const Words& allowed_words() const { return words.empty() ? field.words : words; }
  SettingValue default_value() const;
  bool is_default(const SettingsView& settings) const { return field.get(settings) == default_value(); }
  bool applies(const SettingsView& settings) const { return needs.holds == nullptr || needs.holds(settings); }
};

/// In the order of the help and the forms.
const std::vector<Setting>& all_settings();
/// Null if there is none.
const Setting* find_setting(std::string_view name);

const char* title_of(Group group);

/// A value for a setting, as the user gave it.
struct Change {
  const Setting* setting = nullptr;
  SettingValue value;
};

void apply_changes(const std::vector<Change>& changes, Settings& settings);

}  // namespace stagecraft
