#include "core/train/loop/state_saver.h"

#include <algorithm>
#include <cmath>

#include <cstring>
#include "core/base/durable.h"
#include "core/base/hash.h"
#include "core/base/indices.h"
#include "core/io/byte_source.h"
#include "core/io/stored_array.h"
#include "core/run/run_folder.h"

namespace stagecraft {
namespace {

namespace fs = std::filesystem;

/// The one before the newest is there in case that one is damaged.
constexpr std::size_t kKeptCheckpoints = 2;

bool all_finite(std::span<const std::byte> floats) {
  return std::ranges::all_of(std::span(reinterpret_cast<const float*>(floats.data()), floats.size() / sizeof(float)),
                             [](float it) { return std::isfinite(it); });
}

void read_as(const SafetensorsFile& file, const std::string& name, DType type, std::span<std::byte> out) {
  const TensorType* stored = file.find(name);
  if (stored == nullptr) reject("The best checkpoint lacks '{}'.", name);
  const auto read = [&](std::int64_t at, std::span<std::byte> part) { file.read(name, at, part); };
  StoredArray({name, stored->bytes(), read}, *stored).as(type).read(0, out);
}

DType checksummed_type(const Model& model, int index) {
  const DType own = model.graph.values[model.graph.state[index].value].type.dtype;
  return is_differentiable(own) && own <= DType::float64 ? DType::float32 : own;
}

bool has_overflowed(std::span<const std::byte> halves) {
  constexpr std::uint16_t kExponent = 0x7C00;
  return std::ranges::any_of(std::span(reinterpret_cast<const std::uint16_t*>(halves.data()), halves.size() / 2),
                             [](std::uint16_t it) { return (it & kExponent) == kExponent; });
}

}  // namespace

StateSaver::StateSaver(Engine& engine, const Job& job, const Plan& plan, const Recipe& recipe, Cluster& cluster,
                       const RunFolder* folder, const fs::path& folder_name)
    : engine_(engine),
      model_(*job.model),
      plan_(plan),
      cluster_(cluster),
      folder_(folder),
      shards_(cluster, plan.tensor_parallel > 1 || plan.sharding != Sharding::none, folder, folder_name),
      entries_(checkpoint_entries(job, recipe)),
      weights_(weights_entries(job, recipe)),
      snapshot_(entries_.size()) {
  // No process has the whole of such a frozen tensor, so it is read once more while its file is as it was loaded.
  for (const SavedEntry& entry : entries_) {
    if (entry.slot == kChecksumSlot && engine.is_in_pieces(entry.index) && holds(entry))
      checksums_[entry.index] = checksum_of(initial_state(model_, entry.index, checksummed_type(model_, entry.index)));
  }
}

std::vector<int> StateSaver::holders_of(const SavedEntry& entry) const {
  std::vector<int> holders = engine_.holders_of(entry.index);
  if (entry.slot < kValueSlot) holders.resize(1);
  return holders;
}

bool StateSaver::holds(const SavedEntry& entry) const { return contains(holders_of(entry), cluster_.rank()); }

void StateSaver::copy(const SavedEntry& entry, std::vector<std::byte>& bytes) {
  if (entry.slot == kChecksumSlot && !checksums_.contains(entry.index)) {
    std::vector<std::byte> content;
    engine_.copy_state(entry.index, kValueSlot, checksummed_type(model_, entry.index), content);
    checksums_[entry.index] = checksum_of(content);
  }
  if (entry.slot < kValueSlot) bytes.resize(entry.tensor.type.bytes());
  if (entry.slot == kChecksumSlot) {
    std::memcpy(bytes.data(), &checksums_[entry.index], bytes.size());
  } else if (entry.slot == kAdapterSlot) {
    const Adapter& adapter = *std::ranges::find(model_.adapters, entry.index, &Adapter::weight);
    const std::array facts{static_cast<float>(adapter.scale), adapter.transposed ? 1.0F : 0.0F};
    std::memcpy(bytes.data(), facts.data(), bytes.size());
  } else {
    engine_.copy_state(entry.index, entry.slot, entry.tensor.type.dtype, bytes);
  }
}

std::span<const std::byte> StateSaver::brought(const SavedEntry& entry, const std::vector<std::byte>& own, int taker,
                                               std::vector<std::byte>& room) const {
  if (entry.slot >= kValueSlot) return engine_.bring_state(entry.index, entry.tensor.type.dtype, own, taker, room);
  const int holder = holders_of(entry).front();
  if (holder == taker) return own;
  room.resize(entry.tensor.type.bytes());
  cluster_.rank() == taker ? cluster_.receive(room, holder, kControlChannel)
                           : cluster_.send(own, taker, kControlChannel);
  return room;
}

void StateSaver::take_snapshot() try {
  wait();
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    if (holds(entries_[i])) copy(entries_[i], snapshot_[i]);
  }
} catch (const std::bad_alloc&) {
  throw std::runtime_error(
      "Out of host memory for a checkpoint's copy of the weights and optimizer state. Spread the model over more "
      "machines, or give a --checkpoint-every beyond the last step.");
}

void StateSaver::write_snapshot(const Progress& progress) {
  writing_ = std::async(std::launch::async, [this, progress] {
    write(progress, [&](std::size_t i) -> const std::vector<std::byte>& { return snapshot_[i]; });
  });
}

void StateSaver::wait() {
  if (writing_.valid()) writing_.get();
}

void StateSaver::check() {
  if (writing_.valid() && writing_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) wait();
}

void StateSaver::write_checkpoint_now(const Progress& progress) {
  wait();
  std::vector<std::byte> bytes;
  write(progress, [&](std::size_t i) -> const std::vector<std::byte>& {
    if (holds(entries_[i])) copy(entries_[i], bytes);
    return bytes;
  });
}

// Lanes have channels of their own, and nothing else uses the control channel until this has ended.
void StateSaver::write(Progress progress, const Copies& own) const {
  std::vector<int> writers;
  std::vector<NamedType> tensors;
  for (const SavedEntry& entry : entries_) {
    const std::vector<int> holders = holders_of(entry);
    writers.push_back(shards_.in_use() ? holders[writers.size() % holders.size()] : 0);
    if (writers.back() == cluster_.rank()) tensors.push_back(entry.tensor);
  }
  // All go through the entries in one order, so that each send is met.
  std::vector<std::byte> room;
  std::size_t next = 0;
  const auto send_to_others = [&] {
    for (; next < entries_.size() && writers[next] != cluster_.rank(); ++next) {
      if (holds(entries_[next])) brought(entries_[next], own(next), writers[next], room);
    }
  };
  const auto fetch = [&](std::size_t) {
    send_to_others();
    const SavedEntry& entry = entries_[next];
    const auto bytes = brought(entry, own(next++), cluster_.rank(), room);
    if (entry.learned && !all_finite(bytes)) {
      throw std::runtime_error(fmt::format(
          "After step {}, '{}' of stage {} holds NaN or infinity, so nothing is saved. Lower --lr, use --clip-norm, or "
          "check the data.",
          progress.step, entry.tensor.name, plan_.stage_of[model_.nodes.dag.state[entry.index].readers.back()]));
    }
    return bytes;
  };
  std::array<std::byte, 1> done{};
  progress.shards = cluster_.is_root() ? shards_.names(progress.step) : std::vector<std::string>();
  if (!cluster_.is_root()) {
    if (!shards_.in_use()) return send_to_others();
    write_checkpoint(shards_.own_file(progress.step), progress, tensors, fetch, send_to_others);
    cluster_.send(done, 0, kControlChannel);
    return cluster_.receive(done, 0, kControlChannel);
  }
  folder_->visit([&](const fs::path& place) {
    sync_to_disk(place / kMetricsFile);  // a run that resumes here must find the lines of all steps before
    write_checkpoint(checkpoint_path(place, progress.step), progress, tensors, fetch, [&] {
      send_to_others();
      for (int process = 1; process <= count_of(progress.shards); ++process)
        cluster_.receive(done, process, kControlChannel);
    });
    const auto files = list_checkpoints(place);
    std::error_code ignored;
    for (std::size_t i = kKeptCheckpoints; i < files.size(); ++i) fs::remove(files[i].path, ignored);
    shards_.prune(place);
  });
  // The next checkpoint's shards must not appear while these are pruned.
  for (int process = 1; process <= count_of(progress.shards); ++process) cluster_.send(done, process, kControlChannel);
}

void StateSaver::write_weights(bool best) {
  wait();
  std::vector<std::byte> bytes, room;
  if (!cluster_.is_root()) {
    for (const SavedEntry& entry : weights_) {
      if (!holds(entry)) continue;
      copy(entry, bytes);
      brought(entry, bytes, 0, room);
    }
    return;
  }
  folder_->visit([&](const fs::path& place) {
    const auto earlier = best ? std::optional(read_checkpoint(place / kBestFile).tensors) : std::nullopt;
    const auto read = [&](std::size_t i) {
      const SavedEntry& entry = weights_[i];
      if (holds(entry)) copy(entry, bytes);
      if (brought(entry, bytes, 0, room).data() != bytes.data()) std::swap(bytes, room);
      if (earlier && entry.slot == kValueSlot)
        read_as(*earlier, model_.graph.state[entry.index].names.front(), entry.tensor.type.dtype, bytes);
      if (entry.learned && entry.tensor.type.dtype == DType::float16 && has_overflowed(bytes)) {
        throw std::runtime_error(
            fmt::format("'{}' has grown too large for float16, so only the checkpoint is saved. Export the model in "
                        "float32 or bfloat16.",
                        entry.tensor.name));
      }
      return std::span<const std::byte>(bytes);
    };
    std::vector<NamedType> tensors;
    for (const SavedEntry& entry : weights_) tensors.push_back(entry.tensor);
    write_durably(place / kWeightsFile, [&](const fs::path& draft) { write_safetensors(draft, tensors, read); });
  });
}

void restore_state(Engine& engine, const Model& model, const Recipe& recipe, const Checkpoint& checkpoint) {
  engine.restore([&model, recipe, checkpoint](int index, Slot slot) -> std::optional<HostTensor> {
    const State& state = model.graph.state[index];
    const TensorType& own = model.graph.values[state.value].type;
    const std::string name = slot_name(state, slot, recipe);
    const TensorType* type = checkpoint.tensors.find(name);
    // Values have been loaded in the model's type, which may have rounded them.
    if (type == nullptr || type->shape != own.shape || (slot == kValueSlot && *type == own)) return std::nullopt;
    HostTensor tensor{*type, false, std::vector<std::byte>(type->bytes())};
    checkpoint.tensors.read(name, 0, tensor.bytes);
    return tensor;
  });
}

}  // namespace stagecraft
