#pragma once

#include <functional>
#include <future>
#include <span>
#include <vector>

#include "core/engine/engine.h"
#include "core/run/checkpoint.h"

namespace stagecraft {

class RunFolder;

/// Writes a run's checkpoints and weights. The root writes each file, and the other processes send it their tensors one
/// at a time, so none holds more than its own stages. All processes make the same calls, between steps.
class StateSaver {
 public:
  /// The root gives the folder.
  StateSaver(Engine& engine, const Model& model, const Plan& plan, const Recipe& recipe, Cluster& cluster,
             const RunFolder* folder);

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
  void write_weights();

 private:
  struct Entry {
    NamedType tensor;
    int index = 0;  ///< in the model's state
    Slot slot = kValueSlot;
    int holder = 0;
    int stage = -1;  ///< of a trained tensor, its moments and running statistics, which must be finite
  };

  void write(const Progress& progress, const std::function<std::span<const std::byte>(std::size_t)>& own) const;
  void copy(const Entry& entry, std::vector<std::byte>& bytes) const;

  Engine& engine_;
  const Graph& graph_;
  Cluster& cluster_;
  const RunFolder* folder_;
  std::vector<Entry> entries_;
  std::vector<std::vector<std::byte>> snapshot_;  ///< by entry
  std::future<void> writing_;                     ///< last, so that it has ended before the rest is destroyed
};

/// Gives an engine whose model has the checkpoint for its weights the rest of it.
void restore_state(Engine& engine, const Model& model, const Recipe& recipe, const Checkpoint& checkpoint);

}  // namespace stagecraft
