#include "core/engine/state/weight_source.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/empty.h>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/engine/ops/divisions.h"
#include "core/engine/ops/tensors.h"
#include "core/run/state_dict.h"

namespace stagecraft {

bool is_changed(const Model& model, int index) {
  const DagState& facts = model.nodes.dag.state[index];
  return facts.trained || facts.statistics || facts.changing || facts.rescaled;
}

at::Tensor WeightSource::load(const State& state) {
  if (model_.whole == nullptr) return checked(state);
  if (!whole_) whole_ = std::make_unique<WeightSource>(*model_.whole);
  const auto index = &state - model_.graph.state.data();
  const at::Tensor all = whole_->load(model_.whole->graph.state[index]);
  const auto& division = model_.divisions[index];
  return division ? own_part(all, *division).clone(at::MemoryFormat::Contiguous) : all;
}

at::Tensor WeightSource::checked(const State& state) {
  at::Tensor tensor = unchecked(state);
  const auto known = model_.checksums.find(state.value);
  if (known != model_.checksums.end() &&
      known->second != checksum_of(bytes_of(tensor.is_floating_point() ? tensor.to(at::kFloat) : tensor))) {
    refuse("frozen-changed",
           "The run's files hold only what it trained, and the frozen '{}' is not the one that it began with. Restore "
           "{} or the @weights that the run started from.",
           state.names.front(), model_.source);
  }
  return tensor;
}

at::Tensor WeightSource::unchecked(const State& state) {
  const TensorType& type = model_.graph.values[state.value].type;
  const at::ScalarType scalar_type = scalar_type_of(type.dtype);
  const SavedTensor* given = model_.weights ? model_.weights->find(state.names) : nullptr;
  if (given != nullptr && given->type.shape == type.shape) {
    const at::Tensor tensor = at::empty(type.shape, scalar_type_of(given->type.dtype));
    given->read(bytes_of(tensor));
    return tensor.to(scalar_type);
  }
  if (const auto* stored = std::get_if<StoredData>(&state.source); stored != nullptr && type.elements() > 0) {
    if (!archive_) archive_.emplace(model_.graph.archive);
    std::int64_t last = stored->offset;
    for (std::size_t axis = 0; axis < type.shape.size(); ++axis) last += (type.shape[axis] - 1) * stored->strides[axis];
    const at::Tensor storage = at::empty({last + 1}, scalar_type);
    archive_->read(stored->entry, bytes_of(storage));
    return storage.as_strided(type.shape, stored->strides, stored->offset).contiguous();
  }
  at::Tensor tensor = at::empty(type.shape, scalar_type);
  const auto* initialiser = std::get_if<Initialiser>(&state.source);
  if (initialiser == nullptr) return tensor.fill_(is_differentiable(type.dtype) ? 0.01 : 0);
  const auto generator = at::detail::createCPUGenerator(hash_text(state.names.front(), model_.seed));
  switch (initialiser->kind) {
    case Initialiser::Kind::normal: return tensor.normal_(0, initialiser->scale, generator);
    case Initialiser::Kind::uniform: return tensor.uniform_(-initialiser->scale, initialiser->scale, generator);
    case Initialiser::Kind::constant: break;
  }
  return tensor.fill_(initialiser->scale);
}

}  // namespace stagecraft
