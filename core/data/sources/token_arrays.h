#pragma once

#include <filesystem>
#include "core/data/dataset.h"

namespace stagecraft {

inline constexpr const char* kTokensFile = "tokens.json";

/// A folder of text that app/python has tokenized; docs/formats.md has its layout. Samples are read when a batch needs
/// them. The end of packed text is its test data, unless it has some.
std::shared_ptr<const Dataset> open_token_arrays(const std::filesystem::path& folder, const DataRequest& request);

}  // namespace stagecraft
