#pragma once

#include <QBoxLayout>
#include <QLabel>

#include "app/gui/common/text.h"
#include "app/gui/widgets/colors.h"

namespace stagecraft::gui {

/// Plain text in the muted colour, which is cut off rather than widen the window.
inline QLabel* make_note(const QString& text = {}) {
  auto* note = new QLabel(text);
  QPalette colors = note->palette();
  colors.setColor(QPalette::WindowText, muted_color(colors));
  note->setPalette(colors);
  note->setForegroundRole(QPalette::WindowText);
  note->setTextFormat(Qt::PlainText);
  note->setMinimumWidth(1);
  return note;
}

/// Gives the widget the background of a view.
inline QWidget* on_card(QWidget* widget) {
  widget->setBackgroundRole(QPalette::Base);
  widget->setAutoFillBackground(true);
  return widget;
}

/// An empty amber strip, for something that waits for the user's decision.
inline QWidget* make_notice() {
  auto* notice = new QWidget;
  QPalette colors = notice->palette();
  colors.setColor(QPalette::Window, tint(colors, series_color(1), 0.2F));
  notice->setPalette(colors);
  notice->setAutoFillBackground(true);
  return notice;
}

inline QLabel* make_heading(const QString& text) {
  auto* heading = new QLabel(text);
  heading->setFont(scaled(heading->font(), 1, QFont::Bold));
  return heading;
}

/// A view under its title, with `beside` in the rest of the title's line.
inline QWidget* make_card(const QString& title, QWidget* beside, QWidget* view) {
  QWidget* card = on_card(new QWidget);
  auto* header = new QHBoxLayout;
  header->setContentsMargins(12, 7, 12, 3);
  header->setSpacing(12);
  header->addWidget(make_heading(title));
  header->addWidget(beside, 1);
  auto* column = new QVBoxLayout(card);
  column->setContentsMargins({});
  column->setSpacing(0);
  column->addLayout(header);
  column->addWidget(view, 1);
  return card;
}

}  // namespace stagecraft::gui
