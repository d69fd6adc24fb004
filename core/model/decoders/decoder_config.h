#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stagecraft {

/// Llama 3's way to stretch the rotary embedding: long waves by `factor`, short ones not at all. Without a context,
/// all.
struct RopeScaling {
  double factor = 1;
  double context = 0, low = 1, high = 4;
};

/// A causal language model of one of the families that Stagecraft builds by itself, under Transformers' names.
struct DecoderConfig {
  bool is_gpt2 = false;  ///< else it is like Llama
  std::int64_t layers = 0, width = 0, heads = 0, key_heads = 0, head_size = 0, mlp_width = 0, vocabulary = 0,
               positions = 0;
  double epsilon = 1e-5, deviation = 0.02;
  bool tied = false;
  bool eager = false;  ///< its attention is not fused
  std::string activation = "silu";
  double attention_dropout = 0, residual_dropout = 0, embedding_dropout = 0;

  bool query_bias = false, output_bias = false, mlp_bias = false;  ///< the first is that of keys and values too
  bool head_norms = false;
  std::int64_t padding_token = -1;
  std::int64_t window = 0;  ///< 0 if attention reaches back to the start
  double rope_base = 10'000;
  RopeScaling rope_scaling;
  std::int64_t experts = 0, experts_per_token = 0;
};

/// Nothing if the file is not such a model's config.json, or has a key or value whose effect is not known here.
std::optional<DecoderConfig> read_decoder_config(const std::filesystem::path& path);
inline bool is_built_in(const std::filesystem::path& config) { return read_decoder_config(config).has_value(); }

/// The published models that have a name here. Their `positions` are their usual lengths.
std::vector<std::string> decoder_names();
std::optional<DecoderConfig> named_decoder(std::string_view name);

}  // namespace stagecraft
