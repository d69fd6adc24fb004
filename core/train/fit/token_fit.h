#pragma once

#include <string>

#include "core/data/dataset.h"
#include "core/engine/model.h"

namespace stagecraft {

/// Has an exported language model predict the next token where that is what the data means: shifts labels that neither
/// side has shifted, and throws InputError if the model would see what it is to predict. The model must be runnable.
void fit_tokens(Model& model, const Dataset& data, const std::string& name);

/// Throws InputError if a text's bytes are not the model's tokens.
void check_byte_tokens(const Model& model, const DataSpec& data, const std::string& name);

}  // namespace stagecraft
