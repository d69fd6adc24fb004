#pragma once

#include <QFont>
#include <QLocale>
#include <QStringList>
#include <cmath>

#include "core/base/units.h"

namespace stagecraft::gui {

inline QString seconds_text(double seconds) { return QString::fromStdString(format_seconds(seconds)); }
inline QString duration_text(double seconds) { return QString::fromStdString(format_duration(seconds)); }
inline QString bytes_text(double bytes) { return QString::fromStdString(format_bytes(bytes)); }
inline QString rate_text(double rate) { return QLocale().toString(rate, 'f', rate < 10 ? 1 : 0); }
inline QString percent_text(double share, int decimals = 0) {
  return QLocale().toString(100 * share, 'f', decimals) + QLocale().percent();
}
/// "+12%" for 0.12
inline QString signed_percent(double change) {
  return (qRound(100 * change) < 0 ? "−" : "+") + percent_text(std::abs(change));
}
/// To three digits or the whole number, without trailing zeros.
inline QString number_text(double number) {
  const bool whole = std::abs(number) >= 100 && std::abs(number) < 1e9;
  return whole ? QLocale().toString(number, 'f', 0) : QLocale().toString(number, 'g', 3);
}

/// A bold title over lines. Qt takes a tooltip for HTML, and names come from users' files.
inline QString tooltip_text(const QString& title, const QStringList& lines = {}) {
  QString html = "<p style='white-space:pre'><b>" + title.toHtmlEscaped() + "</b>";
  for (const QString& line : lines) html += "<br>" + line.toHtmlEscaped();
  return html + "</p>";
}

inline QFont scaled(QFont font, double factor, QFont::Weight weight = QFont::Normal) {
  font.setPointSizeF(font.pointSizeF() * factor);
  font.setWeight(weight);
  return font;
}

}  // namespace stagecraft::gui
