#include "app/gui/widgets/banner.h"

#include <QApplication>
#include <QHBoxLayout>
#include <QLabel>
#include <QPushButton>

#include "app/gui/widgets/colors.h"
#include "app/gui/widgets/controls.h"

namespace stagecraft::gui {

Banner::Banner(QWidget* parent) : QFrame(parent), icon_(new QLabel), label_(new QLabel) {
  setAutoFillBackground(true);
  setAccessibleName(tr("Message"));
  label_->setTextFormat(Qt::PlainText);
  label_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  label_->setWordWrap(true);
  label_->setMinimumWidth(1);  // a long path must not widen the window
  label_->setMaximumHeight(6 * fontMetrics().lineSpacing());
  auto* dismiss = new QPushButton(tr("Dismiss"));
  connect(dismiss, &QPushButton::clicked, this, &QWidget::hide);

  auto* row = new QHBoxLayout(this);
  row->setContentsMargins(12, 6, 12, 6);
  row->setSpacing(10);
  row->addWidget(icon_);
  row->addWidget(label_, 1);
  row->addWidget(offers_);
  row->addWidget(dismiss);
  hide();
}

void Banner::show_error(const QString& message) { show_as("error", error_color(palette()), message); }

void Banner::show_news(const QString& message) { show_as("news", accent_color(palette()), message); }

void Banner::show_as(const QString& icon, const QColor& color, const QString& message) {
  QPalette colors = QApplication::palette();
  colors.setColor(QPalette::Window, tint(colors, color, 0.16F));
  setPalette(colors);
  icon_->setPixmap(make_icon(icon, color).pixmap({20, 20}, devicePixelRatio()));
  label_->setText(message);
  offers_->show_offers({});
  show();
}

QString Banner::message() const { return isHidden() ? QString() : label_->text(); }

}  // namespace stagecraft::gui
