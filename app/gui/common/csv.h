#pragma once

#include <QString>
#include <algorithm>
#include <string>

namespace stagecraft::gui {

/// A spreadsheet would take a cell that starts like a formula for one.
inline std::string csv_text(QString text) {
  if (!text.isEmpty() && QString("=+-@\t\r").contains(text.front())) text.prepend('\'');
  const bool plain = std::ranges::none_of(text, [](QChar letter) { return QString("\",\r\n").contains(letter); });
  return (plain ? text : '"' + text.replace('"', "\"\"") + '"').toStdString();
}

}  // namespace stagecraft::gui
