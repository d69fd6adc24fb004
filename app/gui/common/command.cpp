#include "app/gui/common/command.h"

#include <QCoreApplication>

#include "core/api/events.h"

namespace stagecraft::gui {

QString stagecraft_program() { return QCoreApplication::applicationDirPath() + "/stagecraft"; }

std::vector<std::string> std_strings(const QStringList& words) {
  std::vector<std::string> strings;
  for (const QString& word : words) strings.push_back(word.toStdString());
  return strings;
}

Command::Command(const QStringList& arguments, QObject* parent) : QObject(parent) {
  waiter_.start(
      [this, program = stagecraft_program().toStdString(), words = std_strings(arguments)](const Background::Job& job) {
        const auto report = [&](const LogEvent& event) {
          job.post([this, event] { emit progress(message_text(event.message)); });
        };
        CommandResult result;
        try {
          result = run_stagecraft(program, words, report, job.stop());
        } catch (const InputError& error) {
          result.error = error.diagnostic();
        }
        job.post([this, result] {
          emit ended(message_text(result.error.value_or(Diagnostic())), QByteArray::fromStdString(result.output));
        });
      });
}

}  // namespace stagecraft::gui
