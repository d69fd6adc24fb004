#pragma once

#include <array>
#include <string>

namespace stagecraft {

/// In the order in which Transformers looks for them.
inline constexpr std::array kUsualWeightFiles{"model.safetensors", "model.safetensors.index.json", "pytorch_model.bin",
                                              "pytorch_model.bin.index.json"};

/// Whether it has the form ORG/NAME, and not that of a model's or a plan's file.
bool is_hub_name(const std::string& text);
/// Whether it is a Hugging Face model: a folder with a config.json, such a file, or a name on the Hub that is no path.
bool is_hub_model(const std::string& model);
/// Of such a model: whether it comes with weights.
bool is_pretrained(const std::string& model);

}  // namespace stagecraft
