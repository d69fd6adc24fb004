#include "core/base/launcher.h"

#include <cstdlib>
#include <ctime>
#include "core/base/numbers.h"

namespace stagecraft {

std::string environment_text(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

Launched launched_as() {
  const auto number = [](const char* name) { return read_number<int>(environment_text(name)).value_or(0); };
  if (!environment_text("TORCHELASTIC_RUN_ID").empty() && number("WORLD_SIZE") > 0)
    return {number("RANK"), number("WORLD_SIZE")};
  if (number("OMPI_COMM_WORLD_SIZE") > 0) return {number("OMPI_COMM_WORLD_RANK"), number("OMPI_COMM_WORLD_SIZE")};
  if (number("PMI_SIZE") > 0) return {number("PMI_RANK"), number("PMI_SIZE"), true};
  if (number("SLURM_STEP_NUM_TASKS") > 0) return {number("SLURM_PROCID"), number("SLURM_STEP_NUM_TASKS")};
  return {};
}

std::optional<double> seconds_to_time_limit() {
  const auto end = read_real(environment_text("SLURM_JOB_END_TIME"));
  return end ? std::optional(*end - static_cast<double>(std::time(nullptr))) : std::nullopt;
}

}  // namespace stagecraft
