#include "app/cli/options/values.h"

#include <memory>

namespace stagecraft::cli {

CLI::Option* add_texts(CLI::App& command, const std::string& names, const std::string& help,
                       const std::function<void(const std::string& name, const std::vector<std::string>&)>& use) {
  const auto take = [name = names.substr(names.rfind(',') + 1), use](const CLI::results_t& texts) {
    for (const std::string& text : texts) {
      // Both come of a shell's variable that is not set.
      if (text.empty()) reject("{} is empty. Give it a value, or leave it out.", name);
      if (text.starts_with("--")) reject("{} has no value before {}. Give it one, or leave it out.", name, text);
    }
    use(name, texts);
    return true;
  };
  return command.add_option(names, CLI::callback_t(take), help)->type_name("TEXT")->take_all();
}

CLI::Option* add_switch(CLI::App& command, const std::string& names, const std::string& help,
                        const std::function<void(bool)>& use) {
  CLI::Option* option = command.add_flag(names, help)->take_all();
  return option->each([option, use, before = std::make_shared<std::optional<bool>>()](const std::string& text) {
    const std::string& name = option->get_single_name();
    bool on = false;
    if (!CLI::detail::lexical_cast(text, on)) reject("--{} is '{}'. Give it without a value.", name, text);
    if (std::exchange(*before, on) == !on) reject("--{} is turned both on and off. Keep one.", name);
    use(on);
  });
}

}  // namespace stagecraft::cli
