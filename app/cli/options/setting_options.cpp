#include "app/cli/options/idle_options.h"
#include "app/cli/options/options.h"
#include "core/settings/values.h"

namespace stagecraft::cli {

CLI::Option* add_setting(CLI::App& command, const Setting& setting, Arguments& arguments) {
  const std::string name(setting.name), usual = default_text(setting);
  const std::string help = usual.empty() ? setting.help : fmt::format("{} (default: {})", setting.help, usual);
  const auto take = [&setting, &arguments](const std::string& /*name*/, const std::vector<std::string>& texts) {
    arguments.changes.push_back({&setting, read_texts(setting, texts)});
  };
  if (setting.field.kind != SettingField::Kind::flag)
    return add_texts(command, "--" + name, help, take)->type_name(form_of(setting));
  return add_switch(command, fmt::format("--{0},!--no-{0}", name), help,
                    [take](bool on) { take("", {on ? "on" : "off"}); });
}

void add_settings(CLI::App& command, Arguments& arguments) {
  for (const Setting& setting : all_settings()) {
    // The others are accepted too, so that a script can give one set of options to all commands.
    const char* group = is_used_by(setting, command.get_name()) ? title_of(setting.group) : "";
    add_setting(command, setting, arguments)->group(group);
    if (setting.name != "recompute") continue;
    add_value(command, "--recompute-stages", arguments.recompute_stages, "Recompute only these stages, counted from 0")
        ->group(group);
  }
}

}  // namespace stagecraft::cli
