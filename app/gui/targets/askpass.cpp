#include "app/gui/targets/askpass.h"

#include <QCoreApplication>
#include <QInputDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMessageBox>

namespace stagecraft::gui {

std::optional<QString> answer_for_ssh(const QString& prompt) {
  const QString kind = qEnvironmentVariable("SSH_ASKPASS_PROMPT"),
                title = QCoreApplication::translate("Askpass", "ssh asks");
  if (!kind.isEmpty() || prompt.contains("(yes/no")) {
    // A notice, as to touch a key, is ended by ssh.
    const bool is_notice = kind == "none";
    QMessageBox box(is_notice ? QMessageBox::Information : QMessageBox::Question, title, prompt,
                    is_notice ? QMessageBox::Close : QMessageBox::Yes | QMessageBox::No);
    box.setTextFormat(Qt::PlainText);
    box.setDefaultButton(QMessageBox::No);
    return box.exec() == QMessageBox::Yes ? std::optional<QString>("yes") : std::nullopt;
  }
  QInputDialog dialog;
  dialog.setWindowTitle(title);
  dialog.setLabelText(prompt);
  dialog.setTextEchoMode(QLineEdit::Password);
  dialog.findChild<QLabel*>()->setTextFormat(Qt::PlainText);
  return dialog.exec() == QDialog::Accepted ? std::optional(dialog.textValue()) : std::nullopt;
}

}  // namespace stagecraft::gui
