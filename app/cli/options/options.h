#pragma once

#include <CLI/CLI.hpp>

#include "app/cli/options/arguments.h"
#include "app/cli/options/values.h"

namespace stagecraft::cli {

void add_json_flag(CLI::App& command, Arguments& arguments);
/// A command with MODEL and --json.
CLI::App* add_model_command(CLI::App& app, Arguments& arguments, const char* name, const char* help,
                            bool takes_profile);
CLI::Option* add_setting(CLI::App& command, const Setting& setting, Arguments& arguments);
/// All rows of the table. The help shows those that the command uses.
void add_settings(CLI::App& command, Arguments& arguments);
void add_sweep_options(CLI::App& command, Arguments& arguments);
void add_export_options(CLI::App& command, Arguments& arguments);
/// Those that run a model on data.
void add_training_commands(CLI::App& app, Arguments& arguments);
void add_replan_command(CLI::App& app, Arguments& arguments);
void add_settings_command(CLI::App& app, Arguments& arguments);
void add_machines_command(CLI::App& app, Arguments& arguments);
void add_data_command(CLI::App& app, Arguments& arguments);
void add_targets_command(CLI::App& app, Arguments& arguments);
/// --on and what goes with it, to the commands that take it.
void add_remote_options(CLI::App& app, Arguments& arguments);
/// After parsing: sets the action of a command that is for a target or for a job's script.
void settle_remote_action(Arguments& arguments);
void add_completion_command(CLI::App& app, Arguments& arguments);
/// To the help of the command and of all below it.
void add_examples(CLI::App& command);
/// Call it before any command is added.
void use_plain_help(CLI::App& app);
/// After a failed parse: " Did you mean 'train'?", or nothing.
std::string suggestion_for(const CLI::App& app);

}  // namespace stagecraft::cli
