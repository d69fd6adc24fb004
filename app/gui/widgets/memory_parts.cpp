#include "app/gui/widgets/memory_parts.h"

#include <QCoreApplication>
#include "app/gui/common/text.h"
#include "app/gui/widgets/colors.h"

namespace stagecraft::gui {

std::array<MemoryPart, 5> memory_parts(const QPalette& palette) {
  const auto shade = [&](const QColor& color) { return tint(palette, color, 0.55F); };
  return {
      {{QCoreApplication::translate("Memory", "Weights"), shade(series_color(0)), &MemoryBreakdown::weights},
       {QCoreApplication::translate("Memory", "Gradients"), shade(series_color(1)), &MemoryBreakdown::gradients},
       {QCoreApplication::translate("Memory", "Optimizer"), shade(series_color(2)), &MemoryBreakdown::optimizer},
       {QCoreApplication::translate("Memory", "Copies of weights"), tint(palette, text_color(palette), 0.3F),
        &MemoryBreakdown::other},
       {QCoreApplication::translate("Memory", "Activations"), shade(series_color(3)), &MemoryBreakdown::activations}}};
}

QStringList memory_lines(const MemoryBreakdown& memory) {
  QStringList lines;
  for (const MemoryPart& part : memory_parts({}))
    lines << QCoreApplication::translate("Memory", "%1: %2").arg(part.name, bytes_text(memory.*part.bytes));
  return lines;
}

void paint_memory_bar(QPainter& painter, const QPalette& palette, const QRectF& bar, const MemoryBreakdown& memory,
                      double full) {
  if (full <= 0) return;
  QRectF piece = bar;
  for (const MemoryPart& part : memory_parts(palette)) {
    piece.setWidth(bar.width() * (memory.*part.bytes) / full);
    painter.fillRect(piece & bar, part.color);
    piece.moveLeft(piece.right());
  }
}

}  // namespace stagecraft::gui
