#include "core/model/decoders/decoder_config.h"

#include <array>
#include <map>
#include <set>
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/indices.h"
#include "core/io/json.h"

namespace stagecraft {
namespace {

/// Keys that change nothing that training computes.
constexpr auto kIdleKeys = std::to_array<std::string_view>({"_name_or_path",
                                                            "_num_labels",
                                                            "bos_token_id",
                                                            "dtype",
                                                            "eos_token_id",
                                                            "id2label",
                                                            "is_llama_config",
                                                            "label2id",
                                                            "max_window_layers",
                                                            "n_ctx",
                                                            "output_past",
                                                            "pretraining_tp",
                                                            "router_aux_loss_coef",
                                                            "summary_activation",
                                                            "summary_first_dropout",
                                                            "summary_proj_to_labels",
                                                            "summary_type",
                                                            "summary_use_proj",
                                                            "task_specific_params",
                                                            "torch_dtype",
                                                            "transformers.js_config",
                                                            "transformers_version",
                                                            "use_cache"});

constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kNamedDecoders{{
    {"llama3-8b", R"({"model_type": "llama", "num_hidden_layers": 32, "hidden_size": 4096, "intermediate_size": 14336,
      "num_attention_heads": 32, "num_key_value_heads": 8, "vocab_size": 128256, "max_position_embeddings": 8192,
      "rms_norm_eps": 1e-5, "rope_theta": 500000})"},
    {"llama3-70b", R"({"model_type": "llama", "num_hidden_layers": 80, "hidden_size": 8192, "intermediate_size": 28672,
      "num_attention_heads": 64, "num_key_value_heads": 8, "vocab_size": 128256, "max_position_embeddings": 8192,
      "rms_norm_eps": 1e-5, "rope_theta": 500000})"},
    {"gpt3-175b", R"({"model_type": "gpt2", "n_layer": 96, "n_embd": 12288, "n_head": 96, "vocab_size": 50257,
      "n_positions": 2048, "attn_pdrop": 0, "resid_pdrop": 0, "embd_pdrop": 0})"},
    {"mixtral-8x7b",
     R"({"model_type": "mixtral", "num_hidden_layers": 32, "hidden_size": 4096, "intermediate_size": 14336,
      "num_attention_heads": 32, "num_key_value_heads": 8, "vocab_size": 32000, "max_position_embeddings": 4096,
      "num_local_experts": 8, "num_experts_per_tok": 2})"},
}};

/// An object's members, of which each must be asked for and understood. Null stands for a missing one.
class ConfigKeys {
 public:
  explicit ConfigKeys(const Json& json) : json_(json) {}

  template <typename T>
  T get(const char* key, T otherwise) {
    asked_.insert(key);
    return json_.contains(key) && !json_[key].is_null() ? json_[key].get<T>() : std::move(otherwise);
  }
  std::int64_t size(const char* key, std::int64_t otherwise = 0, std::int64_t most = 1 << 24) {
    const Json size = get<Json>(key, otherwise);
    require(size.is_number_integer() && size > 0 && size <= most);
    return understood_ ? size.get<std::int64_t>() : 1;
  }
  void require(bool condition) { understood_ &= condition; }
  void require(const char* key, const Json& value) { require(get(key, value) == value); }

  bool understood() const {
    const auto is_known = [&](const auto& it) { return asked_.contains(it.key()) || contains(kIdleKeys, it.key()); };
    const auto members = json_.items();
    return understood_ && std::all_of(members.begin(), members.end(), is_known);
  }

 private:
  const Json& json_;
  std::set<std::string> asked_;
  bool understood_ = true;
};

constexpr std::int64_t kMostLayers = 2000;

void read_gpt2(ConfigKeys& keys, DecoderConfig& it) {
  it.is_gpt2 = true;
  it.layers = keys.size("n_layer", 12, kMostLayers);
  it.width = keys.size("n_embd", 768);
  it.heads = it.key_heads = keys.size("n_head", 12);
  it.head_size = it.width / it.heads;
  keys.require(it.width % it.heads == 0);
  it.mlp_width = keys.size("n_inner", 4 * it.width);
  it.vocabulary = keys.size("vocab_size", 50'257);
  it.positions = keys.size("n_positions", 1024);
  it.epsilon = keys.get("layer_norm_epsilon", 1e-5);
  it.activation = keys.get<std::string>("activation_function", "gelu_new");
  it.attention_dropout = keys.get("attn_pdrop", 0.1);
  it.residual_dropout = keys.get("resid_pdrop", 0.1);
  it.embedding_dropout = keys.get("embd_pdrop", 0.1);
  keys.get<Json>("pad_token_id", {});
  keys.require("scale_attn_weights", true);
  for (const char* key : {"scale_attn_by_inverse_layer_idx", "reorder_and_upcast_attn", "add_cross_attention"})
    keys.require(key, false);
}

// Transformers 5 has `rope_parameters` in place of the other two.
void read_rope(ConfigKeys& keys, DecoderConfig& it) {
  it.rope_base = keys.get("rope_theta", it.experts > 0 ? 1e6 : 1e4);
  const Json older = keys.get("rope_scaling", Json::object()), given = keys.get("rope_parameters", older);
  keys.require(given.is_object() && (older.empty() || older == given));
  ConfigKeys rope(given);
  it.rope_base = rope.get("rope_theta", it.rope_base);
  const auto kind = rope.get("rope_type", rope.get<std::string>("type", "default"));
  if (kind != "default") it.rope_scaling.factor = rope.get("factor", 0.0);
  if (kind == "llama3") {
    it.rope_scaling.context = static_cast<double>(rope.size("original_max_position_embeddings"));
    it.rope_scaling.low = rope.get("low_freq_factor", 1.0);
    it.rope_scaling.high = rope.get("high_freq_factor", 4.0);
  }
  keys.require(rope.understood() && it.rope_scaling.factor > 0 && it.rope_scaling.high > it.rope_scaling.low &&
               it.head_size % 2 == 0 && (kind == "default" || kind == "linear" || kind == "llama3"));
  keys.require("rope_interleaved", false);
}

void read_llama_kin(const std::string& type, bool names_window, ConfigKeys& keys, DecoderConfig& it) {
  it.layers = keys.size("num_hidden_layers", 0, kMostLayers);
  it.width = keys.size("hidden_size");
  it.heads = keys.size("num_attention_heads");
  it.key_heads = keys.size("num_key_value_heads", type == "llama" ? it.heads : 0);
  keys.require(it.heads % it.key_heads == 0);
  it.head_size = keys.size("head_dim", type == "qwen3" ? 128 : it.width / it.heads);
  it.mlp_width = keys.size("intermediate_size");
  it.vocabulary = keys.size("vocab_size");
  it.positions = keys.size("max_position_embeddings", 2048);
  it.epsilon = keys.get("rms_norm_eps", type == "mixtral" ? 1e-5 : 1e-6);
  it.activation = keys.get<std::string>("hidden_act", "silu");
  it.attention_dropout = keys.get("attention_dropout", 0.0);
  const Json padding = keys.get<Json>("pad_token_id", {});
  keys.require(padding.is_null() || (padding >= 0 && padding < it.vocabulary));
  it.padding_token = padding.is_null() ? -1 : padding.get<std::int64_t>();
  it.output_bias = (type == "llama" || type == "qwen3") && keys.get("attention_bias", false);
  it.query_bias = it.output_bias || type == "qwen2";
  it.mlp_bias = type == "llama" && keys.get("mlp_bias", false);
  it.head_norms = type == "qwen3";
  if (type != "llama")
    it.window = keys.get<std::int64_t>("sliding_window", type == "mistral" && !names_window ? 4096 : 0);
  if (type.starts_with("qwen")) {
    it.window = 0;
    for (const char* key : {"use_sliding_window", "use_mrope"}) keys.require(key, false);
    keys.require("layer_types", std::vector<std::string>(it.layers, "full_attention"));
  }
  if (type == "mixtral") {
    it.experts = keys.size("num_local_experts", 8, 4096);
    it.experts_per_token = keys.size("num_experts_per_tok", 2, it.experts);
    keys.require("output_router_logits", false);
    keys.require("router_jitter_noise", 0);
  }
  read_rope(keys, it);
}

std::optional<DecoderConfig> decoder_config_of(const Json& json) try {
  const std::map<std::string, std::string> classes{
      {"gpt2", "GPT2LMHeadModel"},   {"llama", "LlamaForCausalLM"}, {"mistral", "MistralForCausalLM"},
      {"qwen2", "Qwen2ForCausalLM"}, {"qwen3", "Qwen3ForCausalLM"}, {"mixtral", "MixtralForCausalLM"}};
  ConfigKeys keys(json);
  const auto type = keys.get<std::string>("model_type", "");
  if (!classes.contains(type)) return std::nullopt;
  keys.require("architectures", Json::array({classes.at(type)}));
  DecoderConfig config;
  type == "gpt2" ? read_gpt2(keys, config) : read_llama_kin(type, json.contains("sliding_window"), keys, config);
  config.tied = keys.get("tie_word_embeddings", config.is_gpt2);
  config.deviation = keys.get("initializer_range", 0.02);
  config.eager = keys.get("attn_implementation", keys.get<std::string>("_attn_implementation", "")) == "eager";
  keys.require(contains(std::array<std::string_view, 5>{"silu", "relu", "gelu", "gelu_new", "gelu_pytorch_tanh"},
                        config.activation));
  constexpr std::int64_t kWidest = 1 << 20;
  keys.require(std::max({config.width, config.mlp_width, config.heads * config.head_size}) <= kWidest);
  return keys.understood() ? std::optional(config) : std::nullopt;
} catch (const Json::exception&) {
  return std::nullopt;  // a value of another type, which Transformers will take or explain
}

}  // namespace

std::optional<DecoderConfig> read_decoder_config(const std::filesystem::path& path) {
  return decoder_config_of(parse_edited_json(read_file(path), path.string()));
}

std::vector<std::string> decoder_names() {
  std::vector<std::string> names;
  for (const auto& [name, text] : kNamedDecoders) names.emplace_back(name);
  return names;
}

std::optional<DecoderConfig> named_decoder(std::string_view name) {
  const auto* found = std::ranges::find(kNamedDecoders, name, [](const auto& it) { return it.first; });
  return found != kNamedDecoders.end() ? decoder_config_of(Json::parse(found->second)) : std::nullopt;
}

}  // namespace stagecraft
