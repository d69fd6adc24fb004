#include "app/gui/widgets/controls.h"

#include <QAction>
#include <QApplication>
#include <QDir>
#include <QFile>
#include <QFontDatabase>
#include <QIconEngine>
#include <QPainter>
#include <QPushButton>
#include <QSvgRenderer>
#include <QToolButton>

#include "app/gui/common/text.h"
#include "app/gui/widgets/colors.h"

namespace stagecraft::gui {
namespace {

class SvgIcon : public QIconEngine {
 public:
  SvgIcon(QByteArray svg, QColor ink) : svg_(std::move(svg)), ink_(ink) {}

  QIconEngine* clone() const override { return new SvgIcon(svg_, ink_); }

  void paint(QPainter* painter, const QRect& box, QIcon::Mode mode, QIcon::State /*state*/) override {
    const QPalette colors = QApplication::palette();
    QColor ink = ink_.isValid() ? ink_ : text_color(colors);
    if (mode == QIcon::Disabled) ink = colors.color(QPalette::Disabled, QPalette::Text);
    QSvgRenderer svg(QByteArray(svg_).replace("currentColor", ink.name().toLatin1()));
    svg.setAspectRatioMode(Qt::KeepAspectRatio);
    svg.render(painter, box);
  }

  QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
    QPixmap picture(size);
    picture.fill(Qt::transparent);
    QPainter painter(&picture);
    paint(&painter, picture.rect(), mode, state);
    return picture;
  }

 private:
  QByteArray svg_;
  QColor ink_;
};

}  // namespace

QIcon make_icon(const QString& name, QColor ink) {
  QFile file(":/icons/" + name + ".svg");
  return file.open(QIODevice::ReadOnly) ? QIcon(new SvgIcon(file.readAll(), ink)) : QIcon();
}

QPushButton* make_button(QAction* action) {
  auto* button = new QPushButton;
  button->setObjectName(action->objectName());
  const auto follow = [action, button] {
    button->setText(action->iconText() + (action->text().endsWith("…") ? "…" : ""));
    button->setIcon(action->icon());
    button->setEnabled(action->isEnabled());
    button->setToolTip(with_shortcut(action->toolTip(), *action));
  };
  follow();
  QObject::connect(action, &QAction::changed, button, follow);
  QObject::connect(button, &QPushButton::clicked, action, &QAction::trigger);
  return button;
}

QToolButton* make_more_button(const QString& name) {
  auto* button = new QToolButton;
  button->setIcon(make_icon("more"));
  button->setAccessibleName(name);
  button->setToolTip(name);
  button->setAutoRaise(true);
  return button;
}

void make_primary(QAbstractButton* button) {
  QPalette colors = button->palette();
  for (const auto group : {QPalette::Active, QPalette::Inactive}) {
    colors.setColor(group, QPalette::Button, series_color(0));
    colors.setColor(group, QPalette::ButtonText, Qt::white);
  }
  button->setPalette(colors);
  // The style leaves a tool button flat otherwise.
  button->setProperty("primary", true);
  if (auto* tool = qobject_cast<QToolButton*>(button)) tool->setAutoRaise(false);
  button->setFont(scaled(button->font(), 1, QFont::Bold));
}

QFont fixed_font(double points) {
  QFont font = QFontDatabase::systemFont(QFontDatabase::FixedFont);
  font.setPointSizeF(points);
  return font;
}

QString with_shortcut(const QString& text, const QAction& action) {
  const QString keys = action.shortcut().toString(QKeySequence::NativeText);
  return keys.isEmpty() ? text : QString("%1 (%2)").arg(text, keys);
}

QString short_path(const QString& path) {
  return path.startsWith(QDir::homePath() + '/') ? '~' + path.mid(QDir::homePath().size()) : path;
}

}  // namespace stagecraft::gui
