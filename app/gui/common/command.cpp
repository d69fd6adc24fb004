#include "app/gui/common/command.h"

#include <QCoreApplication>
#include <QRegularExpression>

namespace stagecraft::gui {
namespace {

constexpr QLatin1StringView kWarningPrefix("warning: ");

}  // namespace

QString stagecraft_program() { return QCoreApplication::applicationDirPath() + "/stagecraft"; }

Command::Command(const QStringList& arguments, QObject* parent) : QObject(parent) {
  process_.setReadChannel(QProcess::StandardError);
  connect(&process_, &QProcess::readyReadStandardError, this, &Command::read_lines);
  connect(&process_, &QProcess::finished, this, &Command::finish);
  connect(
      &process_, &QProcess::errorOccurred, this,
      [this](QProcess::ProcessError error) {
        if (error != QProcess::FailedToStart) return;
        emit ended(tr("%1 cannot be started: %2. It must lie beside the workbench.")
                       .arg(process_.program(), process_.errorString()));
      },
      Qt::QueuedConnection);
  process_.start(stagecraft_program(), arguments);
}

Command::~Command() {
  process_.disconnect(this);
  process_.kill();
  process_.waitForFinished();
}

void Command::read_lines() {
  while (process_.canReadLine()) {
    const QString line = QString::fromUtf8(process_.readLine()).trimmed();
    if (line.startsWith(kErrorPrefix)) {
      errors_ << line.mid(kErrorPrefix.size());
    } else if (line.startsWith(kWarningPrefix)) {
      warnings_ << line.mid(kWarningPrefix.size());
    } else if (!line.isEmpty()) {
      last_line_ = line;
      static const QRegularExpression kTerminalBar(R"( \[[#-]+\] *)");
      emit progress(QString(line).replace(kTerminalBar, " "));
    }
  }
}

void Command::finish(int code, QProcess::ExitStatus status) {
  read_lines();
  const bool signalled = status == QProcess::CrashExit;
  if (!signalled && code == 0) {
    emit ended({});
  } else if (!errors_.isEmpty()) {
    emit ended(errors_.join('\n'));
  } else {
    const QString cause =
        signalled ? tr("stagecraft was ended by signal %1. %2") : tr("stagecraft exited with status %1. %2");
    emit ended(cause.arg(code).arg(last_line_));
  }
}

}  // namespace stagecraft::gui
