#pragma once

#include <QListWidget>

namespace stagecraft::gui {

/// A list whose entries have a title and a line of detail.
class EntryList : public QListWidget {
  Q_OBJECT

 public:
  explicit EntryList(const QString& name);

  /// A click or Enter calls `open`.
  QListWidgetItem* add(const QString& title, const QString& detail, const std::function<void()>& open = {});
  /// `color` is the detail's; muted by default.
  static void set_detail(QListWidgetItem& item, const QString& detail, const QColor& color = {});
  /// What stands in an empty list.
  void set_placeholder(const QString& text) { placeholder_ = text; }

 protected:
  void paintEvent(QPaintEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  void open(const QListWidgetItem* item);

  QString placeholder_;
};

}  // namespace stagecraft::gui
