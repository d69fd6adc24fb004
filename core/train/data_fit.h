#pragma once

#include <string>

#include "core/data/dataset.h"
#include "core/train/execute/model.h"
#include "core/zoo/zoo.h"

namespace stagecraft {

// Each throws InputError, naming the data's `source`, for data that does not fit.

/// What a zoo model must adapt to.
ImageTask image_task_of(const DataSpec& spec, Loss loss, const std::string& source);
TokenTask token_task_of(const DataSpec& spec, const std::string& source);
void check_data_fits(const Model& model, const DataSpec& spec, const std::string& source);

/// What an exported model asks of its data, added to `request`.
DataRequest data_request_of(const Graph& graph, Loss loss, DataRequest request = {});

}  // namespace stagecraft
