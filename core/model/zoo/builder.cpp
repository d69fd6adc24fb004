#include "core/model/zoo/builder.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"

namespace stagecraft {
namespace {

constexpr int kExampleBatch = 2;

using Kind = Initialiser::Kind;

Value activation(std::string name, Shape shape) {
  std::vector<bool> dynamic(shape.size());
  dynamic[0] = true;
  return {.name = std::move(name), .type = {DType::float32, std::move(shape)}, .dynamic = std::move(dynamic)};
}

Shape windowed(Shape shape, const PoolShape& window, const std::string& module) {
  const auto [kernel, stride, padding, ceil] = window;
  for (const int axis : {2, 3}) {
    const std::int64_t room = shape[axis] + 2 * padding - kernel + (ceil ? stride - 1 : 0);
    if (room < 0) {
      refuse("images-too-small",
             "The images are too small for this model: nothing is left of them at '{}'. Use larger images or a ResNet.",
             module);
    }
    shape[axis] = room / stride + 1;
  }
  return shape;
}

}  // namespace

Builder::Builder(TensorType sample) {
  sample.shape.insert(sample.shape.begin(), kExampleBatch);
  graph_.example_batch = kExampleBatch;
  graph_.inputs.push_back({"inputs", graph_.add(activation("inputs", sample.shape))});
  graph_.values.back().type.dtype = sample.dtype;
}

Builder::Builder(const ImageTask& task)
    : Builder(TensorType{DType::float32, {task.channels, task.height, task.width}}) {}

Builder::Builder(const TokenTask& task) : Builder(TensorType{DType::int64, {task.length}}) {}

Argument Builder::state(const std::string& name, TensorType type, bool parameter, Initialiser initialiser) {
  const ValueId value = graph_.add({.name = name, .type = std::move(type)});
  graph_.state.push_back({{name}, value, parameter, parameter, true, initialiser});
  return ref(value);
}

ValueId Builder::parameter(const std::string& name, Shape shape, Initialiser initialiser) {
  return state(name, {.shape = std::move(shape)}, true, initialiser).as<Ref>()->id;
}

void Builder::tie(ValueId parameter, const std::string& name) {
  std::ranges::find(graph_.state, parameter, &State::value)->names.push_back(name);
}

ValueId Builder::batch_size() {
  const ValueId size = apply("", "sym_size", "int", {{"self", ref(input())}, {"dim", integer(0)}}, {1});
  graph_.values[size] = {.name = graph_.values[size].name, .is_tensor = false};
  return size;
}

std::vector<ValueId> Builder::apply_many(const std::string& module, const std::string& op, const std::string& overload,
                                         std::vector<NamedArgument> arguments, const std::vector<Shape>& shapes) {
  // As torch.export names them: relu_, relu__1, relu__2.
  const int earlier = uses_[op]++;
  const std::string name = earlier == 0 ? op : fmt::format("{}_{}", op, earlier);
  std::vector<ValueId> results;
  for (const Shape& shape : shapes) {
    results.push_back(
        graph_.add(activation(results.empty() ? name : fmt::format("{}[{}]", name, results.size()), shape)));
  }
  graph_.operations.push_back({name, "aten::" + op, overload, module, std::move(arguments), results});
  return results;
}

ValueId Builder::apply(const std::string& module, const std::string& op, const std::string& overload,
                       std::vector<NamedArgument> arguments, const Shape& shape) {
  return apply_many(module, op, overload, std::move(arguments), {shape}).front();
}

ValueId Builder::convolution(const std::string& module, ValueId x, const ConvolutionShape& shape) {
  const auto [channels, kernel, stride, groups, bias, padded, given] = shape;
  const double deviation = given > 0 ? given : std::sqrt(2.0 / static_cast<double>(channels * kernel * kernel));
  const std::int64_t padding = padded ? kernel / 2 : 0;
  Shape result = windowed(shape_of(x), {kernel, stride, padding}, module);
  result[1] = channels;
  return apply(module, "conv2d", "",
               {{"input", ref(x)},
                {"weight", state(module + ".weight", {.shape = {channels, channels_of(x) / groups, kernel, kernel}},
                                 true, {Kind::normal, deviation})},
                {"bias", bias ? state(module + ".bias", {.shape = {channels}}, true, {}) : Argument{}},
                {"stride", integers({stride, stride})},
                {"padding", integers({padding, padding})},
                {"groups", {groups}}},
               result);
}

ValueId Builder::batch_norm(const std::string& module, ValueId x, double epsilon) {
  const TensorType type{.shape = {channels_of(x)}};
  const ValueId result = apply(module, "batch_norm", "",
                               {{"input", ref(x)},
                                {"weight", state(module + ".weight", type, true, {Kind::constant, 1})},
                                {"bias", state(module + ".bias", type, true, {})},
                                {"running_mean", state(module + ".running_mean", type, false, {})},
                                {"running_var", state(module + ".running_var", type, false, {Kind::constant, 1})},
                                {"training", {true}},
                                {"momentum", {0.1}},
                                {"eps", {epsilon}},
                                {"cudnn_enabled", {true}}},
                               shape_of(x));
  state(module + ".num_batches_tracked", {DType::int64, {}}, false, {});
  return result;
}

ValueId Builder::layer_norm(const std::string& module, ValueId x, double epsilon) {
  const Shape width{shape_of(x).back()};
  return apply(module, "layer_norm", "",
               {{"input", ref(x)},
                {"normalized_shape", integers(width)},
                {"weight", ref(parameter(module + ".weight", width, {Kind::constant, 1}))},
                {"bias", ref(parameter(module + ".bias", width))},
                {"eps", {epsilon}}},
               shape_of(x));
}

ValueId Builder::embedding(const std::string& module, ValueId tokens, ValueId table) {
  Shape shape = shape_of(tokens);
  shape.push_back(shape_of(table).back());
  return apply(module, "embedding", "", {{"weight", ref(table)}, {"indices", ref(tokens)}}, shape);
}

ValueId Builder::linear(const std::string& module, ValueId x, std::int64_t features, double weight_deviation) {
  const std::int64_t width = shape_of(x).back();
  const Initialiser usual{Kind::uniform, 1 / std::sqrt(static_cast<double>(width))};
  const bool normal = weight_deviation > 0;
  const ValueId weight =
      parameter(module + ".weight", {features, width}, normal ? Initialiser{Kind::normal, weight_deviation} : usual);
  return linear_with(module, x, weight, parameter(module + ".bias", {features}, normal ? Initialiser{} : usual));
}

ValueId Builder::linear_with(const std::string& module, ValueId x, ValueId weight, ValueId bias) {
  Shape shape = shape_of(x);
  shape.back() = shape_of(weight).front();
  return apply(module, "linear", "",
               {{"input", ref(x)}, {"weight", ref(weight)}, {"bias", bias != kNoValue ? ref(bias) : Argument{}}},
               shape);
}

ValueId Builder::relu(const std::string& module, ValueId x) {
  return apply(module, "relu_", "", {{"self", ref(x)}}, shape_of(x));
}

ValueId Builder::relu6(const std::string& module, ValueId x) {
  return apply(module, "hardtanh_", "", {{"self", ref(x)}, {"min_val", {0.0}}, {"max_val", {6.0}}}, shape_of(x));
}

ValueId Builder::add(const std::string& module, ValueId x, ValueId y, bool in_place) {
  return apply(module, in_place ? "add_" : "add", "Tensor", {{"self", ref(x)}, {"other", ref(y)}}, shape_of(x));
}

ValueId Builder::concatenate(const std::string& module, const std::vector<ValueId>& parts) {
  Shape shape = shape_of(parts.front());
  shape[1] = 0;
  Argument::List tensors;
  for (const ValueId part : parts) {
    shape[1] += channels_of(part);
    tensors.push_back(ref(part));
  }
  return apply(module, "cat", "", {{"tensors", {tensors}}, {"dim", integer(1)}}, shape);
}

ValueId Builder::max_pool(const std::string& module, ValueId x, const PoolShape& shape) {
  return apply(module, "max_pool2d", "",
               {{"self", ref(x)},
                {"kernel_size", integers({shape.kernel, shape.kernel})},
                {"stride", integers({shape.stride, shape.stride})},
                {"padding", integers({shape.padding, shape.padding})},
                {"ceil_mode", {shape.ceil}}},
               windowed(shape_of(x), shape, module));
}

ValueId Builder::halve(const std::string& module, ValueId x) {
  return apply(module, "avg_pool2d", "",
               {{"self", ref(x)}, {"kernel_size", integers({2, 2})}, {"stride", integers({2, 2})}},
               windowed(shape_of(x), {2}, module));
}

ValueId Builder::average_pool(const std::string& module, ValueId x, std::int64_t side) {
  return apply(module, "adaptive_avg_pool2d", "", {{"self", ref(x)}, {"output_size", integers({side, side})}},
               {kExampleBatch, channels_of(x), side, side});
}

ValueId Builder::flatten(ValueId x) {
  return apply("", "flatten", "using_ints", {{"self", ref(x)}, {"start_dim", integer(1)}},
               {kExampleBatch, graph_.values[x].type.elements() / kExampleBatch});
}

ValueId Builder::dropout(const std::string& module, ValueId x, double probability) {
  return apply(module, "dropout", "", {{"input", ref(x)}, {"p", {probability}}, {"train", {true}}}, shape_of(x));
}

Graph Builder::finish(ValueId logits) {
  graph_.outputs.push_back({"logits", logits});
  return std::move(graph_);
}

}  // namespace stagecraft
