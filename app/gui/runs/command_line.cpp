#include "app/gui/runs/command_line.h"

#include <wordexp.h>

#include <QCoreApplication>
#include <QRegularExpression>

#include "app/gui/common/command.h"
#include "app/gui/common/preferences.h"
#include "core/base/error.h"
#include "core/partition/boundaries.h"

namespace stagecraft::gui {

QStringList train_command(const QStringList& arguments) {
  const QString launcher = preference::launcher.get();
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
  words << stagecraft_program() << "train" << arguments;
  if (const int seconds = preference::stall_seconds.get()) words << "--stall-timeout" << QString::number(seconds);
  return words;
}

QString shell_text(const QStringList& words, int columns) {
  static const QRegularExpression kPlain(R"(\A[\w@%+=:,./-]+\z)");
  QStringList phrases;  // an option with its value
  for (QString word : words) {
    if (phrases.isEmpty() || word.startsWith("--")) phrases << QString();
    phrases.back() += ' ' + (kPlain.match(word).hasMatch() ? word : '\'' + word.replace('\'', R"('\'')") + '\'');
  }
  QString text;
  for (const QString& phrase : std::as_const(phrases)) {
    const bool passes = text.size() - text.lastIndexOf('\n') + phrase.size() >= columns;
    text += columns > 0 && passes && !text.isEmpty() ? " \\\n " + phrase : phrase;
  }
  return text.mid(1);
}

}  // namespace stagecraft::gui
