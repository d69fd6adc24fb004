#pragma once

#include <functional>
#include <string>
#include <vector>
#include "core/base/activity.h"
#include "core/io/json.h"
#include "core/train/setup.h"

namespace stagecraft {

struct PredictionRequest {
  std::string data;  ///< may be empty
  std::vector<std::string> prompts;
  int max_new_tokens = 64;
  std::vector<std::string> class_names;
  Activity activity;
  std::function<void(const std::string&)> warn;
};

// Each returns a list with an object for each input, as docs/commands.md has it.

/// What a run reads.
enum class RunInputs { samples, bytes, tokenized_text };
RunInputs inputs_of(const RunRecord& run);

/// For the samples of the job's data.
OrderedJson predict_samples(const Setup& setup, const Plan& plan, const PredictionRequest& request);
/// Continues the prompts, and each line of the data, with the likeliest bytes.
OrderedJson continue_bytes(const Setup& setup, const Plan& plan, const PredictionRequest& request);
/// For a Hugging Face model of text, which Transformers runs with the recipe's weights.
OrderedJson predict_text(const Settings& settings, const PredictionRequest& request);

}  // namespace stagecraft
