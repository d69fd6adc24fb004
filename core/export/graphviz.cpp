#include "core/export/graphviz.h"

#include "core/base/child_process.h"
#include "core/base/error.h"
#include "core/base/places.h"

namespace stagecraft {

std::string run_dot(const std::string& source, const std::string& format, const std::stop_token& stop) {
  constexpr double kLimitSeconds = 60;
  std::string errors;
  const ChildResult result =
      run_child({bundled_file("bin/dot").value_or(STAGECRAFT_DOT), "-T" + format},
                {source, [&](const std::string& line) { errors += line + "\n"; }, stop, kLimitSeconds});
  if (result.timed_out)
    refuse("layout-too-slow", "Graphviz did not lay the graph out within its limit of {} s. Export it as .dot.",
           kLimitSeconds);
  if (result.status != 0) throw std::runtime_error("Graphviz failed: " + errors);
  return result.output;
}

}  // namespace stagecraft
