#include <iostream>
#include <map>
#include <memory>

#include "app/cli/options/options.h"
#include "core/base/indices.h"
#include "core/data/store/catalogue.h"
#include "core/estimate/machine_file.h"
#include "core/model/decoders/decoder_config.h"
#include "core/model/zoo/zoo.h"
#include "core/schedule/generators.h"

namespace stagecraft::cli {
namespace {

// Each script passes the words before the cursor to `stagecraft completion --after`, so none can go out of date.
const std::map<std::string, std::string> kCompletionScripts{{"bash", R"(_stagecraft() {
  local word
  COMPREPLY=()
  while read -r word; do
    if [[ $word == :files ]]; then
      mapfile -t -O ${#COMPREPLY[@]} COMPREPLY < <(compgen -f -- "$2")
    elif [[ $word == "$2"* ]]; then
      COMPREPLY+=("$word")
    fi
  done < <("${1/#\~/$HOME}" completion --after -- "${COMP_WORDS[@]:1:COMP_CWORD-1}" "$2" 2>/dev/null)
}
complete -o filenames -F _stagecraft stagecraft
)"},
                                                            {"zsh", R"sh(#compdef stagecraft
_stagecraft() {
  local -a found=(${(f)"$(${~words[1]} completion --after -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  (( ${found[(I):files]} )) && _files
  compadd -- ${found:#:files}
}
if [[ $funcstack[1] == _stagecraft ]]; then _stagecraft; else compdef _stagecraft stagecraft; fi
)sh"},
                                                            {"fish", R"(function __stagecraft_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    for word in ($words[1] completion --after -- $words[2..] "$current" 2>/dev/null)
        if test $word = :files
            __fish_complete_path "$current"
        else
            echo $word
        end
    end
end
complete -c stagecraft -f -a '(__stagecraft_complete)'
)"}};

using Words = std::vector<std::string>;

/// Has the shell add the names of files.
constexpr const char* kFiles = ":files";

Words values_of(const CLI::Option& option) {
  const std::string name = option.get_name(), type = option.get_type_name();
  if (type.find('|') != std::string::npos && std::islower(type.front()) != 0) return CLI::detail::split(type, '|');
  Words words;
  const auto add_names = [&](const auto& items) {
    for (const auto& it : items) words.emplace_back(it.name);
  };
  if (name == "MODEL") {
    for (const auto& it : zoo_names()) words.emplace_back(it);
    for (const auto& it : decoder_names()) words.emplace_back(it);
  }
  if (name == "--over") add_names(all_settings());
  if (name == "--schedule") add_names(generators());
  if (name == "--data" || name == "NAME") add_names(kNamedData);
  if (name == "--machine" || name == "PRESET") add_names(machine_presets());
  if (!contains(CLI::detail::split("N X N[,N] X[,X] STEPS SECONDS BYTES RATE", ' '), type)) words.emplace_back(kFiles);
  return words;
}

/// What the last of the words may become. The shell keeps those that begin with it.
Words completions(const CLI::App& app, Words words) {
  const std::string current = words.empty() ? "" : words.back();
  if (!words.empty()) words.pop_back();
  const CLI::App* command = &app;
  const CLI::Option* open = nullptr;  // waits for its value
  for (const std::string& word : words) {
    if (word == "=" || std::exchange(open, nullptr) != nullptr) continue;  // bash splits --stages=2 in three
    if (const CLI::App* below = command->get_subcommand_no_throw(word)) command = below;
    const CLI::Option* option = word.starts_with('-') ? command->get_option_no_throw(word) : nullptr;
    if (option != nullptr && option->get_items_expected_max() > 0) open = option;
  }
  if (open != nullptr) return values_of(*open);
  Words found;
  const bool wants_option = current.starts_with('-');
  for (const CLI::Option* option : command->get_options()) {
    if (option->get_group().empty()) continue;
    if (!wants_option && option->get_positional()) return values_of(*option);
    for (const std::string& name : wants_option ? option->get_lnames() : Words()) found.push_back("--" + name);
  }
  if (wants_option) return found;
  for (const CLI::App* below : command->get_subcommands({})) found.push_back(below->get_name());
  return found;
}

}  // namespace

void add_completion_command(CLI::App& app, Arguments& arguments) {
  CLI::App* command = app.add_subcommand("completion", "Print the script that completes commands in a shell");
  const auto words = std::make_shared<Words>();
  command->add_option("SHELL", *words, "The shell")->type_name("bash|zsh|fish");
  const CLI::Option* after = command->add_flag("--after")->group("");
  command->callback([&app, &arguments, words, after] {
    std::string text;
    if (after->count() > 0) {
      for (const std::string& word : completions(app, *words)) text += word + "\n";
    } else if (words->size() == 1 && kCompletionScripts.contains(words->front())) {
      text = kCompletionScripts.at(words->front());
    } else {
      reject("Give the shell to complete in: bash, zsh or fish.");
    }
    arguments.action = [text](const Arguments&, Console&) {
      std::cout << text;
      return 0;
    };
  });
}

}  // namespace stagecraft::cli
