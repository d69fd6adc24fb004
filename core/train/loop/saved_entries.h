#pragma once

#include <vector>
#include "core/io/safetensors.h"
#include "core/train/job/job.h"

namespace stagecraft {

// Beside the slots of Model: what stands in a file for a frozen tensor, and for an adapter's facts.
inline constexpr Slot kChecksumSlot = -2, kAdapterSlot = -3;

/// One tensor of a run's file.
struct SavedEntry {
  NamedType tensor;
  int index = 0;  ///< in the model's state
  Slot slot = kValueSlot;
  bool learned = false;  ///< a trained tensor, its moments or running statistics, which must be finite
};

/// Whether the run's files leave out what is frozen, which can then be read again where the run found it.
bool saves_a_part(const Job& job, const Recipe& recipe);

/// In a checkpoint.
std::string slot_name(const State& state, Slot slot, const Recipe& recipe);
/// What is learned is float32, and tied tensors have their first name.
std::vector<SavedEntry> checkpoint_entries(const Job& job, const Recipe& recipe);
/// As in the model's `state_dict`.
std::vector<SavedEntry> weights_entries(const Job& job, const Recipe& recipe);

}  // namespace stagecraft
