// Models over sequences of patches or tokens. Activations are batch x position x width.

#include <fmt/format.h>

#include <cmath>

#include "core/model/zoo/builder.h"
#include "core/model/zoo/models.h"

namespace stagecraft {
namespace {

using Kind = Initialiser::Kind;

constexpr std::int64_t kWidth = 128;
constexpr std::int64_t kHeads = 4;
constexpr double kDeviation = 0.02;
constexpr Initialiser kSmall{Kind::normal, kDeviation};

/// `shape` leaves out the first axis, which follows from the batch.
ValueId reshape(Builder& net, const std::string& module, ValueId x, Shape shape) {
  const std::int64_t rows = TensorType{.shape = net.shape_of(x)}.elements() / TensorType{.shape = shape}.elements();
  shape.insert(shape.begin(), -1);
  const Argument sizes = integers(shape);
  shape.front() = rows;
  return net.apply(module, "reshape", "", {{"self", ref(x)}, {"shape", sizes}}, shape);
}

/// Swaps the two axes after the batch.
ValueId transpose(Builder& net, const std::string& module, ValueId x) {
  Shape shape = net.shape_of(x);
  std::swap(shape[1], shape[2]);
  return net.apply(module, "transpose", "int", {{"self", ref(x)}, {"dim0", integer(1)}, {"dim1", integer(2)}}, shape);
}

ValueId gelu(Builder& net, const std::string& module, ValueId x, const std::string& approximation) {
  return net.apply(module, "gelu", "", {{"self", ref(x)}, {"approximate", {approximation}}}, net.shape_of(x));
}

/// `packed` holds each position's query, key and value, side by side.
ValueId attend(Builder& net, const std::string& module, ValueId packed, bool causal) {
  const std::int64_t batch = net.shape_of(packed)[0], length = net.shape_of(packed)[1];
  const ValueId heads = transpose(net, module, reshape(net, module, packed, {length, 3 * kHeads, kWidth / kHeads}));
  const Shape shape{batch, kHeads, length, kWidth / kHeads};
  const auto parts = net.apply_many(
      module, "chunk", "", {{"self", ref(heads)}, {"chunks", integer(3)}, {"dim", integer(1)}}, {shape, shape, shape});
  const ValueId mixed = net.apply(
      module, "scaled_dot_product_attention", "",
      {{"query", ref(parts[0])}, {"key", ref(parts[1])}, {"value", ref(parts[2])}, {"is_causal", {causal}}}, shape);
  return reshape(net, module, transpose(net, module, mixed), {length, kWidth});
}

ValueId encoder_block(Builder& net, const std::string& path, ValueId input) {
  // `nn.MultiheadAttention` uses its projections' weights without calling a module for them.
  const std::string attention = path + ".self_attention";
  const auto project = [&](ValueId x, const std::string& prefix, std::int64_t features) {
    const ValueId weight = net.parameter(attention + prefix + "weight", {features, kWidth}, kSmall);
    return net.linear_with(attention, x, weight, net.parameter(attention + prefix + "bias", {features}));
  };
  ValueId x = project(net.layer_norm(path + ".ln_1", input, 1e-6), ".in_proj_", 3 * kWidth);
  x = project(attend(net, attention, x, false), ".out_proj.", kWidth);
  x = net.add(path, x, input, false);
  ValueId y = net.linear(path + ".mlp.0", net.layer_norm(path + ".ln_2", x, 1e-6), 4 * kWidth, kDeviation);
  y = net.linear(path + ".mlp.3", gelu(net, path + ".mlp.1", y, "none"), kWidth, kDeviation);
  return net.add(path, x, y, false);
}

/// GPT-2's linear layer, whose weight is stored transposed.
ValueId transposed_linear(Builder& net, const std::string& module, ValueId x, std::int64_t features, double deviation) {
  const Shape shape = net.shape_of(x);
  const ValueId rows = reshape(net, module, x, {shape[2]});
  const ValueId weight = net.parameter(module + ".weight", {shape[2], features}, {Kind::normal, deviation});
  const ValueId bias = net.parameter(module + ".bias", {features});
  const ValueId result =
      net.apply(module, "addmm", "", {{"self", ref(bias)}, {"mat1", ref(rows)}, {"mat2", ref(weight)}},
                {shape[0] * shape[1], features});
  return reshape(net, module, result, {shape[1], features});
}

ValueId decoder_block(Builder& net, const std::string& path, ValueId input, int blocks) {
  // What is added to the residual stream starts smaller, so that its sum does not grow with the depth.
  const double residual = kDeviation / std::sqrt(2.0 * blocks);
  ValueId x = net.layer_norm(path + ".ln_1", input);
  x = attend(net, path + ".attn", transposed_linear(net, path + ".attn.c_attn", x, 3 * kWidth, kDeviation), true);
  x = net.add(path, transposed_linear(net, path + ".attn.c_proj", x, kWidth, residual), input, false);
  ValueId y = transposed_linear(net, path + ".mlp.c_fc", net.layer_norm(path + ".ln_2", x), 4 * kWidth, kDeviation);
  y = transposed_linear(net, path + ".mlp.c_proj", gelu(net, path + ".mlp.act", y, "tanh"), kWidth, residual);
  return net.add(path, x, y, false);
}

/// One layer of `nn.LSTM` with `batch_first`, from a state of zeros.
ValueId recur(Builder& net, const std::string& module, ValueId x, ValueId batch) {
  const Shape state{1, net.shape_of(x)[0], kWidth};
  const ValueId zeros = net.apply(
      module, "zeros", "",
      {{"size", {Argument::List{integer(1), ref(batch), integer(kWidth)}}}, {"device", {ThisDevice{}}}}, state);
  const Initialiser start{Kind::uniform, 1 / std::sqrt(static_cast<double>(kWidth))};
  Argument::List parameters;
  for (const char* name : {".weight_ih_l0", ".weight_hh_l0"})
    parameters.push_back(ref(net.parameter(module + name, {4 * kWidth, kWidth}, start)));
  for (const char* name : {".bias_ih_l0", ".bias_hh_l0"})
    parameters.push_back(ref(net.parameter(module + name, {4 * kWidth}, start)));
  return net
      .apply_many(module, "lstm", "input",
                  {{"input", ref(x)},
                   {"hx", {Argument::List{ref(zeros), ref(zeros)}}},
                   {"params", {parameters}},
                   {"has_biases", {true}},
                   {"num_layers", integer(1)},
                   {"dropout", {0.0}},
                   {"train", {true}},
                   {"bidirectional", {false}},
                   {"batch_first", {true}}},
                  {net.shape_of(x), state, state})
      .front();
}

}  // namespace

// Dosovitskiy et al., 2021, with the names of torchvision's VisionTransformer.
Graph vit(const ImageTask& task) {
  constexpr int kBlocks = 6;
  Builder net(task);
  const ValueId batch = net.batch_size();
  const std::int64_t patch = task.small() ? 4 : 16;
  ValueId x = net.convolution("conv_proj", net.input(),
                              {.channels = kWidth,
                               .kernel = patch,
                               .stride = patch,
                               .bias = true,
                               .padded = false,
                               .deviation = 1 / std::sqrt(static_cast<double>(task.channels * patch * patch))});
  const Shape grid = net.shape_of(x);
  x = transpose(net, "", reshape(net, "", x, {kWidth, grid[2] * grid[3]}));
  const ValueId token = net.apply("", "expand", "",
                                  {{"self", ref(net.parameter("class_token", {1, 1, kWidth}))},
                                   {"size", {Argument::List{ref(batch), integer(1), integer(kWidth)}}}},
                                  {grid[0], 1, kWidth});
  x = net.concatenate("", {token, x});
  x = net.add("encoder", x, net.parameter("encoder.pos_embedding", {1, net.shape_of(x)[1], kWidth}, kSmall), false);
  for (int block = 0; block < kBlocks; ++block)
    x = encoder_block(net, fmt::format("encoder.layers.encoder_layer_{}", block), x);
  x = net.layer_norm("encoder.ln", x, 1e-6);
  x = net.apply("", "select", "int", {{"self", ref(x)}, {"dim", integer(1)}, {"index", integer(0)}}, {grid[0], kWidth});
  return net.finish(net.linear("heads.head", x, task.classes, kDeviation));
}

// Radford et al., 2019, with the names of Hugging Face's GPT2LMHeadModel.
Graph gpt(const TokenTask& task) {
  constexpr int kBlocks = 4;
  Builder net(task);
  const ValueId table = net.parameter("transformer.wte.weight", {task.vocabulary, kWidth}, kSmall);
  net.tie(table, "lm_head.weight");
  ValueId x = net.embedding("transformer.wte", net.input(), table);
  x = net.add("transformer", x, net.parameter("transformer.wpe.weight", {task.length, kWidth}, kSmall), false);
  for (int block = 0; block < kBlocks; ++block)
    x = decoder_block(net, fmt::format("transformer.h.{}", block), x, kBlocks);
  return net.finish(net.linear_with("lm_head", net.layer_norm("transformer.ln_f", x), table));
}

// Hochreiter and Schmidhuber, 1997, stacked with residual connections.
Graph lstm(const TokenTask& task) {
  constexpr int kLayers = 3;
  Builder net(task);
  const ValueId batch = net.batch_size();
  const ValueId table = net.parameter("embedding.weight", {task.vocabulary, kWidth}, {Kind::normal, 1});
  ValueId x = net.embedding("embedding", net.input(), table);
  for (int layer = 0; layer < kLayers; ++layer)
    x = net.add("", x, recur(net, fmt::format("layers.{}", layer), x, batch), false);
  return net.finish(net.linear("head", x, task.vocabulary));
}

}  // namespace stagecraft
