#include <dlfcn.h>

#include <csignal>
#include "app/cli/commands/exports.h"
#include "app/cli/commands/planning_commands.h"
#include "app/cli/engine_entry.h"
#include "core/api/events.h"
#include "core/base/indices.h"
#include "core/base/launcher.h"
#include "core/remote/server.h"

namespace stagecraft::cli {
namespace {

int run_with_engine(const Arguments& arguments) {
  // It asks for a checkpoint, and must not end a trainer that is still loading.
  std::signal(SIGUSR1, [](int) {});
  // Loaded first, it stands in for the bundled one.
  if (const std::string mpi = environment_text("STAGECRAFT_LIBMPI");
      !mpi.empty() && dlopen(mpi.c_str(), RTLD_LAZY | RTLD_GLOBAL) == nullptr)
    reject("STAGECRAFT_LIBMPI: {}. Give the path of an MPI library with MPICH's ABI, such as libmpi.so.12.", dlerror());
  void* library = dlopen(STAGECRAFT_ENGINE, RTLD_LAZY | RTLD_GLOBAL);
  void* entry = library != nullptr ? dlsym(library, "stagecraft_run_with_engine") : nullptr;
  if (entry == nullptr) throw std::runtime_error(fmt::format("The engine cannot be loaded: {}", dlerror()));
  return reinterpret_cast<decltype(&stagecraft_run_with_engine)>(entry)(arguments);
}

int run(const Arguments& arguments) {
  Console console(true, arguments.json, arguments.log_json);
  if (arguments.action) return arguments.action(arguments, console);
  if (arguments.only_plans() && launched_processes() == 1) {
    if (const Request request = resolve(arguments); request.profile) {
      check_outputs_of(arguments, request.file);
      arguments.command == "sweep" ? run_sweep(arguments, request.file, {}, console)
                                   : run_planning_command(arguments, request, console);
      return 0;
    }
  }
  return run_with_engine(arguments);
}

}  // namespace
}  // namespace stagecraft::cli

int main(int count, char** words) {
  using namespace stagecraft;
  cli::hold_standard_streams();
  try {
    const auto parsed = cli::parse_arguments(count, words);
    const int* early = std::get_if<int>(&parsed);
    const int status = early != nullptr ? *early : cli::run(std::get<cli::Arguments>(parsed));
    cli::check_standard_output();
    return status;
  } catch (const std::exception& error) {
    cli::print_error(diagnostic_of(error),
                     contains(std::vector<std::string_view>(words, words + count), kJsonLogOption));
    return dynamic_cast<const Unreachable*>(&error) != nullptr ? 1 : exit_status_of(error);
  }
}
