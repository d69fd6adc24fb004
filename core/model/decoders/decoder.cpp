#include "core/model/decoders/decoder.h"

#include <fmt/format.h>
#include <cmath>
#include <numbers>
#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/model/decoders/token_graph.h"
#include "core/settings/losses.h"

namespace stagecraft {
namespace {

constexpr std::int64_t kB = TokenGraph::kBatch, kL = TokenGraph::kLength;

/// An axis is easiest to follow if no other has its size.
int example_batch_for(const DecoderConfig& config, std::int64_t length) {
  const std::array sizes{length,           config.heads,
                         config.key_heads, config.heads / config.key_heads,
                         config.experts,   config.experts_per_token};
  int batch = 3;
  while (contains(sizes, batch)) batch += 2;
  return batch;
}

class DecoderBuilder {
 public:
  DecoderBuilder(const DecoderConfig& config, const DecoderInputs& inputs)
      : config_(config),
        inputs_(inputs),
        net_(example_batch_for(config, inputs.length), inputs.length, inputs.any_length),
        root_(config.is_gpt2 ? "transformer" : "model") {}

  Graph run() {
    const ValueId tokens = net_.input("input_ids");
    const ValueId mask = inputs_.has_mask ? net_.input("attention_mask") : kNoValue, labels = net_.input("labels");
    const std::string embedding = root_ + (config_.is_gpt2 ? ".wte" : ".embed_tokens");
    std::vector names{embedding + ".weight"};
    if (config_.tied) names.emplace_back("lm_head.weight");
    const ValueId table = net_.parameter(names, {config_.vocabulary, config_.width}, random());
    ValueId x =
        net_.apply(embedding, "embedding",
                   {{"weight", ref(table)}, {"indices", ref(tokens)}, {"padding_idx", integer(config_.padding_token)}},
                   {kB, kL, config_.width});
    const ValueId places =
        net_.apply(root_, "arange", {{"end", net_.length()}, {"device", {ThisDevice{}}}}, {kL}, DType::int64);
    if (config_.is_gpt2) x = with_positions(x, places);
    if (!config_.is_gpt2) make_rotations(places);
    make_mask(mask);
    for (int layer = 0; layer < config_.layers; ++layer)
      x = block(fmt::format("{}.{}.{}", root_, config_.is_gpt2 ? "h" : "layers", layer), x);
    x = norm(root_ + (config_.is_gpt2 ? ".ln_f" : ".norm"), x);
    const ValueId head =
        config_.tied ? table : net_.parameter({"lm_head.weight"}, {config_.vocabulary, config_.width}, random());
    const ValueId logits =
        net_.apply("lm_head", "linear", {{"input", ref(x)}, {"weight", ref(head)}}, {kB, kL, config_.vocabulary});
    return net_.finish(loss(logits, labels), logits);
  }

 private:
  Initialiser random(double factor = 1) const { return {Initialiser::Kind::normal, factor * config_.deviation}; }
  ValueId with(const std::string& module, const std::string& target, ValueId x, Argument other) {
    return net_.map(module, target, x, {{"other", std::move(other)}});
  }

  ValueId linear(const std::string& module, ValueId x, std::int64_t features, bool has_bias) {
    const ValueId weight = net_.parameter({module + ".weight"}, {features, net_.shape_of(x).back()}, random());
    const Argument bias = has_bias ? ref(net_.parameter({module + ".bias"}, {features}, {})) : Argument();
    return net_.apply(module, "linear", {{"input", ref(x)}, {"weight", ref(weight)}, {"bias", bias}},
                      {kB, kL, features});
  }

  /// GPT-2's, whose weight is stored transposed. What it adds to the residual stream starts smaller.
  ValueId transposed_linear(const std::string& module, ValueId x, std::int64_t features) {
    const std::int64_t width = net_.shape_of(x).back();
    const double factor = module.ends_with("c_proj") ? 1 / std::sqrt(2.0 * static_cast<double>(config_.layers)) : 1;
    const ValueId weight = net_.parameter({module + ".weight"}, {width, features}, random(factor));
    const ValueId bias = net_.parameter({module + ".bias"}, {features}, {}),
                  rows = net_.reshape(module, x, {TokenGraph::kTokens, width});
    return net_.reshape(module,
                        net_.apply(module, "addmm", {{"self", ref(bias)}, {"mat1", ref(rows)}, {"mat2", ref(weight)}},
                                   {TokenGraph::kTokens, features}),
                        {kB, kL, features});
  }

  ValueId norm(const std::string& module, ValueId x) {
    const Shape width{net_.shape_of(x).back()};
    std::vector<NamedArgument> arguments{
        {"input", ref(x)},
        {"normalized_shape", integers(width)},
        {"eps", {config_.epsilon}},
        {"weight", ref(net_.parameter({module + ".weight"}, width, {Initialiser::Kind::constant, 1}))}};
    if (config_.is_gpt2) arguments.push_back({"bias", ref(net_.parameter({module + ".bias"}, width, {}))});
    return net_.apply(module, config_.is_gpt2 ? "layer_norm" : "rms_norm", std::move(arguments), net_.shape_of(x));
  }

  ValueId dropout(const std::string& module, ValueId x, double probability) {
    if (probability == 0) return x;
    return net_.apply(module, "dropout", {{"input", ref(x)}, {"p", {probability}}, {"train", {true}}},
                      net_.shape_of(x));
  }

  ValueId activation(const std::string& module, ValueId x) {
    if (!config_.activation.starts_with("gelu_")) return net_.map(module, config_.activation, x);
    return net_.map(module, "gelu", x, {{"approximate", {std::string("tanh")}}});
  }

  std::vector<ValueId> chunks(const std::string& module, ValueId x, int count) {
    Shape shape = net_.shape_of(x);
    shape.back() /= count;
    return net_.apply_many(module, "chunk", {{"self", ref(x)}, {"chunks", integer(count)}, {"dim", integer(-1)}}, shape,
                           std::vector(count, DType::float32));
  }

  ValueId with_positions(ValueId x, ValueId places) {
    const ValueId table = net_.parameter({root_ + ".wpe.weight"}, {config_.positions, config_.width}, random());
    const ValueId rows = net_.apply(root_ + ".wpe", "embedding", {{"weight", ref(table)}, {"indices", ref(places)}},
                                    {kL, config_.width});
    return dropout(root_ + ".drop", with(root_, "add.Tensor", x, ref(rows)), config_.embedding_dropout);
  }

  // These follow from the length alone, so each stage makes them for itself.
  void make_rotations(ValueId places) {
    const std::int64_t size = config_.head_size;
    const auto& [factor, context, low, high] = config_.rope_scaling;
    const ValueId evens = net_.apply(root_, "arange.start_step",
                                     {{"start", integer(0)},
                                      {"end", integer(size)},
                                      {"step", integer(2)},
                                      {"dtype", {DType::float32}},
                                      {"device", {ThisDevice{}}}},
                                     {size / 2});
    const ValueId exponents = with(root_, "div.Scalar", evens, integer(size));
    ValueId speeds = net_.map(
        root_, "reciprocal",
        net_.apply(root_, "pow.Scalar", {{"self", {config_.rope_base}}, {"exponent", ref(exponents)}}, {size / 2}));
    const ValueId slow = with(root_, "div.Scalar", speeds, {factor});
    if (context > 0) {
      const ValueId turns = with(root_, "mul.Scalar", speeds, {context / (2 * std::numbers::pi)});
      const ValueId share = with(root_, "div.Scalar", with(root_, "sub.Scalar", turns, {low}), {high - low});
      speeds = net_.map(
          root_, "lerp.Tensor", slow,
          {{"end", ref(speeds)}, {"weight", ref(net_.map(root_, "clamp", share, {{"min", {0.0}}, {"max", {1.0}}}))}});
    }
    const ValueId angles =
        net_.apply(root_, "mul.Tensor",
                   {{"self", ref(net_.reshape(root_, places, {kL, 1}))}, {"other", ref(context > 0 ? speeds : slow)}},
                   {kL, size / 2});
    const auto joined = [&](ValueId first, ValueId second) {
      return net_.apply(root_, "cat", {{"tensors", {Argument::List{ref(first), ref(second)}}}, {"dim", integer(1)}},
                        {kL, size});
    };
    const ValueId cosine = net_.map(root_, "cos", angles), sine = net_.map(root_, "sin", angles);
    cosines_ = joined(cosine, cosine);
    sines_ = joined(net_.map(root_, "neg", sine), sine);
  }

  ValueId rotated(const std::string& module, ValueId x) {
    const ValueId swapped =
        net_.map(module, "roll", x, {{"shifts", integers({config_.head_size / 2})}, {"dims", integers({-1})}});
    const ValueId straight = with(module, "mul.Tensor", x, ref(cosines_));
    return net_.map(module, "addcmul", straight, {{"tensor1", ref(swapped)}, {"tensor2", ref(sines_)}});
  }

  /// Fused attention needs none to be causal.
  void make_mask(ValueId given) {
    const bool has_window = config_.window > 0 && config_.window < inputs_.length;
    if (!has_window && given == kNoValue && !config_.eager) return;
    allowed_ =
        net_.map(root_, "tril",
                 net_.apply(root_, "ones",
                            {{"size", net_.sizes({kL, kL})}, {"dtype", {DType::boolean}}, {"device", {ThisDevice{}}}},
                            {kL, kL}, DType::boolean));
    if (has_window) allowed_ = net_.map(root_, "triu", allowed_, {{"diagonal", integer(1 - config_.window)}});
    if (given == kNoValue) return;
    const ValueId keys = net_.reshape(root_, given, {kB, 1, 1, kL});
    allowed_ = net_.apply(root_, "logical_and", {{"self", ref(keys)}, {"other", ref(allowed_)}}, {kB, 1, kL, kL},
                          DType::boolean);
  }

  ValueId eager_attention(const std::string& module, ValueId query, ValueId key, ValueId value) {
    const Shape heads = net_.shape_of(query),
                grouped{kB, config_.key_heads, config_.heads / config_.key_heads, kL, config_.head_size};
    const auto for_each_head = [&](ValueId x) {
      if (config_.heads == config_.key_heads) return x;
      const ValueId alone = net_.reshape(module, x, {kB, config_.key_heads, 1, kL, config_.head_size});
      return net_.reshape(
          module, net_.apply(module, "expand", {{"self", ref(alone)}, {"size", net_.sizes(grouped)}}, grouped), heads);
    };
    const ValueId scaled = with(module, "mul.Scalar", query, {1 / std::sqrt(static_cast<double>(config_.head_size))});
    ValueId scores = net_.apply(
        module, "matmul", {{"self", ref(scaled)}, {"other", ref(net_.transpose(module, for_each_head(key), 2, 3))}},
        {kB, config_.heads, kL, kL});
    constexpr double kUnseen = -6e4;  // which float16 can hold
    scores = net_.map(module, "masked_fill.Scalar", scores,
                      {{"mask", ref(net_.map(module, "logical_not", allowed_))}, {"value", {kUnseen}}});
    const ValueId weights =
        dropout(module, net_.map(module, "softmax.int", scores, {{"dim", integer(-1)}}), config_.attention_dropout);
    return net_.apply(module, "matmul", {{"self", ref(weights)}, {"other", ref(for_each_head(value))}}, heads);
  }

  ValueId fused_attention(const std::string& module, ValueId query, ValueId key, ValueId value) {
    const Argument mask = allowed_ != kNoValue ? ref(allowed_) : Argument();
    return net_.apply(module, "scaled_dot_product_attention",
                      {{"query", ref(query)},
                       {"key", ref(key)},
                       {"value", ref(value)},
                       {"attn_mask", mask},
                       {"dropout_p", {config_.attention_dropout}},
                       {"is_causal", {allowed_ == kNoValue}},
                       {"enable_gqa", {config_.heads != config_.key_heads}}},
                      net_.shape_of(query));
  }

  ValueId attend(const std::string& module, std::vector<ValueId> parts) {
    for (int index = 0; index < count_of(parts); ++index) {
      ValueId& x = parts[index];
      x = net_.reshape(module, x, {kB, kL, index == 0 ? config_.heads : config_.key_heads, config_.head_size});
      if (config_.head_norms && index < 2) x = norm(module + (index == 0 ? ".q_norm" : ".k_norm"), x);
      x = net_.transpose(module, x, 1, 2);
      if (!config_.is_gpt2 && index < 2) x = rotated(module, x);
    }
    const auto kind = config_.eager ? &DecoderBuilder::eager_attention : &DecoderBuilder::fused_attention;
    const ValueId mixed = (this->*kind)(module, parts[0], parts[1], parts[2]);
    return net_.reshape(module, net_.transpose(module, mixed, 1, 2), {kB, kL, config_.heads * config_.head_size});
  }

  ValueId attention(const std::string& module, ValueId x) {
    if (config_.is_gpt2) {
      const ValueId mixed =
          attend(module, chunks(module, transposed_linear(module + ".c_attn", x, 3 * config_.width), 3));
      return dropout(module + ".resid_dropout", transposed_linear(module + ".c_proj", mixed, config_.width),
                     config_.residual_dropout);
    }
    const auto project = [&](const char* name, std::int64_t heads) {
      return linear(module + name, x, heads * config_.head_size, config_.query_bias);
    };
    const ValueId mixed = attend(module, {project(".q_proj", config_.heads), project(".k_proj", config_.key_heads),
                                          project(".v_proj", config_.key_heads)});
    return linear(module + ".o_proj", mixed, config_.width, config_.output_bias);
  }

  ValueId mixture(const std::string& module, ValueId x) {
    const std::int64_t count = config_.experts_per_token, width = config_.width;
    const ValueId chances = net_.map(module, "softmax.int", linear(module + ".gate", x, config_.experts, false),
                                     {{"dim", integer(-1)}, {"dtype", {DType::float32}}});
    const auto best = net_.apply_many(module, "topk", {{"self", ref(chances)}, {"k", integer(count)}}, {kB, kL, count},
                                      {DType::float32, DType::int64});
    const ValueId total = net_.apply(
        module, "sum.dim_IntList", {{"self", ref(best[0])}, {"dim", integers({-1})}, {"keepdim", {true}}}, {kB, kL, 1});
    const ValueId shares = net_.reshape(module, with(module, "div.Tensor", best[0], ref(total)), {kB, kL, count, 1});
    const std::string experts = module + ".experts";
    const auto product = [&](const char* name, ValueId input, std::int64_t features) {
      const ValueId weight =
          net_.parameter({experts + name}, {config_.experts, features, net_.shape_of(input).back()}, random());
      return net_.apply(experts, kExperts, {{"input", ref(input)}, {"choice", ref(best[1])}, {"weight", ref(weight)}},
                        {kB, kL, count, features});
    };
    const auto halves = chunks(
        experts, product(".gate_up_proj", net_.reshape(module, x, {kB, kL, 1, width}), 2 * config_.mlp_width), 2);
    const ValueId answers =
        product(".down_proj", with(experts, "mul.Tensor", activation(experts, halves[0]), ref(halves[1])), width);
    return net_.apply(module, "sum.dim_IntList",
                      {{"self", ref(with(module, "mul.Tensor", answers, ref(shares)))}, {"dim", integers({2})}},
                      {kB, kL, width});
  }

  ValueId mlp(const std::string& module, ValueId x) {
    if (config_.experts > 0) return mixture(module, x);
    if (config_.is_gpt2) {
      const ValueId hidden = activation(module + ".act", transposed_linear(module + ".c_fc", x, config_.mlp_width));
      return dropout(module + ".dropout", transposed_linear(module + ".c_proj", hidden, config_.width),
                     config_.residual_dropout);
    }
    const ValueId gate =
        activation(module + ".act_fn", linear(module + ".gate_proj", x, config_.mlp_width, config_.mlp_bias));
    const ValueId up = linear(module + ".up_proj", x, config_.mlp_width, config_.mlp_bias);
    return linear(module + ".down_proj", with(module, "mul.Tensor", gate, ref(up)), config_.width, config_.mlp_bias);
  }

  ValueId block(const std::string& path, ValueId x) {
    const bool gpt2 = config_.is_gpt2;
    const ValueId first = norm(path + (gpt2 ? ".ln_1" : ".input_layernorm"), x);
    x = with(path, "add.Tensor", x, ref(attention(path + (gpt2 ? ".attn" : ".self_attn"), first)));
    const ValueId second = norm(path + (gpt2 ? ".ln_2" : ".post_attention_layernorm"), x);
    return with(path, "add.Tensor", x, ref(mlp(path + ".mlp", second)));
  }

  ValueId loss(ValueId logits, ValueId labels) {
    const ValueId rows = net_.reshape("", logits, {TokenGraph::kTokens, config_.vocabulary});
    const ValueId next =
        net_.map("", "constant_pad_nd", labels, {{"pad", integers({-1, 1})}, {"value", integer(kIgnoredTarget)}});
    return net_.apply("", "cross_entropy_loss",
                      {{"self", ref(rows)}, {"target", ref(net_.reshape("", next, {TokenGraph::kTokens}))}}, {});
  }

  const DecoderConfig& config_;
  const DecoderInputs& inputs_;
  TokenGraph net_;
  std::string root_;
  ValueId cosines_ = kNoValue, sines_ = kNoValue;  ///< the second with the signs of the rotation
  ValueId allowed_ = kNoValue;                     ///< the keys that each query may see
};

}  // namespace

Graph build_decoder(const DecoderConfig& config, const DecoderInputs& inputs) {
  if (config.is_gpt2 && inputs.length > config.positions)
    refuse("too-few-positions", "@sequence-length is {}, but the model has {} positions. Give fewer.", inputs.length,
           config.positions);
  return DecoderBuilder(config, inputs).run();
}

}  // namespace stagecraft
