#pragma once

#include <filesystem>
#include "core/base/activity.h"
#include "core/remote/target.h"

namespace stagecraft {

/// Whether this program is part of a package, and not a checkout's build.
bool is_packaged();

/// Unpacks an archive of `./run package` on the target, in a new folder within `place`, and returns its program's path.
/// Nothing is replaced, so jobs under way keep their version. Without an archive, it sends the package that this
/// program is part of.
std::string install_on(const Target& target, const std::filesystem::path& archive, const std::string& place,
                       const Activity& activity);

}  // namespace stagecraft
