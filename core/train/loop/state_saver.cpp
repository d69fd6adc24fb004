#include "core/train/loop/state_saver.h"

#include <algorithm>
#include <cmath>

#include "core/base/durable.h"
#include "core/base/indices.h"
#include "core/run/run_folder.h"

namespace stagecraft {
namespace {

namespace fs = std::filesystem;

/// The one before the newest is there in case that one is damaged.
constexpr std::size_t kKeptCheckpoints = 2;

std::string name_in_checkpoint(const State& state, Slot slot, const Recipe& recipe) {
  const std::string& name = state.names.front();
  return slot == kValueSlot ? name : fmt::format("{}/{}", name, optimizer_slots(recipe)[slot]);
}

bool all_finite(std::span<const std::byte> floats) {
  return std::ranges::all_of(std::span(reinterpret_cast<const float*>(floats.data()), floats.size() / sizeof(float)),
                             [](float it) { return std::isfinite(it); });
}

bool has_overflowed(std::span<const std::byte> halves) {
  constexpr std::uint16_t kExponent = 0x7C00;
  return std::ranges::any_of(std::span(reinterpret_cast<const std::uint16_t*>(halves.data()), halves.size() / 2),
                             [](std::uint16_t it) { return (it & kExponent) == kExponent; });
}

}  // namespace

StateSaver::StateSaver(Engine& engine, const Model& model, const Plan& plan, const Recipe& recipe, Cluster& cluster,
                       const RunFolder* folder)
    : engine_(engine), graph_(model.graph), cluster_(cluster), folder_(folder) {
  for (int index = 0; index < count_of(graph_.state); ++index) {
    const State& state = graph_.state[index];
    const DagState& facts = model.nodes.dag.state[index];
    const bool in_model_file = !std::holds_alternative<std::monostate>(state.source);
    if (!state.persistent && !facts.changing && !facts.statistics && in_model_file) continue;
    const bool trained = facts.trained && !facts.readers.empty();
    TensorType type = graph_.values[state.value].type;
    const bool learned = trained || (facts.statistics && is_differentiable(type.dtype));
    if (learned) type.dtype = DType::float32;
    const auto add = [&](Slot slot) {
      entries_.push_back({{name_in_checkpoint(state, slot, recipe), type},
                          index,
                          slot,
                          engine.holder_of(index),
                          learned && !facts.readers.empty() ? plan.stage_of[facts.readers.back()] : -1});
    };
    add(kValueSlot);
    for (Slot slot = 0; trained && slot < count_of(optimizer_slots(recipe)); ++slot) add(slot);
  }
  snapshot_.resize(entries_.size());
}

void StateSaver::copy(const Entry& entry, std::vector<std::byte>& bytes) const {
  bytes.resize(entry.tensor.type.bytes());
  engine_.copy_state(entry.index, entry.slot, entry.tensor.type.dtype, bytes);
}

void StateSaver::take_snapshot() try {
  wait();
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    if (entries_[i].holder == cluster_.rank()) copy(entries_[i], snapshot_[i]);
  }
} catch (const std::bad_alloc&) {
  throw std::runtime_error(
      "Out of host memory for a checkpoint's copy of the weights and optimizer state. Spread the model over more "
      "machines, or give a --checkpoint-every beyond the last step.");
}

void StateSaver::write_snapshot(const Progress& progress) {
  writing_ = std::async(std::launch::async,
                        [this, progress] { write(progress, [&](std::size_t i) { return std::span(snapshot_[i]); }); });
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
  write(progress, [&](std::size_t i) {
    copy(entries_[i], bytes);
    return std::span(bytes);
  });
}

// Lanes have channels of their own, and nothing else uses the control channel until this has ended.
void StateSaver::write(const Progress& progress,
                       const std::function<std::span<const std::byte>(std::size_t)>& own) const {
  if (!cluster_.is_root()) {
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      if (entries_[i].holder == cluster_.rank()) cluster_.send(own(i), 0, kControlChannel);
    }
    return;
  }
  std::vector<std::byte> received;
  const auto fetch = [&](std::size_t i) {
    const Entry& entry = entries_[i];
    if (entry.holder != 0) {
      received.resize(entry.tensor.type.bytes());
      cluster_.receive(received, entry.holder, kControlChannel);
    }
    const auto bytes = entry.holder == 0 ? own(i) : received;
    if (entry.stage >= 0 && !all_finite(bytes)) {
      throw std::runtime_error(fmt::format(
          "After step {}, '{}' of stage {} holds NaN or infinity, so nothing is saved. Lower --lr, use --clip-norm, or "
          "check the data.",
          progress.step, entry.tensor.name, entry.stage));
    }
    return bytes;
  };
  std::vector<NamedType> tensors;
  for (const Entry& entry : entries_) tensors.push_back(entry.tensor);
  folder_->visit([&](const fs::path& place) {
    sync_to_disk(place / kMetricsFile);  // a run that resumes here must find the lines of all steps before
    write_checkpoint(checkpoint_path(place, progress.step), progress, tensors, fetch);
    const auto files = list_checkpoints(place);
    std::error_code ignored;
    for (std::size_t i = kKeptCheckpoints; i < files.size(); ++i) fs::remove(files[i].path, ignored);
  });
}

void StateSaver::write_weights() {
  wait();
  std::vector<NamedType> tensors;
  std::vector<int> indices;
  for (int index = 0; index < count_of(graph_.state); ++index) {
    const State& state = graph_.state[index];
    if (!state.persistent) continue;
    for (const std::string& name : state.names) tensors.push_back({name, graph_.values[state.value].type});
    indices.resize(tensors.size(), index);
  }
  std::vector<std::byte> bytes;
  const auto read = [&](std::size_t i) {
    bytes = engine_.read_state(indices[i]);
    const auto is_learned = [&](const Entry& it) { return it.index == indices[i] && it.stage >= 0; };
    if (tensors[i].type.dtype == DType::float16 && has_overflowed(bytes) && std::ranges::any_of(entries_, is_learned)) {
      throw std::runtime_error(
          fmt::format("'{}' has grown too large for float16, so only the checkpoint is saved. Export the model in "
                      "float32 or bfloat16.",
                      tensors[i].name));
    }
    return std::span<const std::byte>(bytes);
  };
  if (!cluster_.is_root()) {
    for (std::size_t i = 0; i < tensors.size(); ++i) read(i);
    return;
  }
  folder_->visit([&](const fs::path& place) {
    write_durably(place / kWeightsFile, [&](const fs::path& draft) { write_safetensors(draft, tensors, read); });
  });
}

void restore_state(Engine& engine, const Model& model, const Recipe& recipe, const Checkpoint& checkpoint) {
  engine.restore([&model, recipe, checkpoint](int index, Slot slot) -> std::optional<HostTensor> {
    const State& state = model.graph.state[index];
    const TensorType& own = model.graph.values[state.value].type;
    const std::string name = name_in_checkpoint(state, slot, recipe);
    const TensorType* type = checkpoint.tensors.find(name);
    // Values have been loaded in the model's type, which may have rounded them.
    if (type == nullptr || type->shape != own.shape || (slot == kValueSlot && *type == own)) return std::nullopt;
    HostTensor tensor{*type, false, std::vector<std::byte>(type->bytes())};
    checkpoint.tensors.read(name, 0, tensor.bytes);
    return tensor;
  });
}

}  // namespace stagecraft
