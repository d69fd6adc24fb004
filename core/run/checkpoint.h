#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/base/error.h"
#include "core/io/safetensors.h"
#include "core/settings/loss_scale.h"
#include "core/settings/recipe.h"

namespace stagecraft {

/// How far a run has come.
struct Progress {
  std::int64_t step = 0;  ///< the steps that are done
  double loss = 0;        ///< of the last of them
  double elapsed_seconds = 0;
  Optimizer optimizer = Optimizer::sgd;
  // With `step`, these fix the position in the data.
  int batch = 0;
  std::int64_t train_samples = 0;
  std::uint64_t seed = 0;
  std::string metrics;  ///< the last step's line, which reaches metrics.jsonl only after that step's evaluation
  LossScale loss_scale;

  bool operator==(const Progress&) const = default;
};

/// A safetensors file with two tensors of bytes after the run's own: its progress as JSON, and a checksum of all else.
struct Checkpoint {
  Progress progress;
  SafetensorsFile tensors;
};

/// The file is not what was written, so an older one should be tried.
class DamagedCheckpoint : public InputError {
 public:
  using InputError::InputError;
};

/// Atomic and durable. `bytes_of` is as for `write_safetensors`.
void write_checkpoint(const std::filesystem::path& path, const Progress& progress, std::vector<NamedType> tensors,
                      const std::function<std::span<const std::byte>(std::size_t)>& bytes_of);

/// Whether it claims to be one.
bool is_checkpoint(const SafetensorsFile& file);

/// Reads the whole file for its checksum. Throws DamagedCheckpoint, or InputError for one of a newer format.
Checkpoint read_checkpoint(const std::filesystem::path& path);
/// For a file that another process has just checked.
Checkpoint read_checkpoint_unchecked(const std::filesystem::path& path);

}  // namespace stagecraft
