#pragma once

#include "core/base/diagnostic.h"
#include "core/io/json.h"

namespace stagecraft {

/// Plain text is a string, and anything else an object with `code`, `pattern` and `values`.
OrderedJson diagnostic_json(const Diagnostic& diagnostic);
/// Throws InputError for anything else.
Diagnostic read_diagnostic(const Json& json);

}  // namespace stagecraft
