#pragma once

#include "app/cli/console.h"
#include "app/cli/options/arguments.h"
#include "core/device/cluster.h"

namespace stagecraft::cli {

/// All processes call this together. If a device or link fails, it prints what it has found so far, and throws.
void run_doctor(const Arguments& arguments, const std::shared_ptr<Cluster>& cluster, Console& console);

}  // namespace stagecraft::cli
