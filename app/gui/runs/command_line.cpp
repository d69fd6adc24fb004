#include "app/gui/runs/command_line.h"

#include <wordexp.h>

#include <QCoreApplication>

#include <QFileInfo>
#include "app/gui/common/command.h"
#include "app/gui/common/preferences.h"
#include "core/base/error.h"
#include "core/base/words.h"
#include "core/partition/boundaries.h"

namespace stagecraft::gui {

QStringList train_command(const QStringList& arguments, bool is_remote) {
  const QString launcher = is_remote ? QString() : preference::launcher.get();
  wordexp_t parts{};
  if (wordexp(launcher.toLocal8Bit(), &parts, WRDE_NOCMD) != 0) {
    throw InputError(
        QCoreApplication::translate(
            "Launcher", "The launcher “%1” is not one plain command. Check its quotes, or put it in a script.")
            .arg(launcher)
            .toStdString());
  }
  QStringList words;
  for (std::size_t word = 0; word < parts.we_wordc; ++word) words << QString::fromLocal8Bit(parts.we_wordv[word]);
  wordfree(&parts);
  if (!words.isEmpty() && QFileInfo(words.front()).fileName() == "sbatch") {
    throw InputError(
        QCoreApplication::translate(
            "Launcher", "sbatch is no launcher. Add the cluster under File, Targets, and choose it under “Run on”.")
            .toStdString());
  }
  words << stagecraft_program() << "train" << arguments;
  if (const int seconds = preference::stall_seconds.get()) words << "--stall-timeout" << QString::number(seconds);
  return words;
}

QString shell_text(const QStringList& words, int columns) {
  QStringList phrases;  // an option with its value
  for (const QString& word : words) {
    if (phrases.isEmpty() || word.startsWith("--")) phrases << QString();
    phrases.back() += ' ' + QString::fromStdString(quoted_word(word.toStdString()));
  }
  QString text;
  for (const QString& phrase : std::as_const(phrases)) {
    const bool passes = text.size() - text.lastIndexOf('\n') + phrase.size() >= columns;
    text += columns > 0 && passes && !text.isEmpty() ? " \\\n " + phrase : phrase;
  }
  return text.mid(1);
}

}  // namespace stagecraft::gui
