#pragma once

#include <string>

#include "core/data/dataset.h"
#include "core/model/graph.h"
#include "core/model/zoo/zoo.h"
#include "core/settings/recipe.h"

namespace stagecraft {

// Each throws InputError, naming the data's `source`, for data that does not fit.

/// What a zoo model must adapt to.
ImageTask image_task_of(const DataSpec& spec, Loss loss, const std::string& source);
TokenTask token_task_of(const DataSpec& spec, const std::string& source);
void check_inputs_fit(const Graph& graph, const DataSpec& spec, const std::string& source);

/// What an exported model asks of its data, added to `request`.
DataRequest data_request_of(const Graph& graph, Loss loss, DataRequest request = {});

}  // namespace stagecraft
