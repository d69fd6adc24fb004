#pragma once

#include <QColor>
#include <QPainter>
#include <QPalette>
#include <array>
#include <cmath>

namespace stagecraft::gui {

/// Okabe and Ito's colours, which colour-blind eyes tell apart. They repeat, so a number goes with each use.
inline QColor series_color(int index) {
  constexpr std::array<QRgb, 6> kColors{0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7, 0x56b4e9, 0xd55e00};
  return {kColors[index % kColors.size()]};
}

/// `share` of `color` over the background of a view, so that it suits light and dark palettes.
inline QColor tint(const QPalette& palette, const QColor& color, float share) {
  const QColor base = palette.color(QPalette::Base);
  return QColor::fromRgbF(std::lerp(base.redF(), color.redF(), share), std::lerp(base.greenF(), color.greenF(), share),
                          std::lerp(base.blueF(), color.blueF(), share));
}

inline QColor text_color(const QPalette& palette) { return palette.color(QPalette::Text); }
inline QColor muted_color(const QPalette& palette) { return tint(palette, text_color(palette), 0.62F); }
inline QColor grid_color(const QPalette& palette) { return tint(palette, text_color(palette), 0.12F); }

inline bool is_dark(const QPalette& palette) { return palette.color(QPalette::Base).lightness() < 128; }
inline QColor accent_color(const QPalette& palette) { return {is_dark(palette) ? 0x56b4e9U : 0x0072b2U}; }
inline QColor error_color(const QPalette& palette) { return {is_dark(palette) ? 0xff8a70U : 0xc0361cU}; }
inline QColor good_color(const QPalette& palette) { return {is_dark(palette) ? 0x3fcf9fU : 0x00795aU}; }

/// Hatched, as a device is wherever it has nothing to do.
inline void paint_idle(QPainter& painter, const QPalette& palette, const QRectF& box) {
  painter.fillRect(box, tint(palette, text_color(palette), 0.04F));
  painter.fillRect(box, QBrush(tint(palette, text_color(palette), 0.25F), Qt::BDiagPattern));
}

/// Black or white, whichever reads better.
inline QColor ink_on(const QColor& fill) { return qGray(fill.rgb()) > 125 ? Qt::black : Qt::white; }

}  // namespace stagecraft::gui
