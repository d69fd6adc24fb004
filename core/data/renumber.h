#pragma once

#include <memory>
#include <string>

#include "core/data/class_names.h"
#include "core/data/dataset.h"

namespace stagecraft {

/// The data with its classes numbered as `known` has them, if both have names. Throws InputError, naming the data's
/// `source`, for a class that is not known.
std::shared_ptr<const Dataset> renumbered(std::shared_ptr<const Dataset> data, const ClassNames& known,
                                          const std::string& source);

}  // namespace stagecraft
