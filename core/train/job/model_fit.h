#pragma once

#include <string>

#include "core/train/job/job.h"

namespace stagecraft {

/// Gives a job that has its recipe, and its data if it needs any, the model. Settles what the recipe leaves to those
/// two, and throws InputError if they do not fit or would give a wrong result. `data` is what errors call the data.
void fit_model(Job& job, const std::string& source, Graph graph, const std::string& data, Purpose purpose);

}  // namespace stagecraft
