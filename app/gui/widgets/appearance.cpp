#include "app/gui/widgets/appearance.h"

#include <QApplication>
#include <QLibraryInfo>
#include <QPainter>
#include <QProxyStyle>
#include <QPushButton>
#include <QStyleHints>
#include <QStyleOption>
#include <QToolTip>
#include <QTranslator>

#include <array>
#include "app/gui/common/preferences.h"
#include "app/gui/widgets/colors.h"
#include "app/gui/widgets/controls.h"

namespace stagecraft::gui {
namespace {

constexpr double kRadius = 4;
constexpr double kProjectorScale = 1.3;

void fill_rounded(QPainter* painter, const QRectF& box, const QColor& fill, const QColor& border = Qt::transparent) {
  painter->save();
  painter->setRenderHint(QPainter::Antialiasing);
  painter->setPen(border);
  painter->setBrush(fill);
  painter->drawRoundedRect(box.adjusted(0.5, 0.5, -0.5, -0.5), kRadius, kRadius);
  painter->restore();
}

/// Fusion without its gradients, and with outlines that show on a dark palette too.
class FlatStyle : public QProxyStyle {
 public:
  FlatStyle() : QProxyStyle("Fusion") {}

  void drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                     const QWidget* widget) const override {
    const QPalette& colors = option->palette;
    switch (element) {
      case PE_PanelButtonCommand: return draw_button(*option, painter);
      case PE_FrameLineEdit: return fill_rounded(painter, option->rect, Qt::transparent, outline(*option));
      case PE_IndicatorCheckBox:
      case PE_IndicatorItemViewItemCheck: return draw_check(*option, painter);
      case PE_FrameFocusRect:
        if (qobject_cast<const QAbstractButton*>(widget) == nullptr)
          return QProxyStyle::drawPrimitive(element, option, painter, widget);
        if (option->state & State_KeyboardFocusChange) draw_focus(*widget, painter);
        return;
      case PE_FrameTabWidget:
      case PE_FrameTabBarBase:
      case PE_FrameStatusBarItem: return;
      case PE_PanelButtonTool:
        if (widget != nullptr && widget->property("primary").toBool()) return draw_button(*option, painter);
        if (option->state & (State_On | State_Sunken | State_MouseOver)) {
          const bool on = option->state & (State_On | State_Sunken);
          fill_rounded(painter, option->rect, tint(colors, on ? accent_color(colors) : text_color(colors), 0.16F));
        }
        return;
      default: QProxyStyle::drawPrimitive(element, option, painter, widget);
    }
  }

  void drawControl(ControlElement element, const QStyleOption* option, QPainter* painter,
                   const QWidget* widget) const override {
    const QPalette& colors = option->palette;
    const QRect& box = option->rect;
    const auto* bar = qstyleoption_cast<const QStyleOptionProgressBar*>(option);
    if (element == CE_TabBarTabShape) {
      if (option->state & (State_Selected | State_MouseOver)) {
        painter->fillRect(box.left() + 6, box.bottom() - 1, box.width() - 12, 2,
                          option->state & State_Selected ? accent_color(colors) : grid_color(colors));
      }
    } else if (element == CE_ProgressBarGroove) {
      painter->fillRect(box, grid_color(colors));
    } else if (element == CE_ProgressBarContents && bar != nullptr && bar->maximum > bar->minimum) {
      const double share = static_cast<double>(bar->progress - bar->minimum) / (bar->maximum - bar->minimum);
      painter->fillRect(QRectF(box.x(), box.y(), box.width() * std::max(share, 0.0), box.height()),
                        accent_color(colors));
    } else if (element == CE_HeaderSection || element == CE_HeaderEmptyArea) {
      painter->fillRect(box, colors.base());
      painter->fillRect(box.left(), box.bottom(), box.width(), 1, grid_color(colors));
    } else if (element != CE_Splitter) {
      QProxyStyle::drawControl(element, option, painter, widget);
    }
  }

  void drawComplexControl(ComplexControl control, const QStyleOptionComplex* option, QPainter* painter,
                          const QWidget* widget) const override {
    const QPalette& colors = option->palette;
    if (control == CC_ScrollBar) {
      painter->fillRect(option->rect, colors.base());
      fill_rounded(painter, subControlRect(control, option, SC_ScrollBarSlider, widget).adjusted(2, 2, -2, -2),
                   tint(colors, text_color(colors), option->state & State_MouseOver ? 0.45F : 0.25F));
      return;
    }
    QProxyStyle::drawComplexControl(control, option, painter, widget);
    const auto* spin = qstyleoption_cast<const QStyleOptionSpinBox*>(option);
    if (spin != nullptr && spin->frame) fill_rounded(painter, option->rect, Qt::transparent, outline(*option));
  }

  int pixelMetric(PixelMetric metric, const QStyleOption* option, const QWidget* widget) const override {
    const bool is_margin = metric == PM_FocusFrameHMargin || metric == PM_HeaderMargin;
    if (is_margin && widget != nullptr && widget->property("padded").toBool()) return metric == PM_HeaderMargin ? 8 : 7;
    if (metric == PM_ScrollBarExtent) return 12;
    if (metric == PM_TabBarTabShiftVertical) return 0;
    if (metric == PM_ButtonMargin) return 9;
    return QProxyStyle::pixelMetric(metric, option, widget);
  }

  // The file dialog's own arrows are black on any palette.
  QIcon standardIcon(StandardPixmap icon, const QStyleOption* option, const QWidget* widget) const override {
    switch (icon) {
      case SP_ArrowBack: return make_icon("back");
      case SP_ArrowForward: return make_icon("forward");
      case SP_FileDialogToParent: return make_icon("up");
      default: return QProxyStyle::standardIcon(icon, option, widget);
    }
  }

  int styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                QStyleHintReturn* result) const override {
    if (hint == SH_DialogButtonBox_ButtonsHaveIcons) return 0;
    if (hint == SH_EtchDisabledText || hint == SH_ComboBox_AllowWheelScrolling) return 0;
    return QProxyStyle::styleHint(hint, option, widget, result);
  }

 private:
  static QColor outline(const QStyleOption& option) {
    if (option.state & State_HasFocus) return accent_color(option.palette);
    return tint(option.palette, QApplication::palette().color(QPalette::Text),
                option.state & State_Enabled ? 0.28F : 0.14F);
  }

  /// A ring that shows on any fill.
  static void draw_focus(const QWidget& button, QPainter* painter) {
    painter->save();
    painter->setRenderHint(QPainter::Antialiasing);
    painter->setBrush(Qt::NoBrush);
    painter->setPen(QPen(text_color(QApplication::palette()), 2));
    painter->drawRoundedRect(QRectF(button.rect()).adjusted(1, 1, -1, -1), kRadius, kRadius);
    painter->restore();
  }

  static void draw_button(const QStyleOption& option, QPainter* painter) {
    QColor fill = option.palette.color(QPalette::Button);
    if (option.state & (State_Sunken | State_On)) {
      fill = fill.darker(118);
    } else if ((option.state & State_MouseOver) && (option.state & State_Enabled)) {
      fill = is_dark(option.palette) ? fill.lighter(118) : fill.darker(106);
    }
    fill_rounded(painter, option.rect, fill, outline(option));
  }

  static void draw_check(const QStyleOption& option, QPainter* painter) {
    const QPalette& colors = option.palette;
    const QRectF box(option.rect);
    if (!(option.state & State_On)) {
      return fill_rounded(
          painter, box, colors.color(QPalette::Base),
          option.state & State_HasFocus ? accent_color(colors) : tint(colors, text_color(colors), 0.45F));
    }
    const QColor fill = option.state & State_Enabled ? accent_color(colors) : muted_color(colors);
    fill_rounded(painter, box, fill, fill);
    const auto at = [&](double x, double y) { return box.topLeft() + QPointF(x * box.width(), y * box.height()); };
    painter->save();
    painter->setRenderHint(QPainter::Antialiasing);
    painter->setPen(QPen(ink_on(fill), 1.8, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    painter->drawPolyline(QPolygonF{at(0.25, 0.52), at(0.43, 0.7), at(0.75, 0.3)});
    painter->restore();
  }
};

QPalette palette_for(bool dark) {
  const auto pick = [dark](QRgb on_light, QRgb on_dark) { return QColor(dark ? on_dark : on_light); };
  const QColor text = pick(0x1c2127, 0xe4e7eb);
  const QColor base = pick(0xffffff, 0x23272d);
  QPalette colors(pick(0xfbfbfc, 0x333941), pick(0xeef0f3, 0x181b1f));
  colors.setColor(QPalette::Base, base);
  colors.setColor(QPalette::ToolTipBase, pick(0xffffff, 0x333941));
  colors.setColor(QPalette::AlternateBase, tint(colors, text, 0.04F));
  colors.setColor(QPalette::PlaceholderText, tint(colors, text, 0.55F));
  colors.setColor(QPalette::Highlight, pick(0xcfe5f3, 0x2c516b));
  for (const auto role : {QPalette::Accent, QPalette::Link, QPalette::LinkVisited}) {
    colors.setColor(role, accent_color(colors));
  }
  for (const auto role :
       {QPalette::Text, QPalette::WindowText, QPalette::ButtonText, QPalette::ToolTipText, QPalette::HighlightedText}) {
    colors.setColor(role, text);
    colors.setColor(QPalette::Disabled, role, tint(colors, text, 0.4F));
  }
  return colors;
}

/// Words of the file dialog that Qt's own Chinese catalogue lacks.
[[maybe_unused]] constexpr std::array kQtWords{QT_TRANSLATE_NOOP("QFileDialog", "&Look in:"),
                                               QT_TRANSLATE_NOOP("QFileDialog", "Files of &type:"),
                                               QT_TRANSLATE_NOOP("QAbstractFileIconProvider", "Folder")};

void apply_language(const QLocale& locale) {
  qDeleteAll(qApp->findChildren<QTranslator*>());
  const auto install = [](const QString& file) {
    auto* translator = new QTranslator(qApp);
    if (translator->load(file)) QApplication::installTranslator(translator);
  };
  const bool chinese = locale.language() == QLocale::Chinese;
  install(chinese ? ":/i18n/stagecraft_zh_CN" : ":/i18n/stagecraft_en");
  if (chinese) install(QLibraryInfo::path(QLibraryInfo::TranslationsPath) + "/qtbase_zh_CN");
  QLocale::setDefault(locale);
}

}  // namespace

double text_scale() { return qApp->property("text_scale").toDouble() > 1 ? kProjectorScale : 1; }

void apply_appearance() {
  static const QFont kDesktopFont = QApplication::font();
  if (dynamic_cast<FlatStyle*>(QApplication::style()) == nullptr) QApplication::setStyle(new FlatStyle);

  const QString theme = preference::theme.get();
  const bool desktop_is_dark = QApplication::styleHints()->colorScheme() == Qt::ColorScheme::Dark;
  QApplication::setPalette(palette_for(theme.isEmpty() ? desktop_is_dark : theme == "dark"));
  QToolTip::setPalette(QApplication::palette());

  const QString language = preference::language.get();
  apply_language(language.isEmpty() ? QLocale::system() : QLocale(language));

  // Left to itself, fontconfig may take the Japanese forms of the characters.
  QFont font = kDesktopFont;
  if (QLocale().language() == QLocale::Chinese) {
    font.setFamilies({font.family(), "Noto Sans CJK SC"});
    qputenv("QT_NO_SYNTHESIZED_BOLD", "1");  // Qt would thicken this variable font's bold again, until strokes merge
  }
  qApp->setProperty("text_scale", preference::projector.get() ? kProjectorScale : 1);
  font.setPointSizeF(font.pointSizeF() * text_scale());
  QApplication::setFont(font);
}

}  // namespace stagecraft::gui
