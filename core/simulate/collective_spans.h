#pragma once

#include "core/simulate/simulator.h"

namespace stagecraft {

/// Adds a lane beside each that has collectives within its passes, which shows them, evenly spread. In a long step each
/// pass has one span for them all. It does nothing if they are there.
Simulation with_collectives(Simulation simulation, const Profile& profile, const Plan& plan);

}  // namespace stagecraft
