#include "core/train/job/data_fit.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/train/fit/loss_choice.h"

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
  refuse("input-misfit",
         "@data {}: does not fit the model: its samples are {}, but the input '{}' takes {}. Give other data, or "
         "export the model for this data.",
         source, describe(given.type), wanted.name, describe(type));
}

}  // namespace

ImageTask image_task_of(const DataSpec& spec, Loss loss, const std::string& source) {
  const TensorType& image = spec.inputs.front().type;
  if (image.dtype != DType::float32 || image.shape.size() != 3 || image.elements() == 0) {
    refuse("not-images",
           "@data {}: does not fit the model: its samples are {}, but zoo models take float32 images as channels x "
           "height x width. Give other data, a language model, or a .pt2 model.",
           source, describe(image));
  }
  const bool has_indices = !spec.targets || (!is_differentiable(spec.targets->type.dtype) && loss != Loss::mse &&
                                             loss != Loss::binary_cross_entropy && spec.targets->type.elements() == 1);
  const std::int64_t outputs = has_indices ? spec.classes : spec.targets->type.elements();
  if (outputs > kMaxClasses)
    refuse("too-many-classes", "@data {}: has {} classes, over the limit of {}. Number them from 0.", source, outputs,
           kMaxClasses);
  return {image.shape[0], image.shape[1], image.shape[2], std::max<std::int64_t>(outputs, 1)};
}

TokenTask token_task_of(const DataSpec& spec, const std::string& source) {
  const TensorType& tokens = spec.inputs.front().type;
  if (tokens.dtype != DType::int64 || tokens.shape.size() != 1) {
    refuse("not-tokens",
           "@data {}: does not fit the model: its samples are {}, but a language model takes rows of int64 tokens. "
           "Give 'tokens', a text file, or such tensors.",
           source, describe(tokens));
  }
  const std::int64_t vocabulary = std::max({spec.vocabulary, spec.classes, std::int64_t{1}});
  if (vocabulary > kMaxClasses) {
    refuse("too-many-tokens", "@data {}: has {} kinds of token, over the limit of {}. Number them from 0.", source,
           vocabulary, kMaxClasses);
  }
  return {tokens.shape[0], vocabulary};
}

DataRequest data_request_of(const Graph& graph, Loss loss, DataRequest request) {
  request.needs_targets = loss != Loss::model && (loss != Loss::automatic || !has_own_loss(graph));
  for (const Port& input : graph.inputs) {
    const TensorType& type = graph.values[input.value].type;
    request.inputs.push_back({input.name, input.batched ? of_one_sample(type) : type, !input.batched});
  }
  return request;
}

void check_inputs_fit(const Graph& graph, const DataSpec& spec, const std::string& source) {
  const auto& inputs = graph.inputs;
  if (spec.inputs.size() != inputs.size()) {
    refuse("inputs-missing",
           "@data {}: does not fit the model, which takes {} inputs. Give a .safetensors file with a tensor for each.",
           source, inputs.size());
  }
  for (std::size_t i = 0; i < inputs.size(); ++i)
    check_input(graph.values[inputs[i].value], inputs[i].batched, spec.inputs[i], source);
}

}  // namespace stagecraft
