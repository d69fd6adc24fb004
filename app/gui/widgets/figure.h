#pragma once

#include <QRect>
#include <QString>
#include <functional>

class QPainter;

namespace stagecraft::gui {

/// A view as it is exported: whole, and on any paint device.
struct Figure {
  QString name;
  std::function<QSize()> size;
  std::function<void(QPainter&, const QRect&)> paint;
};

}  // namespace stagecraft::gui
