#pragma once

#include <filesystem>

#include "core/data/dataset.h"

namespace stagecraft {

/// What a language model's input takes, by its name.
enum class InputRole { tokens, labels, attention_mask, positions, token_types };
InputRole role_of_input(const std::string& name);

// Data for language models: the inputs are int64 tokens, and each one's target is the token after it.

/// A batch of these rows of tokens, each filled up to the length of the data, and without targets.
Batch batch_of_tokens(const DataSpec& spec, const std::vector<std::string>& rows);

/// Sentences of a made-up language with 64 tokens, generated on demand from the sample's index.
std::shared_ptr<const Dataset> open_tokens(const DataRequest& request);

/// A file's bytes as 256 tokens, in pieces that do not overlap. Its end is the test data.
std::shared_ptr<const Dataset> open_text(const std::filesystem::path& path, const DataRequest& request);

}  // namespace stagecraft
