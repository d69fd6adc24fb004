#pragma once

#include <QPainter>
#include <QPalette>
#include <QStringList>
#include <array>
#include "core/simulate/simulator.h"

namespace stagecraft::gui {

/// One kind of a device's memory, as every view names and colours it.
struct MemoryPart {
  QString name;
  QColor color;
  double MemoryBreakdown::* bytes;
};

/// From the bottom of a stack to its top, where the activations are.
std::array<MemoryPart, 5> memory_parts(const QPalette& palette);
/// "Weights: 1.00 GiB", and so on.
QStringList memory_lines(const MemoryBreakdown& memory);
/// From the left of `bar`, whose whole width stands for `full` bytes.
void paint_memory_bar(QPainter& painter, const QPalette& palette, const QRectF& bar, const MemoryBreakdown& memory,
                      double full);

}  // namespace stagecraft::gui
