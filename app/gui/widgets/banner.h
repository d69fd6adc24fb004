#pragma once

#include <QFrame>

class QLabel;

namespace stagecraft::gui {

/// The one place for errors and news: a strip across the window that blocks nothing. A new message replaces the last.
class Banner : public QFrame {
  Q_OBJECT

 public:
  explicit Banner(QWidget* parent = nullptr);

  void show_error(const QString& message);
  /// Something that went well.
  void show_news(const QString& message);
  /// Empty while the banner is hidden.
  QString message() const;

 private:
  void show_as(const QString& icon, const QColor& color, const QString& message);

  QLabel* icon_;
  QLabel* label_;
};

}  // namespace stagecraft::gui
