#pragma once

#include <functional>

#include "core/base/activity.h"
#include "core/base/diagnostic.h"
#include "core/device/backend.h"
#include "core/plan/plan_file.h"
#include "core/planner/planner.h"
#include "core/train/job/job.h"
#include "core/train/profile/profiling.h"

namespace stagecraft {

/// A job on its devices, with its costs.
struct Setup {
  Job job;
  std::shared_ptr<Backend> backend;  ///< null if the profile is an estimate
  Settings request;                  ///< with the devices settled
  Profile profile;
  std::vector<Diagnostic> notes;  ///< what the user should know
};

// All processes call these together.

/// Opens the model and data, and profiles the model.
Setup set_up(Settings request, Purpose purpose, const std::shared_ptr<Cluster>& cluster, const Activity& activity = {},
             Cached cached = Cached::used);

/// The root plans for all.
PlanResult plan_together(const Setup& setup);

}  // namespace stagecraft
