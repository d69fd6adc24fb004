#pragma once

#include <string>
#include "core/io/json.h"

namespace stagecraft {

// `stagecraft agent` on the target answers questions over its standard streams, so that no path or name passes through
// a shell. After its greeting, each question and each answer is a line of JSON, followed by as many raw bytes as its
// "bytes" says.

/// A line that begins so, and then has the protocol's number and the program's version. A login shell may print before
/// it.
inline constexpr std::string_view kGreeting = "stagecraft-agent ";
inline constexpr int kProtocol = 1;
inline constexpr std::size_t kMostPayload = 4 << 20;
/// In the folder for runs: `files` by content, their `drafts`, and `jobs`.
inline constexpr const char* kOwnFolder = ".stagecraft";

/// Another program's complaint without its opening, such as "sbatch: error: ".
inline std::string without_error_label(const std::string& line) {
  constexpr std::string_view kLabel = "error: ";
  const std::size_t at = line.find(kLabel);
  return at == std::string::npos ? line : line.substr(at + kLabel.size());
}

struct Packet {
  Json json;
  std::string payload;

  std::string bytes() const {
    OrderedJson head = json.is_null() ? OrderedJson::object() : OrderedJson(json);
    head["bytes"] = payload.size();
    return dump_json(head) + "\n" + payload;
  }
};

}  // namespace stagecraft
