#pragma once

#include <QStringList>

namespace stagecraft::gui {

/// The launcher's words, `stagecraft train`, and the arguments. Throws InputError for a launcher that is no command.
QStringList train_command(const QStringList& arguments, bool is_remote);

/// For a POSIX shell, which will take each word as it is. With `columns`, it goes on in a new line before an option
/// that would pass them.
QString shell_text(const QStringList& words, int columns = 0);

}  // namespace stagecraft::gui
