#pragma once

#include <QProcess>
#include <QStringList>

namespace stagecraft::gui {

/// Begins each error that `stagecraft` prints.
inline constexpr QLatin1StringView kErrorPrefix("error: ");

/// `stagecraft`, which lies beside this program.
QString stagecraft_program();

/// One call of `stagecraft`. Destroying it kills the child.
class Command : public QObject {
  Q_OBJECT

 public:
  explicit Command(const QStringList& arguments, QObject* parent = nullptr);
  ~Command() override;

  /// What it has printed on standard output since the last call.
  QByteArray take_output() { return process_.readAllStandardOutput(); }
  const QStringList& warnings() const { return warnings_; }

 signals:
  void progress(const QString& line);
  /// `error` is empty if it succeeded. Never emitted from the constructor.
  void ended(const QString& error);

 private:
  void read_lines();
  void finish(int code, QProcess::ExitStatus status);

  QProcess process_;
  QStringList errors_;
  QStringList warnings_;
  QString last_line_;
};

}  // namespace stagecraft::gui
