#pragma once

#include <string>
#include <vector>
#include "core/base/activity.h"
#include "core/run/run_folder.h"
#include "core/train/job/job.h"

namespace stagecraft {

/// From the run's weights, writes `adapter` under LoRA, and `model` for a Hugging Face model. Returns their names.
std::vector<std::string> write_model_folders(const Job& job, const Settings& settings, const RunFolder& folder,
                                             const Activity& activity);

}  // namespace stagecraft
