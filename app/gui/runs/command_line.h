#pragma once

#include <QStringList>
#include <optional>

#include "core/plan/plan_file.h"

namespace stagecraft::gui {

/// An option of `stagecraft train`, as a plan has it.
struct Setting {
  QString option;
  QStringList values;  ///< the option is given once for each; none if it is off or open, and an empty one for a flag
  bool usual = false;  ///< leaving it out gives the same
};

/// All options but the cuts, which need the graph. Any two plans give the same list of options.
QList<Setting> settings_of(const Settings& file);

/// MODEL and the options that say all that a settled plan does. Nothing if that takes a file, as a CSV schedule does.
std::optional<QStringList> plan_arguments(const Settings& file, const Plan& plan, const Dag& dag);

/// The launcher's words, `stagecraft train`, and the arguments. Throws InputError for a launcher that is no command.
QStringList train_command(const QStringList& arguments);

/// For a POSIX shell, which will take each word as it is. With `columns`, it goes on in a new line before an option
/// that would pass them.
QString shell_text(const QStringList& words, int columns = 0);

}  // namespace stagecraft::gui
