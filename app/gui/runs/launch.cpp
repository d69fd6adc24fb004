#include "app/gui/runs/launch.h"

#include <sys/file.h>
#include <unistd.h>

#include <QCryptographicHash>
#include <QProcess>
#include <QStandardPaths>
#include <csignal>

#include "app/gui/common/command.h"
#include "app/gui/runs/command_line.h"
#include "core/base/error.h"
#include "core/base/files.h"

namespace stagecraft::gui {
namespace {

constexpr qint64 kErrorBytes = 16 << 10;

}  // namespace

QString tail_of(const QString& path, qint64 bytes) {
  QFile file(path);
  if (!file.open(QIODevice::ReadOnly)) return {};
  if (file.size() > bytes && file.seek(file.size() - bytes)) file.readLine();
  return QString::fromUtf8(file.readAll());
}

Launch::Launch(const QString& run_folder)
    : folder_(QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) + "/stagecraft/launches/" +
              QCryptographicHash::hash(run_folder.toUtf8(), QCryptographicHash::Sha1).toHex().left(16)) {}

QString Launch::put_plan(const Settings& plan) const {
  folder_.mkpath(".");
  write_plan(plan_path().toStdString(), plan);
  return plan_path();
}

void Launch::start(const QStringList& arguments, int attempt) const {
  const QStringList words = train_command(arguments);
  folder_.mkpath(".");
  QFile::remove(folder_.filePath("cancelled"));
  write_file(output_path().toStdString(), "$ " + shell_text(words).toStdString() + '\n');

  QProcess process;
  process.setProgram(words.front());
  process.setArguments(words.mid(1));
  process.setStandardInputFile(QProcess::nullDevice());
  process.setStandardOutputFile(output_path(), QIODevice::Append);
  process.setStandardErrorFile(output_path(), QIODevice::Append);
  // The lock lasts as long as the process has its output open, whereas a process number may come to be another's.
  process.setChildProcessModifier([] { flock(STDOUT_FILENO, LOCK_EX); });
  qint64 number = 0;
  if (!process.startDetached(&number)) {
    throw InputError(tr("%1 cannot be started: %2. Check the launcher on the Recipe page.")
                         .arg(words.front(), process.errorString())
                         .toStdString());
  }
  write_file(folder_.filePath("process").toStdString(), fmt::format("{} {}", number, attempt));
}

qint64 Launch::recorded(int index) const {
  return tail_of(folder_.filePath("process"), kErrorBytes).section(' ', index, index).toLongLong();
}

bool Launch::alive() const {
  QFile output(output_path());
  return output.open(QIODevice::ReadOnly) && flock(output.handle(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

void Launch::cancel() const {
  const auto number = static_cast<pid_t>(recorded(0));
  if (number <= 1 || !alive()) return;
  write_file(folder_.filePath("cancelled").toStdString(), "");
  kill(number, SIGTERM);
}

void Launch::forget() const { QDir(folder_).removeRecursively(); }

QString Launch::error(bool or_last_lines) const {
  constexpr int kLastLines = 3;
  const QStringList lines = tail_of(output_path(), kErrorBytes).split('\n', Qt::SkipEmptyParts).mid(1);
  QStringList errors;
  for (const QString& line : lines) {
    if (line.startsWith(kErrorPrefix)) errors << line.mid(kErrorPrefix.size());
  }
  errors.removeDuplicates();
  if (errors.isEmpty() && or_last_lines) errors = lines.mid(std::max<qsizetype>(lines.size() - kLastLines, 0));
  return errors.join('\n');
}

}  // namespace stagecraft::gui
