#pragma once

#include <string>
#include <vector>

#include "core/settings/table.h"

namespace stagecraft {

// A setting's value as users type it and as files hold it. The readers throw InputError, naming the setting.

/// From the text of each time that the option is given. A list of names grows, and any other value must be the same
/// each time. A switch is `on` or `off`.
SettingValue read_texts(const Setting& setting, const std::vector<std::string>& texts);
/// The reverse. There are none for an open or empty value.
std::vector<std::string> texts_of(const Setting& setting, const SettingValue& value);

/// From a JSON object that has the setting's key.
SettingValue read_member(const Setting& setting, const Members& members);

/// "X", "N[,N]", "sgd|adamw"; empty for a switch.
std::string form_of(const Setting& setting);
/// What leaving it out gives, in words; may be empty.
std::string default_text(const Setting& setting);

/// For a number that is too small to mean bytes a second.
[[noreturn]] void refuse_bare_rate(const std::string& number);

/// The parts of "1,2", "1, 2" or "[1, 2]".
std::vector<std::string> parts_of(std::string list);

/// Throws InputError for a value out of its range, or one that a strict condition leaves without effect.
void check_recipe(const Recipe& recipe);
void check_ranges(const PlanRequest& options);
/// Throws InputError if a change has no effect on the settings, which have them all applied.
void check_effect(const std::vector<Change>& changes, const SettingsView& settings);

}  // namespace stagecraft
