#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/settings/losses.h"
#include "core/settings/optimizers.h"

namespace stagecraft {

inline constexpr int kMaxBatch = 1 << 24;
inline constexpr int kDefaultBatch = 128;

enum class Precision {
  fp32,  ///< as PyTorch's default, in which a GPU's convolutions use TF32
  bf16,
  tf32,
  fp16,
  strict_fp32,
};

constexpr bool uses_autocast(Precision precision) {
  return precision == Precision::bf16 || precision == Precision::fp16;
}

enum class RateSchedule { constant, cosine, linear, cosine_linear };

/// What a Hugging Face model learns from text.
enum class TextTask { automatic, causal_lm, masked_lm, seq2seq, classification, token_classification };

/// What is trained: the settings that change the result. Each means what it means in PyTorch.
struct Recipe {
  std::string data = "shapes";
  std::optional<std::int64_t> steps;  ///< wins over epochs
  int epochs = 1;
  Optimizer optimizer = Optimizer::sgd;
  std::optional<double> lr;  ///< see `base_rate`
  double momentum = 0;
  std::optional<double> weight_decay;  ///< see `decay`
  RateSchedule lr_schedule = RateSchedule::constant;
  std::int64_t warmup_steps = 0;
  std::optional<double> clip_norm;
  Loss loss = Loss::automatic;
  std::uint64_t seed = 0;
  std::string weights;              ///< a .safetensors file to start from
  std::vector<std::string> freeze;  ///< globs over parameter names
  bool shuffle = true;
  bool augment = true;
  bool evaluate = true;
  bool nesterov = false;
  double label_smoothing = 0;
  double final_lr = 0;      ///< where the schedule ends
  double lr_switch = 0.75;  ///< the share of the run after which `cosine_linear` falls linearly

  // What the loss reads. What is left open must follow from the model and the data.
  std::string output;  ///< a name, or an index from 0
  std::optional<int> class_axis;
  std::int64_t ignore_index = kIgnoredTarget;
  bool as_exported = false;  ///< whether a graph that may differ from the model's code is taken at its word

  // How the data is prepared. What is left open follows from the data and the model.
  std::vector<double> mean;  ///< per channel, of pixels from 0 to 1; the next likewise
  std::vector<double> deviation;
  std::optional<int> image_size;
  std::optional<double> test_share;  ///< of data that comes without a split
  std::optional<int> sequence_length;
  std::optional<bool> flip;  ///< whether augmentation mirrors images
  bool byte_tokens = false;  ///< whether a text's bytes are the tokens of a model with a large vocabulary too

  std::optional<int> batch;  ///< by default kDefaultBatch, or a multiple of the model's fixed size
  std::optional<Precision> precision;

  // What is trained, and how fast. The globs are over parameter names.
  std::vector<double> betas;  ///< see `beta`
  double eps = 1e-8;
  double muon_momentum = 0.95;
  std::vector<std::string> no_decay;
  std::vector<std::string> lr_scale;  ///< GLOB=X
  std::vector<std::string> train_only;
  bool fine_tune = false;         ///< the defaults for the learning rate and for decay are Transformers' Trainer's
  bool frozen_statistics = true;  ///< a BatchNorm whose parameters are frozen runs as in eval mode
  std::optional<int> lora;        ///< the adapters' rank
  double lora_alpha = 8;
  std::vector<std::string> lora_targets;

  std::optional<std::int64_t> eval_every;  ///< steps
  std::optional<int> patience;             ///< evaluations without a better test loss that end the run
  std::optional<bool> keep_best;

  // How a Hugging Face model reads text. What is left open follows from the model and the data.
  TextTask task = TextTask::automatic;
  std::vector<std::string> text_column;
  std::string label_column;
  std::string answer_column;

  double base_rate() const {
    constexpr double kFineTuningRate = 5e-5;
    return lr.value_or(fine_tune && optimizer != Optimizer::sgd ? kFineTuningRate : spec_of(optimizer).learning_rate);
  }
  double decay() const { return weight_decay.value_or(fine_tune ? 0 : spec_of(optimizer).weight_decay); }
  double beta(int which) const { return !betas.empty() ? betas.at(which) : which == 0 ? 0.9 : 0.999; }
  bool keeps_best() const { return patience || keep_best.value_or(eval_every || fine_tune); }
  /// Whether most parameters are frozen.
  bool trains_a_part() const { return lora || !train_only.empty(); }
  Precision working_precision() const { return precision.value_or(Precision::fp32); }
  bool operator==(const Recipe&) const = default;
};

/// The rate of step `step`, counted from 0, in a run of `steps`.
double learning_rate(const Recipe& recipe, std::int64_t step, std::int64_t steps);

struct RateScale {
  std::string glob;
  double factor = 1;
};

/// Of an entry of `Recipe::lr_scale`. Throws InputError.
RateScale parse_rate_scale(const std::string& text);

/// What `./run` trains: `kExampleModel` on generated data.
inline constexpr const char* kExampleModel = "resnet20";
Recipe example_recipe();

}  // namespace stagecraft
