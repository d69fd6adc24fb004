#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>
#include "core/io/saved_tensor.h"

namespace stagecraft {

// Under LoRA and --train-only, a run's files leave out what is frozen. Beside a tensor's name they may have:

/// One int64 in place of a frozen tensor: the checksum of its bytes, as float32 if it is floating-point.
inline constexpr std::string_view kChecksumEnding = "/checksum";
/// Two float32 for a weight that has an adapter: its scale, and 1 if the weight is stored transposed.
inline constexpr std::string_view kAdapterEnding = "/lora";

/// Weights, with those that the runs which wrote them had started from.
struct LayeredWeights {
  SavedTensors base;  ///< a whole model's, without adapters; empty if the runs started from the model's own
  std::string base_path;
  SavedTensors trained;  ///< over that
  std::map<std::string, std::uint32_t> checksums;
  std::map<std::string, float> adapter_scales;  ///< by the weight's name
};

/// Throws InputError.
LayeredWeights read_layered_weights(const std::string& path);

/// What PEFT must know of a run's adapters.
struct AdapterFacts {
  std::string base_model;  ///< empty if it has no name
  std::string task;        ///< PEFT's; may be empty
  int rank = 0;
  double alpha = 0;
  std::vector<std::string> trained;  ///< the tensors that training has changed, the adapters' among them
  std::vector<std::string> head_modules;
};

/// Fills a folder for `PeftModel.from_pretrained`, from a run's file of weights.
void write_adapter(const std::filesystem::path& folder, const std::filesystem::path& weights,
                   const AdapterFacts& facts);

}  // namespace stagecraft
