#include "core/simulate/trace.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace stagecraft {

std::vector<double> busy_seconds(const Trace& trace, int devices, bool (*counts)(Action)) {
  std::vector<std::vector<std::pair<double, double>>> intervals(devices);
  for (const Span& span : trace.spans) {
    if (counts(span.action)) intervals[trace.lanes[span.lane].device].emplace_back(span.start, span.end);
  }
  std::vector<double> busy;
  for (auto& device : intervals) {
    if (!std::ranges::is_sorted(device)) std::ranges::sort(device);
    double seconds = 0, until = std::numeric_limits<double>::lowest();
    for (const auto& [start, end] : device) {
      seconds += std::max(0.0, end - std::max(start, until));
      until = std::max(until, end);
    }
    busy.push_back(seconds);
  }
  return busy;
}

}  // namespace stagecraft
