#include "core/engine/state/stage_state.h"

#include <ATen/ops/zeros.h>
#include <c10/core/GradMode.h>
#include <torch/csrc/autograd/function.h>

#include <ATen/ops/embedding_renorm.h>
#include "core/base/indices.h"
#include "core/engine/ops/tensors.h"
#include "core/engine/runtime/layer_streams.h"
#include "core/engine/state/muon.h"
#include "core/engine/state/weight_source.h"
#include "core/schedule/buckets.h"
#include "core/schedule/gathers.h"

namespace stagecraft {
namespace {

at::Tensor zero_floats(std::int64_t count, c10::Device device) {
  return at::zeros({count}, at::TensorOptions(device).dtype(at::kFloat));
}

at::Tensor in_memory_order(const at::Tensor& tensor, bool channels_last) {
  return (channels_last ? tensor.permute({0, 2, 3, 1}) : tensor).reshape(-1);
}

float* floats_of(const at::Tensor& tensor) { return tensor.defined() ? tensor.data_ptr<float>() : nullptr; }

}  // namespace

StageState::StageState(const Model& model, const Plan& plan, const std::vector<Bucket>& buckets, int stage,
                       const Recipe& recipe, const std::vector<StageBlock>& blocks, const std::map<int, Shard>& shards)
    : model_(model),
      device_(this_stream().device()),
      precision_(plan.precision),
      micro_batches_(plan.micro_batches),
      held_(model.graph.values.size()) {
  const c10::NoGradGuard no_grad;
  std::map<int, Room> rooms = make_rooms(buckets, blocks, shards);
  for (int index = 0; index < count_of(buckets); ++index) {
    if (contains(buckets[index].stages, stage))
      add_bucket(index, buckets[index], recipe, shards.contains(index) ? shards.at(index) : Shard(), rooms[index]);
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
      assign(state.value, kValueSlot, loaded);
    } else {
      held.tensor = (uses_channels_last(state.value) ? loaded.contiguous(at::MemoryFormat::ChannelsLast) : loaded)
                        .to(device_)
                        .variable_data();
    }
  }
}

std::int64_t StageState::flat_size(const Bucket& bucket, Shard shard) const {
  std::int64_t size = 0;
  for (const int entry : bucket.state)
    size += model_.nodes.dag.state[entry].statistics ? 0 : padded(model_.nodes.dag.state[entry].elements);
  return shard.count * padded((size + shard.count - 1) / shard.count);
}

std::map<int, StageState::Room> StageState::make_rooms(const std::vector<Bucket>& buckets,
                                                       const std::vector<StageBlock>& blocks,
                                                       const std::map<int, Shard>& shards) const {
  std::map<int, Room> rooms;
  for (const int which : {0, 1}) {
    std::map<int, std::int64_t> starts;
    std::int64_t weights = 0, sums = 0;
    for (int block = 0; block < count_of(blocks); ++block) {
      std::int64_t used = 0;
      for (const int bucket : GatherLane::room_of(block) == which ? blocks[block].buckets : std::vector<int>()) {
        const std::int64_t size = flat_size(buckets[bucket], shards.at(bucket));
        starts[bucket] = std::exchange(used, used + size);
        weights = std::max(weights, used);
        if (!buckets[bucket].frozen) sums = std::max(sums, size);
      }
    }
    if (starts.empty()) continue;
    const Room all{zero_floats(weights, device_), zero_floats(sums, device_)};
    for (const auto& [bucket, start] : starts) {
      const std::int64_t size = flat_size(buckets[bucket], shards.at(bucket));
      rooms[bucket] = {all.weights.narrow(0, start, size), all.sums.narrow(0, 0, buckets[bucket].frozen ? 0 : size)};
    }
  }
  return rooms;
}

void StageState::add_bucket(int index, const Bucket& bucket, const Recipe& recipe, Shard shard, Room room) {
  std::vector<int> statistics;
  std::vector<Range> trained;
  for (const int entry : bucket.state) {
    const DagState& facts = model_.nodes.dag.state[entry];
    const State& state = model_.graph.state[entry];
    if (facts.statistics) {
      statistics.push_back(entry);
    } else {
      trained.push_back({is_orthogonalised(recipe, facts.matrix),
                         state.rate_scale,
                         state.decays,
                         0,
                         padded(facts.elements),
                         {state.value}});
    }
  }
  // Muon's matrices come last, so that the slot which they lack can end before them.
  std::ranges::stable_sort(trained, {}, &Range::group);
  Flat& flat = buckets_[index];
  std::int64_t size = 0, with_all_slots = 0;
  for (const Range& it : trained) {
    if (flat.ranges.empty() || flat.ranges.back().group() != it.group())
      flat.ranges.push_back({it.orthogonalised, it.rate_scale, it.decays, size});
    flat.ranges.back().members.push_back(it.members.front());
    flat.ranges.back().end = size += it.end;
    if (!it.orthogonalised) with_all_slots = size;
  }
  size = flat_size(bucket, shard);
  const std::int64_t own = size / shard.count;
  const bool is_gathered = bucket.sharding == Sharding::weights;
  if (!statistics.empty()) flat.statistics.emplace(model_, statistics, micro_batches_, device_);
  flat.sharding = bucket.sharding;
  flat.first = shard.index * own;
  flat.weights = is_gathered ? std::move(room.weights) : zero_floats(size, device_);
  flat.sums = is_gathered ? std::move(room.sums)
                          : zero_floats(size + (flat.statistics ? flat.statistics->log_size() : 0), device_);
  flat.own_weights = is_gathered ? zero_floats(own, device_) : flat.weights.narrow(0, flat.first, own);
  flat.own_sums = is_gathered ? zero_floats(bucket.frozen ? 0 : own, device_) : flat.sums.narrow(0, flat.first, own);
  for (Slot slot = 0; !bucket.frozen && slot < slot_count(recipe, false); ++slot)
    flat.slots.push_back(zero_floats(slot < slot_count(recipe, true) ? own : std::min(own, with_all_slots), device_));
  if (flat.statistics) flat.statistics->use_log(flat.sums.slice(0, size));
  for (const int state : statistics) {
    const ValueId id = model_.graph.state[state].value;
    held_[id].tensor = flat.statistics->tensor(id);
  }

  std::int64_t offset = 0;
  for (const Range& it : trained) {
    const ValueId id = it.members.front();
    const TensorType& type = model_.graph.values[id].type;
    const Shape& shape = type.shape;
    // A slice must not share the buffer's version counter, or updating one would make another's backward pass throw.
    const auto slice = [&](const at::Tensor& buffer) {
      const at::Tensor part = buffer.narrow(0, offset, type.elements());
      if (!uses_channels_last(id)) return part.view(shape).variable_data();
      return part.view({shape[0], shape[2], shape[3], shape[1]}).permute({0, 3, 1, 2}).variable_data();
    };
    Held& held = held_[id] = {.tensor = slice(flat.weights), .flat = &flat, .offset = offset};
    if (!bucket.frozen) {
      held.bucket = index;
      held.tensor.requires_grad_().mutable_grad() = slice(flat.sums);
    }
    for (Slot slot = 0; bucket.sharding == Sharding::none && slot < slot_count(recipe, it.orthogonalised); ++slot)
      held.slots.push_back(slice(flat.slots[slot]));
    offset += padded(type.elements());
  }
}

Frame StageState::frame(const std::vector<ValueId>& ids) {
  const c10::AutoGradMode grad_mode(true);  // the copy that an evaluation makes serves the next step too
  Frame frame(held_.size());
  for (const ValueId id : ids) {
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

bool StageState::has(ValueId id, Slot slot) const {
  const Flat* flat = held_[id].flat;
  return flat != nullptr && flat->sharding != Sharding::none ? slot < count_of(flat->slots) : kept(id, slot).defined();
}

StatePiece StageState::piece(ValueId id, Slot slot) const {
  const Held& held = held_[id];
  if (held.flat == nullptr || held.flat->sharding == Sharding::none)
    return {0, in_memory_order(kept(id, slot).detach(), uses_channels_last(id))};
  const at::Tensor& own = slot == kValueSlot ? held.flat->own_weights : held.flat->slots.at(slot);
  const auto within = [&](std::int64_t place) {
    return std::clamp<std::int64_t>(place - held.flat->first, 0, own.numel());
  };
  const std::int64_t begin = within(held.offset), end = within(held.offset + held.tensor.numel());
  return {begin < end ? held.flat->first + begin - held.offset : 0, own.slice(0, begin, end)};
}

void StageState::assign(ValueId id, Slot slot, const at::Tensor& tensor) const {
  const Sharding sharding = held_[id].flat != nullptr ? held_[id].flat->sharding : Sharding::none;
  if (sharding == Sharding::none || (sharding == Sharding::optimizer && slot == kValueSlot)) {
    kept(id, slot).copy_(tensor);
    return;
  }
  const auto [first, values] = piece(id, slot);
  values.copy_(in_memory_order(tensor, uses_channels_last(id)).narrow(0, first, values.numel()));
}

void StageState::store(ValueId id, const at::Tensor& value) { held_[id].tensor = value.detach(); }

void StageState::limit_rows(ValueId id, const at::Tensor& rows, const NormLimit& limit) {
  Held& held = held_[id];
  if (!held.tensor.defined()) return;
  at::Tensor weight = held.tensor.detach();
  at::embedding_renorm_(weight, this_stream().adopt(rows), limit.max_norm, limit.norm_type);
  held.cast = at::Tensor();
  if (held.tuned) held.tuned->forget_weights();
}

bool StageState::is_stable_float32(ValueId id) const {
  return held_[id].tensor.defined() && held_[id].stable && model_.graph.values[id].type.dtype == DType::float32;
}

bool uses_channels_last(const Model& model, ValueId id) {
  const TensorType& type = model.graph.values[id].type;
  return model.channels_last && type.shape.size() == 4 && type.dtype == DType::float32;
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

void StageState::unpack_sums(const Flat& flat) {
  for (const Range& range : flat.ranges) {
    for (const ValueId id : range.members) {
      if (held_[id].tuned) held_[id].tuned->unpack_into(gradient(id));
    }
  }
}

void StageState::forget_weights(const Flat& flat) {
  for (const Range& range : flat.ranges) {
    for (const ValueId id : range.members) {
      // Several streams may have read it, and this one comes after them all.
      if (held_[id].cast.defined()) this_stream().adopt(std::exchange(held_[id].cast, {}));
      if (held_[id].tuned) held_[id].tuned->forget_weights();
    }
  }
}

// The passes may be at work on another block, or on this one again, so only `release` touches a gathered one's tensors.
const at::Tensor& StageState::sums(int bucket) {
  const Flat& flat = buckets_.at(bucket);
  if (flat.sharding != Sharding::weights) unpack_sums(flat);
  return flat.sums;
}

const at::Tensor& StageState::gradients(int bucket) {
  sums(bucket);
  return buckets_.at(bucket).own_sums;
}

void StageState::keep_own_sums(int bucket) {
  const Flat& flat = buckets_.at(bucket);
  flat.own_sums.add_(flat.sums.narrow(0, flat.first, flat.own_sums.numel()));
  flat.sums.zero_();
}

const at::Tensor& StageState::weights_to_gather(int bucket) {
  const Flat& flat = buckets_.at(bucket);
  if (flat.sharding == Sharding::weights)
    flat.weights.narrow(0, flat.first, flat.own_weights.numel()).copy_(flat.own_weights);
  return flat.weights;
}

void StageState::release(int bucket) {
  const c10::NoGradGuard no_grad;
  unpack_sums(buckets_.at(bucket));
  forget_weights(buckets_.at(bucket));
}

void StageState::update_range(const Flat& flat, const Range& range, kernels::Update update) {
  const std::int64_t first = std::max<std::int64_t>(range.first - flat.first, 0);
  update.count = std::min(range.end - flat.first, flat.own_weights.numel()) - first;
  if (update.count <= 0) return;
  const auto place_in = [&](const at::Tensor& buffer) {
    return first < buffer.numel() ? floats_of(buffer) + first : nullptr;
  };
  update.weights = place_in(flat.own_weights);
  update.gradients = place_in(flat.own_sums);
  const std::array places{&update.first, &update.second};
  for (std::size_t slot = 0; slot < flat.slots.size(); ++slot) *places.at(slot) = place_in(flat.slots[slot]);
  update.rate *= static_cast<float>(range.rate_scale);
  if (!range.decays) update.decay = 0;
  if (!range.orthogonalised) return this_stream().run(update);
  update.rule = kernels::Rule::muon;
  update.first_share = 1 - update.momentum;
  this_stream().run(update);
  for (const ValueId id : range.members) finish_muon_step(held_[id].tensor.detach(), gradient(id), update.rate);
}

void StageState::update(int bucket, const kernels::Update& update) {
  Flat& flat = buckets_.at(bucket);
  sums(bucket);
  for (const Range& range : flat.ranges) update_range(flat, range, update);
  if (flat.statistics) flat.statistics->apply();
  if (flat.sharding == Sharding::optimizer) {
    // The update has cleared its own shard.
    flat.sums.slice(0, 0, flat.first).zero_();
    flat.sums.slice(0, flat.first + flat.own_sums.numel()).zero_();
  }
  if (flat.sharding != Sharding::weights) forget_weights(flat);
}

}  // namespace stagecraft
