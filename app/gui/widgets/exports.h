#pragma once

#include <QCoreApplication>
#include <QPalette>

#include "app/gui/widgets/figure.h"

namespace stagecraft::gui {

/// Asks where to save. `filters` are such as "PNG (*.png)"; a name without one of their suffixes gets the chosen one.
/// Empty if the user cancels.
QString ask_where_to_save(QWidget* parent, const QString& title, const QString& proposal, const QStringList& filters);

/// As PNG, SVG or PDF, by the suffix. Throws InputError if it cannot be written, or would replace what is no picture.
void write_figure(const Figure& figure, const QString& path, const QColor& background);

}  // namespace stagecraft::gui
