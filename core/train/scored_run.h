#pragma once

#include "core/plan/plan_file.h"

namespace stagecraft {

/// Readies a request for `Purpose::score`. Data that the user names is prepared as the run's was, and is not refused
/// for being other data. The run is that of the plan, or else the one in whose folder the weights lie. `given` has what
/// the user gave over the plan; its data is empty if there was none.
void prepare_scoring(Settings& request, const Recipe& given);

/// Readies a run's plan for `Purpose::predict`, with the data that is given.
void prepare_prediction(Settings& request, const Recipe& given);

}  // namespace stagecraft
