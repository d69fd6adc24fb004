#pragma once

// The tuner's choices, a JSON object on each line. They can be made again, so nothing here is an error: a line that
// cannot be read is passed over, and one that cannot be written is lost.

#include <filesystem>
#include <map>
#include <string>

#include "kernels/tuner.h"

namespace stagecraft {

/// Everything that a choice depends on, as text.
std::string kernel_key(const std::string& hardware, const kernels::Convolution& shape, kernels::Product product);

/// The whole lines from `offset` on, which it moves past them. Those of one key stay in their order.
std::multimap<std::string, kernels::Choice> read_kernel_choices(const std::filesystem::path& file,
                                                                std::int64_t& offset);

/// In one write, so that several processes may share the file.
void append_kernel_choice(const std::filesystem::path& file, const std::string& key, const kernels::Choice& choice);

}  // namespace stagecraft
