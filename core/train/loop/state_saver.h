#pragma once

#include <functional>
#include <future>
#include <span>
#include <vector>

#include <map>
#include "core/engine/engine.h"
#include "core/run/checkpoint.h"
#include "core/train/loop/checkpoint_shards.h"
#include "core/train/loop/saved_entries.h"

namespace stagecraft {

class RunFolder;

/// Writes a run's checkpoints and weights. Each tensor is brought to the process that writes it, one at a time, so none
/// holds more than its own part of the model. That is the root, but under tensor parallelism or sharding all processes
/// that see the run's folder write a checkpoint together. All processes make the same calls, between steps.
class StateSaver {
 public:
  /// The root gives the folder.
  StateSaver(Engine& engine, const Job& job, const Plan& plan, const Recipe& recipe, Cluster& cluster,
             const RunFolder* folder, const std::filesystem::path& folder_name);

  /// Waits for the checkpoint before, and copies this process's tensors aside.
  void take_snapshot();
  /// Writes the snapshot while training goes on.
  void write_snapshot(const Progress& progress);
  /// Throws if that has failed. Unlike the rest, a process may call it on its own.
  void check();
  /// The same, once it has ended. On the root, the checkpoint is then on the disk.
  void wait();

  // These return when the file is on the disk, and need no memory for a snapshot.
  void write_checkpoint_now(const Progress& progress);
  /// With `best`, those of the best checkpoint.
  void write_weights(bool best);

 private:
  /// This process's copy of an entry, by its index.
  using Copies = std::function<const std::vector<std::byte>&(std::size_t)>;

  void write(Progress progress, const Copies& own) const;
  void copy(const SavedEntry& entry, std::vector<std::byte>& bytes);
  std::vector<int> holders_of(const SavedEntry& entry) const;
  bool holds(const SavedEntry& entry) const;
  /// The whole of it in the `taker`. Its holders call this too.
  std::span<const std::byte> brought(const SavedEntry& entry, const std::vector<std::byte>& own, int taker,
                                     std::vector<std::byte>& room) const;

  Engine& engine_;
  const Model& model_;
  const Plan& plan_;
  Cluster& cluster_;
  const RunFolder* folder_;
  CheckpointShards shards_;
  std::vector<SavedEntry> entries_, weights_;     ///< of a checkpoint, and of the weights' file
  std::map<int, std::int64_t> checksums_;         ///< by the index in the state
  std::vector<std::vector<std::byte>> snapshot_;  ///< by entry
  std::future<void> writing_;                     ///< last, so that it has ended before the rest is destroyed
};

/// Gives an engine whose model has the checkpoint for its weights the rest of it.
void restore_state(Engine& engine, const Model& model, const Recipe& recipe, const Checkpoint& checkpoint);

}  // namespace stagecraft
