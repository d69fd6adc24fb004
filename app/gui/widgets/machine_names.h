#pragma once

#include <QString>
#include "core/estimate/hardware.h"

namespace stagecraft::gui {

/// "8 × H100, 80 GB", with the devices of one node.
QString preset_label(const Hardware& preset);

}  // namespace stagecraft::gui
