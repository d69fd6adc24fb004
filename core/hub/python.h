#pragma once

#include <stop_token>
#include "core/base/activity.h"
#include "core/io/json.h"

namespace stagecraft {

/// Has app/python carry out a request, in STAGECRAFT_PYTHON or else in python3, and returns its result. Throws
/// InputError for what it refuses, and if it cannot be started.
Json ask_python(const OrderedJson& request, const Activity& activity = {}, const std::stop_token& stop = {});

}  // namespace stagecraft
