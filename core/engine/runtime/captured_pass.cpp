#include "core/engine/runtime/captured_pass.h"

#include <ATen/ops/empty_like.h>
#include <ATen/ops/from_blob.h>

#include "core/base/error.h"
#include "core/engine/model.h"
#include "core/engine/ops/aten_call.h"
#include "core/engine/ops/calls.h"
#include "core/engine/ops/dropout.h"
#include "core/engine/ops/grouped_call.h"
#include "core/engine/ops/tensors.h"
#include "core/engine/runtime/layer_streams.h"

namespace stagecraft {
namespace {

Parcels with_each_tensor(Parcels parcels, at::Tensor (*change)(const at::Tensor&)) {
  for (auto& [boundary, parcel] : parcels) {
    for (c10::IValue& item : parcel) {
      if (item.isTensor()) item = change(item.toTensor());
    }
  }
  return parcels;
}

/// The same memory, which it does not keep from being freed.
at::Tensor place_of(const at::Tensor& tensor) {
  if (tensor.numel() == 0) return tensor;
  return at::for_blob(tensor.data_ptr(), tensor.sizes())
      .strides(tensor.strides())
      .options(tensor.options())
      .target_device(tensor.device())
      .make_tensor();
}

/// Null if nothing speaks against it.
const char* why_not_capturable(const Graph& graph, const Operation& operation) {
  if (operation.target == kCond) return "branches on its data";
  if (operation.target == kStore) return "replaces a buffer";
  if (is_product_by_groups(graph, operation) || operation.target == kExperts) return "needs its data on the host";
  if (!operation.target.starts_with("aten::")) return nullptr;
  if (draws_random_numbers(operation) && !has_own_mask(graph, operation))
    return "draws random numbers from LibTorch's generator";
  // Indexing finds its size in the data only with a mask.
  const auto is_mask = [&](ValueId id) { return graph.values[id].type.dtype == DType::boolean; };
  if (operation.target == "aten::index" && std::ranges::none_of(reads_of(operation), is_mask)) return nullptr;
  return AtenCall(operation, c10::kCPU).depends_on_data() ? "needs its data on the host" : nullptr;
}

}  // namespace

CapturedPass::CapturedPass(const Parcels& example, const PassBody& body) {
  Parcels results;  // freed only after the capture, since they are read after the graph
  const auto work = [&] {
    const Parcels inputs = with_each_tensor(example, [](const at::Tensor& it) { return at::empty_like(it); });
    inputs_ = with_each_tensor(inputs, place_of);
    results = body(inputs);
    results_ = with_each_tensor(results, place_of);
  };
  try {
    graph_ = this_stream().capture(work);
  } catch (const std::exception& error) {
    throw std::runtime_error(
        fmt::format("it cannot be captured as a CUDA graph, so give --no-cuda-graphs: {}", message_of(error)));
  }
}

Parcels CapturedPass::replay(const Parcels& inputs) const {
  for (const auto& [boundary, places] : inputs_) {
    for (std::size_t i = 0; i < places.size(); ++i) {
      const c10::IValue &place = places[i], &given = inputs.at(boundary).at(i);
      TORCH_CHECK(
          place.isTensor() ? given.isTensor() && given.toTensor().sizes() == place.toTensor().sizes() : given == place,
          "its inputs have changed their sizes since it was captured. Give --no-cuda-graphs");
      if (place.isTensor()) place.toTensor().copy_(given.toTensor());
    }
  }
  graph_->launch();
  return with_each_tensor(results_, [](const at::Tensor& it) { return it.clone(); });
}

bool is_capturable(const Graph& graph) {
  bool capturable = true;
  for_each_operation(graph.operations,
                     [&](const Operation& it) { capturable &= why_not_capturable(graph, it) == nullptr; });
  return capturable;
}

void check_capturable(const Graph& graph) {
  for_each_operation(graph.operations, [&](const Operation& operation) {
    if (const char* reason = why_not_capturable(graph, operation))
      refuse("not-capturable", "@cuda-graphs: {} {}, which a graph cannot repeat. Give @cuda-graphs=off.",
             describe(operation), reason);
  });
}

}  // namespace stagecraft
