#include "app/gui/widgets/machine_names.h"

#include <QRegularExpression>
#include <cmath>

namespace stagecraft::gui {

QString preset_label(const Hardware& preset) {
  static const QRegularExpression kImplied(R"(NVIDIA |GeForce | SXM\d?| \d+GB)");
  const QString gpu = QString::fromStdString(preset.device->name).remove(kImplied);
  // Makers write GB for GiB.
  return QString("%1 × %2, %3 GB").arg(preset.devices).arg(gpu).arg(std::ldexp(preset.memory, -30));
}

}  // namespace stagecraft::gui
