#include <fmt/ranges.h>

#include <regex>

#include "app/cli/console.h"
#include "app/cli/options/options.h"
#include "core/settings/values.h"

namespace stagecraft::cli {
namespace {

constexpr const char* kIntroduction = R"(# Settings

Every setting of a plan and a training recipe, as `stagecraft settings` prints them. Each is an option of the command
line, a key in a [plan file](formats.md#a-plan), and a field of the workbench. A switch such as `--shuffle` is turned off
by `--no-shuffle`.
)";

std::string cell(const std::string& text) { return std::regex_replace(text, std::regex(R"(\|)"), R"(\|)"); }

int list_settings(const Arguments& /*arguments*/, Console& console) {
  Report report{{{"settings", OrderedJson::array()}}, kIntroduction};
  std::optional<Group> group;
  for (const Setting& setting : all_settings()) {
    const std::string key = (setting.is_under_training() ? "training." : "") + setting.key(), form = form_of(setting);
    report.json["settings"].push_back({{"option", fmt::format("--{}", setting.name)},
                                       {"key", key},
                                       {"form", form},
                                       {"default", setting.default_value()},
                                       {"help", setting.help}});
    if (std::exchange(group, setting.group) != setting.group)
      report.text +=
          fmt::format("\n## {}\n\n| Option | Key | Meaning | Default |\n|---|---|---|---|\n", title_of(setting.group));
    report.text += fmt::format("| `--{}{}{}` | `{}` | {} | {} |\n", setting.name, form.empty() ? "" : " ", cell(form),
                               key, setting.help, default_text(setting));
  }
  console.result(report);
  return 0;
}

}  // namespace

void add_settings_command(CLI::App& app, Arguments& arguments) {
  CLI::App* command = app.add_subcommand("settings", "List every setting with its key and default, as Markdown");
  add_json_flag(*command, arguments);
  command->callback([&arguments] { arguments.action = list_settings; });
}

}  // namespace stagecraft::cli
