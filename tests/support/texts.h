#pragma once

#include <string>
#include <vector>

#include "core/base/diagnostic.h"

namespace stagecraft::testing {

/// As the command line words them.
inline std::vector<std::string> english(const std::vector<Diagnostic>& diagnostics) {
  std::vector<std::string> texts;
  for (const Diagnostic& diagnostic : diagnostics) texts.push_back(diagnostic.text());
  return texts;
}

}  // namespace stagecraft::testing
