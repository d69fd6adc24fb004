#pragma once

#include <CLI/CLI.hpp>

#include "app/cli/options/arguments.h"
#include "app/cli/options/values.h"

namespace stagecraft::cli {

void add_json_flag(CLI::App& command, Arguments& arguments);
/// A command with MODEL and --json.
CLI::App* add_model_command(CLI::App& app, Arguments& arguments, const char* name, const char* help,
                            bool takes_profile);
void add_backend_option(CLI::App& command, Arguments& arguments, const char* help);
void add_plan_options(CLI::App& command, Arguments& arguments);
void add_training_options(CLI::App& command, Arguments& arguments);
void add_export_options(CLI::App& command, Arguments& arguments);
/// Those that run a model on data.
void add_training_commands(CLI::App& app, Arguments& arguments);
void add_machines_command(CLI::App& app, Arguments& arguments);
void add_data_command(CLI::App& app, Arguments& arguments);
void add_completion_command(CLI::App& app, Arguments& arguments);
/// To the help of the command and of all below it.
void add_examples(CLI::App& command);

}  // namespace stagecraft::cli
