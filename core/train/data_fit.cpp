#include "core/train/data_fit.h"

#include <algorithm>

#include "core/base/error.h"

namespace stagecraft {
namespace {

constexpr std::int64_t kMaxClasses = 1'000'000;

std::string describe(const TensorType& type) {
  return fmt::format("{} {}", name_of(type.dtype), format_shape(type.shape));
}

TensorType of_one_sample(TensorType type) {
  if (!type.shape.empty()) type.shape.erase(type.shape.begin());
  return type;
}

void check_input(const Value& wanted, bool batched, const Field& given, const std::string& source) {
  const TensorType type = batched ? of_one_sample(wanted.type) : wanted.type;
  bool fits = type.dtype == given.type.dtype && type.shape.size() == given.type.shape.size();
  for (std::size_t axis = 0; fits && axis < type.shape.size(); ++axis) {
    fits = wanted.dynamic[axis + (batched ? 1 : 0)] || type.shape[axis] == given.type.shape[axis];
  }
  if (fits) return;
  reject(
      "--data {}: does not fit the model: its samples are {}, but the input '{}' takes {}. Give other data, or export "
      "the model for this data.",
      source, describe(given.type), wanted.name, describe(type));
}

void check_targets(const Model& model, const DataSpec& spec, const std::string& source) {
  if (!spec.targets) reject("--data {}: has no targets. Add a tensor 'targets', or use --loss model.", source);
  const Value& output = model.graph.values[model.nodes.output];
  const TensorType& targets = spec.targets->type;
  const auto misfit = [&](const char* remedy) {
    reject("--data {}: does not fit the model: a target is {}, but the output for a sample is {}. {}", source,
           describe(targets), describe(of_one_sample(output.type)), remedy);
  };
  if (output.type.shape.empty()) misfit("The model returns one number: if that is its loss, use --loss model.");
  // Sizes that follow the inputs' are known only when the model runs, which checks them again.
  const bool open_sizes = std::find(output.dynamic.begin() + 1, output.dynamic.end(), true) != output.dynamic.end();
  if (model.loss == Loss::mse) {
    if (!open_sizes && targets.elements() != of_one_sample(output.type).elements())
      misfit("For --loss mse they must agree.");
    return;
  }
  if (is_differentiable(targets.dtype)) misfit("Cross-entropy needs class indices; for other targets use --loss mse.");
  Shape batch = targets.shape;
  batch.insert(batch.begin(), output.type.shape[0]);
  const int axis = class_axis(output.type.shape, batch, output.dynamic);
  if (axis < 0) misfit("Give one class index for each row of logits.");
  if (spec.target_values.lowest < 0)
    reject("--data {}: has the target {}. Classes count from 0, and -100 skips one.", source,
           spec.target_values.lowest);
  if (!output.dynamic[axis] && spec.classes > output.type.shape[axis]) {
    reject(
        "--data {}: does not fit the model: it has {} classes, but the model has {}. Give other data, or export the "
        "model with more outputs.",
        source, spec.classes, output.type.shape[axis]);
  }
}

}  // namespace

ImageTask image_task_of(const DataSpec& spec, Loss loss, const std::string& source) {
  const TensorType& image = spec.inputs.front().type;
  if (image.dtype != DType::float32 || image.shape.size() != 3 || image.elements() == 0) {
    reject(
        "--data {}: does not fit the model: its samples are {}, but zoo models take float32 images as channels x "
        "height x width. Give other data, a language model, or a .pt2 model.",
        source, describe(image));
  }
  const bool has_indices = !spec.targets || (!is_differentiable(spec.targets->type.dtype) && loss != Loss::mse &&
                                             loss != Loss::binary_cross_entropy && spec.targets->type.elements() == 1);
  const std::int64_t outputs = has_indices ? spec.classes : spec.targets->type.elements();
  if (outputs > kMaxClasses)
    reject("--data {}: has {} classes, over the limit of {}. Number them from 0.", source, outputs, kMaxClasses);
  return {image.shape[0], image.shape[1], image.shape[2], std::max<std::int64_t>(outputs, 1)};
}

TokenTask token_task_of(const DataSpec& spec, const std::string& source) {
  const TensorType& tokens = spec.inputs.front().type;
  if (tokens.dtype != DType::int64 || tokens.shape.size() != 1) {
    reject(
        "--data {}: does not fit the model: its samples are {}, but a language model takes rows of int64 tokens. Give "
        "'tokens', a text file, or such tensors.",
        source, describe(tokens));
  }
  const std::int64_t vocabulary = std::max({spec.vocabulary, spec.classes, std::int64_t{1}});
  if (vocabulary > kMaxClasses) {
    reject("--data {}: has {} kinds of token, over the limit of {}. Number them from 0.", source, vocabulary,
           kMaxClasses);
  }
  return {tokens.shape[0], vocabulary};
}

DataRequest data_request_of(const Graph& graph, Loss loss, DataRequest request) {
  request.needs_targets = loss != Loss::model;
  for (const Port& input : graph.inputs) {
    const TensorType& type = graph.values[input.value].type;
    request.inputs.push_back({input.name, input.batched ? of_one_sample(type) : type, !input.batched});
  }
  return request;
}

void check_data_fits(const Model& model, const DataSpec& spec, const std::string& source) {
  const auto& inputs = model.graph.inputs;
  if (spec.inputs.size() != inputs.size()) {
    reject("--data {}: does not fit the model, which takes {} inputs. Give a .safetensors file with a tensor for each.",
           source, inputs.size());
  }
  for (std::size_t i = 0; i < inputs.size(); ++i)
    check_input(model.graph.values[inputs[i].value], inputs[i].batched, spec.inputs[i], source);
  if (model.loss != Loss::model) check_targets(model, spec, source);
}

}  // namespace stagecraft
