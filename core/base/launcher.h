#pragma once

#include <optional>
#include <string>

namespace stagecraft {

/// Empty if the variable is not set.
std::string environment_text(const char* name);

/// This process's place among those that were started together.
struct Launched {
  int rank = 0;
  int size = 1;
  bool has_pmi = false;  ///< whether the launcher tells MPICH where the others are
};

/// By the variables of torchrun, MPICH's and Open MPI's mpiexec, and srun. One of those may run within a later one.
Launched launched_as();
inline int launched_processes() { return launched_as().size; }

/// The seconds until Slurm ends the job, if it has said when.
std::optional<double> seconds_to_time_limit();

}  // namespace stagecraft
