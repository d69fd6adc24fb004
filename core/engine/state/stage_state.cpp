#include "core/engine/state/stage_state.h"

#include <ATen/ops/zeros.h>
#include <c10/core/GradMode.h>
#include <torch/csrc/autograd/function.h>

#include "core/base/indices.h"
#include "core/engine/ops/tensors.h"
#include "core/engine/runtime/layer_streams.h"
#include "core/engine/state/weight_source.h"
#include "core/schedule/buckets.h"

namespace stagecraft {
namespace {

float* floats_of(const at::Tensor& tensor) { return tensor.defined() ? tensor.data_ptr<float>() : nullptr; }

}  // namespace

StageState::StageState(const Model& model, const Plan& plan, const std::vector<Bucket>& buckets, int stage,
                       const Recipe& recipe)
    : model_(model),
      device_(this_stream().device()),
      precision_(plan.precision),
      micro_batches_(plan.micro_batches),
      held_(model.graph.values.size()) {
  const c10::NoGradGuard no_grad;
  for (int index = 0; index < count_of(buckets); ++index) {
    if (contains(buckets[index].stages, stage)) add_bucket(index, buckets[index], recipe);
  }
  WeightSource source(model);
  for (int index = 0; index < count_of(model.graph.state); ++index) {
    const DagState& facts = model.nodes.dag.state[index];
    if (!contains(stages_of(facts.readers, plan), stage)) continue;
    const State& state = model.graph.state[index];
    ids_.push_back(state.value);
    Held& held = held_[state.value];
    held.stable = !facts.changing;
    const at::Tensor loaded = source.load(state);
    if (held.tensor.defined()) {
      held.tensor.copy_(loaded);
    } else {
      held.tensor = (uses_channels_last(state.value) ? loaded.contiguous(at::MemoryFormat::ChannelsLast) : loaded)
                        .to(device_)
                        .variable_data();
    }
  }
}

void StageState::add_bucket(int index, const Bucket& bucket, const Recipe& recipe) {
  std::vector<int> statistics;
  std::vector<ValueId> trained;
  std::int64_t size = 0;
  for (const int state : bucket.state) {
    const DagState& facts = model_.nodes.dag.state[state];
    if (facts.statistics) {
      statistics.push_back(state);
    } else {
      trained.push_back(model_.graph.state[state].value);
      size += padded(facts.elements);
    }
  }
  const auto zeros = [&](std::int64_t count) {
    return at::zeros({count}, at::TensorOptions(device_).dtype(at::kFloat));
  };
  Flat& flat = buckets_[index];
  if (!statistics.empty()) flat.statistics.emplace(model_, statistics, micro_batches_, device_);
  flat.weights = zeros(size);
  flat.sums = zeros(size + (flat.statistics ? flat.statistics->log_size() : 0));
  for (std::size_t slot = 0; slot < optimizer_slots(recipe).size(); ++slot) flat.slots.push_back(zeros(size));
  if (flat.statistics) flat.statistics->use_log(flat.sums.slice(0, size));
  for (const int state : statistics) {
    const ValueId id = model_.graph.state[state].value;
    held_[id].tensor = flat.statistics->tensor(id);
  }

  std::int64_t offset = 0;
  for (const ValueId id : trained) {
    const TensorType& type = model_.graph.values[id].type;
    const Shape& shape = type.shape;
    // A slice must not share the buffer's version counter, or updating one would make another's backward pass throw.
    const auto slice = [&](const at::Tensor& buffer) {
      const at::Tensor part = buffer.narrow(0, offset, type.elements());
      if (!uses_channels_last(id)) return part.view(shape).variable_data();
      return part.view({shape[0], shape[2], shape[3], shape[1]}).permute({0, 3, 1, 2}).variable_data();
    };
    held_[id] = {slice(flat.weights).requires_grad_(), index};
    held_[id].tensor.mutable_grad() = slice(flat.sums);
    for (const at::Tensor& slot : flat.slots) held_[id].slots.push_back(slice(slot));
    offset += padded(type.elements());
  }
}

Frame StageState::frame() {
  const c10::AutoGradMode grad_mode(true);  // the copy that an evaluation makes serves the next step too
  Frame frame(held_.size());
  for (const ValueId id : ids_) {
    Held& held = held_[id];
    const bool is_converted = held.bucket >= 0 && model_.graph.values[id].type.dtype != DType::float32;
    if (is_converted && !held.cast.defined()) {
      held.cast = value(id);
      // Autograd runs the oldest nodes last, and would keep every weight's gradient until the end of the pass.
      held.cast.grad_fn()->set_sequence_nr(UINT64_MAX);
    }
    frame[id] = is_converted ? held.cast : value(id);
  }
  return frame;
}

// Trained tensors and statistics are kept as float32, whatever the model's type.
at::Tensor StageState::value(ValueId id) const {
  const at::ScalarType type = scalar_type_of(model_.graph.values[id].type.dtype);
  return held_[id].tensor.scalar_type() == type ? held_[id].tensor : held_[id].tensor.to(type);
}

at::Tensor StageState::kept(ValueId id, Slot slot) const {
  const Held& held = held_[id];
  return slot == kValueSlot ? held.tensor : slot < count_of(held.slots) ? held.slots[slot] : at::Tensor();
}

void StageState::store(ValueId id, const at::Tensor& value) { held_[id].tensor = value.detach(); }

bool StageState::is_stable_float32(ValueId id) const {
  return held_[id].tensor.defined() && held_[id].stable && model_.graph.values[id].type.dtype == DType::float32;
}

bool StageState::uses_channels_last(ValueId id) const {
  const TensorType& type = model_.graph.values[id].type;
  return model_.channels_last && type.shape.size() == 4 && type.dtype == DType::float32;
}

at::Tensor StageState::cast(ValueId id, at::ScalarType type) {
  Held& held = held_[id];
  if (!held.cast.defined() || held.cast.scalar_type() != type) held.cast = held.tensor.detach().to(type);
  return held.cast;
}

TunedWeight& StageState::tuned(ValueId id) {
  std::optional<TunedWeight>& tuned = held_[id].tuned;
  // A model that reads strides must get the library's layout.
  const bool may_tune = model_.channels_last || held_[id].tensor.dim() == 2;
  return tuned ? *tuned : tuned.emplace(may_tune ? model_.kernels.get() : nullptr);
}

at::Tensor StageState::gradient(ValueId id) const {
  return bucket_of(id) >= 0 ? held_[id].tensor.grad() : at::Tensor();
}

int StageState::bucket_of(ValueId id) const { return id == kNoValue ? -1 : held_[id].bucket; }

std::vector<Statistics::Entry> StageState::statistics_entries(const Operation& call) const {
  std::vector<Statistics::Entry> entries;
  for (const auto& [index, flat] : buckets_) {
    for (int i = 0; flat.statistics && i < micro_batches_; ++i) {
      auto entry = flat.statistics->entry(call, i);
      if (!entry) break;
      entries.push_back(std::move(*entry));
    }
  }
  return entries;
}

const at::Tensor& StageState::sums(int bucket) {
  for (const ValueId id : ids_) {
    if (held_[id].bucket == bucket && held_[id].tuned) held_[id].tuned->unpack_into(gradient(id));
  }
  return buckets_.at(bucket).sums;
}

void StageState::update(int bucket, kernels::Update update) {
  Flat& flat = buckets_.at(bucket);
  update.weights = floats_of(flat.weights);
  update.gradients = floats_of(sums(bucket));
  const std::array places{&update.first, &update.second};
  for (std::size_t slot = 0; slot < flat.slots.size(); ++slot) *places.at(slot) = floats_of(flat.slots[slot]);
  update.count = flat.weights.numel();
  this_stream().run(update);
  if (flat.statistics) flat.statistics->apply();
  for (const ValueId id : ids_) {
    if (held_[id].bucket != bucket) continue;
    // Several streams may have read it, and this one comes after them all.
    if (held_[id].cast.defined()) this_stream().adopt(std::exchange(held_[id].cast, {}));
    if (held_[id].tuned) held_[id].tuned->forget_weights();
  }
}

}  // namespace stagecraft
