#pragma once

#include "core/base/launcher.h"

namespace stagecraft {

/// MPICH finds the other processes by asking its launcher, in the protocol PMI-1. Under a launcher that does not speak
/// that, such as torchrun, Open MPI's mpiexec or a plain srun, a thread answers in its place, from PyTorch's TCP store.
/// Call this before MPI starts. Throws InputError if the processes cannot meet.
void start_pmi_bridge(const Launched& launched);

}  // namespace stagecraft
