#pragma once

#include "app/cli/options/arguments.h"

/// Carries out a command in all of its processes, and returns the exit status. LibTorch takes most of a second to load,
/// so this is in a library of its own, which `stagecraft` loads only to run a model.
extern "C" int stagecraft_run_with_engine(const stagecraft::cli::Arguments& arguments);
