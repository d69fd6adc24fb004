#pragma once

#include <functional>
#include <string>

namespace stagecraft {

/// Is told what takes long, such as "Profiling", and the share that is done, or -1 if that is not known. May be empty.
using Activity = std::function<void(const std::string& name, double done)>;

}  // namespace stagecraft
