#pragma once

#include <memory>
#include <stdexcept>
#include <utility>

#include "core/base/diagnostic.h"

namespace stagecraft {

/// A failure that either front end can word.
class DiagnosedError : public std::runtime_error {
 public:
  explicit DiagnosedError(Diagnostic diagnostic)
      : std::runtime_error(diagnostic.text()), diagnostic_(std::make_shared<Diagnostic>(std::move(diagnostic))) {}

  const Diagnostic& diagnostic() const { return *diagnostic_; }

 private:
  std::shared_ptr<const Diagnostic> diagnostic_;  ///< shared, since copying an exception must not throw
};

/// A fault in what the user gave: exit status 2, or a banner in the window. Any other exception is a failed run.
class InputError : public DiagnosedError {
 public:
  using DiagnosedError::DiagnosedError;
  explicit InputError(std::string text) : DiagnosedError(plain_text(std::move(text))) {}
};

/// For settings, plans, models and data. The message names the cause and what to do; see `diagnose`.
template <typename... Args>
[[noreturn]] void refuse(const char* code, fmt::format_string<Args...> pattern, Args&&... values) {
  throw InputError(diagnose<Args...>(code, pattern, std::forward<Args>(values)...));
}

/// For a file that is damaged or cannot be reached. The message is plain English.
template <typename... Args>
[[noreturn]] void reject(fmt::format_string<Args...> message, Args&&... args) {
  throw InputError(fmt::format(message, std::forward<Args>(args)...));
}

inline Diagnostic diagnostic_of(const std::exception& error) {
  const auto* refusal = dynamic_cast<const DiagnosedError*>(&error);
  return refusal != nullptr ? refusal->diagnostic() : plain_text(error.what());
}

inline int exit_status_of(const std::exception& error) {
  return dynamic_cast<const InputError*>(&error) != nullptr ? 2 : 1;
}

}  // namespace stagecraft
