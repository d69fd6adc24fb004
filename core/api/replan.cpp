#include "core/api/replan.h"

#include "core/base/files.h"
#include "core/plan/plan_file.h"
#include "core/plan/profile_file.h"
#include "core/run/run_control.h"
#include "core/simulate/chrome_trace.h"

namespace stagecraft {

MeasuredRun read_measured_run(const std::filesystem::path& folder) {
  observe_run(folder);
  if (!is_file(folder / kTraceFile) || !is_file(folder / kProfileFile))
    refuse("not-measured", "{}: has no measured step and profile to correct yet. Train it further.", folder.string());
  return {read_plan(folder / kPlanFile), read_profile(folder / kProfileFile), read_chrome_trace(folder / kTraceFile)};
}

}  // namespace stagecraft
