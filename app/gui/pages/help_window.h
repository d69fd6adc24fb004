#pragma once

#include <QDialog>

class QLineEdit;
class QListWidget;
class QTextBrowser;

namespace stagecraft::gui {

/// The manual, which is built into the program, and the window's keys.
class HelpWindow : public QDialog {
  Q_OBJECT

 public:
  /// The keys are read from the actions of `window`.
  explicit HelpWindow(QWidget* window);

  /// A file of docs, such as "workbench.md".
  void show_page(const QString& file);
  void show_keys();

 private:
  void list_pages();
  void follow(const QUrl& link);

  QLineEdit* search_;
  QListWidget* pages_;
  QTextBrowser* text_;
};

/// All pages as one text.
QByteArray whole_manual();

}  // namespace stagecraft::gui
