#include "core/io/diagnostic_json.h"

namespace stagecraft {

OrderedJson diagnostic_json(const Diagnostic& diagnostic) {
  if (diagnostic.code.empty()) return diagnostic.pattern;
  OrderedJson values = OrderedJson::array();
  for (const Diagnostic& value : diagnostic.values) values.push_back(diagnostic_json(value));
  return {{"code", diagnostic.code}, {"pattern", diagnostic.pattern}, {"values", values}};
}

Diagnostic read_diagnostic(const Json& json) {
  if (json.is_string()) return plain_text(json.get<std::string>());
  const Members members(json, "a diagnostic");
  Diagnostic diagnostic{members.required<std::string>("code"), members.required<std::string>("pattern")};
  for (const Json& value : json.value("values", Json::array())) diagnostic.values.push_back(read_diagnostic(value));
  return diagnostic;
}

}  // namespace stagecraft
