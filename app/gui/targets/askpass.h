#pragma once

#include <QString>
#include <optional>

namespace stagecraft::gui {

/// The name under which this program is ssh's SSH_ASKPASS. It is a process of its own then, so no window waits for it.
inline constexpr const char* kAskpassName = "stagecraft-askpass";

/// Shows ssh's question. Nothing if the user declines.
std::optional<QString> answer_for_ssh(const QString& prompt);

}  // namespace stagecraft::gui
