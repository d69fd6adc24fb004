#pragma once

#include <string>
#include <string_view>

namespace stagecraft {

/// Whether they differ only in case and in hyphens, underscores and spaces: "AdamW" is "adamw", "RTX 4090" "rtx-4090".
bool same_word(std::string_view a, std::string_view b);

/// A path as one word of a command that the user may paste into a shell.
std::string shell_word(std::string_view path);

/// Any text as one word of a script, or of a command for another machine's shell.
std::string quoted_word(std::string_view text);

/// With control characters but line breaks and tabs spelt out as in JSON, so that no name can steer a terminal.
std::string printable(std::string_view text);

}  // namespace stagecraft
