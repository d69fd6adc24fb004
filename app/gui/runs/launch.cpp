#include "app/gui/runs/launch.h"

#include <QCryptographicHash>
#include <QStandardPaths>
#include <csignal>

#include "app/gui/common/command.h"
#include "app/gui/common/wording.h"
#include "app/gui/runs/command_line.h"
#include "core/api/events.h"
#include "core/base/child_process.h"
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

void Launch::put_target_options(const QStringList& options) const {
  folder_.mkpath(".");
  write_file(folder_.filePath("target").toStdString(), options.join(QChar::Null).toStdString());
}

QStringList Launch::target_options() const {
  return tail_of(folder_.filePath("target"), kErrorBytes).split(QChar::Null, Qt::SkipEmptyParts);
}

void Launch::start(const QStringList& arguments, int attempt, bool is_remote) const {
  QStringList words = train_command(arguments + QStringList(kJsonLogOption), is_remote);
  if (is_remote) words << "--detach";
  folder_.mkpath(".");
  QFile::remove(folder_.filePath("cancelled"));
  write_file(output_path().toStdString(), "$ " + shell_text(words).toStdString() + '\n');
  int number = 0;
  try {
    number = start_detached(std_strings(words), output_path().toStdString());
  } catch (const InputError& error) {
    throw InputError(tr("%1 Check the launcher on the Recipe page.").arg(message_of(error)).toStdString());
  }
  write_file(folder_.filePath("process").toStdString(), fmt::format("{} {}", number, attempt));
}

qint64 Launch::recorded(int index) const {
  return tail_of(folder_.filePath("process"), kErrorBytes).section(' ', index, index).toLongLong();
}

bool Launch::alive() const { return is_log_in_use(output_path().toStdString()); }

void Launch::cancel() const {
  const auto number = static_cast<pid_t>(recorded(0));
  if (number <= 1 || !alive()) return;
  write_file(folder_.filePath("cancelled").toStdString(), "");
  kill(number, SIGTERM);
}

void Launch::forget() const { QDir(folder_).removeRecursively(); }

QStringList events_in(const QString& path, bool only_errors) {
  QStringList texts;
  for (const QString& line : tail_of(path, kErrorBytes).split('\n', Qt::SkipEmptyParts)) {
    const LogEvent event = parse_event(line.toStdString());
    if (only_errors ? event.kind == LogEvent::Kind::error : event.kind != LogEvent::Kind::progress)
      texts << message_text(event.message);
  }
  return texts;
}

QStringList Launch::output(bool only_errors) const { return events_in(output_path(), only_errors); }

Diagnostic Launch::cause(int attempts) const {
  Diagnostic cause;
  if (!exists() || attempts > recorded(1) + 1) return cause;
  for (const QString& line : tail_of(output_path(), kErrorBytes).split('\n', Qt::SkipEmptyParts)) {
    if (LogEvent event = parse_event(line.toStdString());
        event.kind == LogEvent::Kind::error && !event.message.code.empty())
      cause = std::move(event.message);
  }
  return cause;
}

QString Launch::error(bool or_last_lines) const {
  constexpr int kLastLines = 3;
  QStringList errors = output(/*only_errors=*/true);
  errors.removeDuplicates();
  if (!errors.isEmpty() || !or_last_lines) return errors.join('\n');
  const QStringList lines = output().mid(1);  // after the command
  return lines.mid(std::max<qsizetype>(lines.size() - kLastLines, 0)).join('\n');
}

}  // namespace stagecraft::gui
