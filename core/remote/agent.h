#pragma once

#include <functional>
#include <iosfwd>
#include <string>
#include <vector>

namespace stagecraft {

/// Throws InputError unless this program could run with these words, from the current folder.
using CommandCheck = std::function<void(const std::vector<std::string>& words)>;

/// The target's side of protocol.h. Returns when the questions end.
void serve_as_agent(std::istream& questions, std::ostream& answers, const std::string& version,
                    const CommandCheck& check);

}  // namespace stagecraft
