#pragma once

#include <QStringList>

#include "app/gui/common/background.h"

namespace stagecraft::gui {

/// `stagecraft`, which lies beside this program.
QString stagecraft_program();

std::vector<std::string> std_strings(const QStringList& words);

/// One call of `stagecraft`. Destroying it kills the child.
class Command : public QObject {
  Q_OBJECT

 public:
  explicit Command(const QStringList& arguments, QObject* parent = nullptr);

 signals:
  void progress(const QString& text);
  /// `error` is empty if it succeeded. Never emitted from the constructor.
  void ended(const QString& error, const QByteArray& output);

 private:
  Background waiter_;
};

}  // namespace stagecraft::gui
