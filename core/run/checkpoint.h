#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include <cmath>
#include "core/base/error.h"
#include "core/io/safetensors.h"
#include "core/settings/loss_scale.h"
#include "core/settings/recipe.h"

namespace stagecraft {

/// The lowest test loss of a run that keeps its best checkpoint.
struct BestScore {
  std::int64_t step = 0;  ///< 0 until there is one
  double loss = 0;
  int evaluations_since = 0;
  std::int64_t evaluated_step = 0;

  /// A resumed run may evaluate a step again.
  void add(std::int64_t at_step, double test_loss) {
    if (at_step <= evaluated_step) return;
    evaluated_step = at_step;
    ++evaluations_since;
    if (std::isfinite(test_loss) && (step == 0 || test_loss < loss)) *this = {at_step, test_loss, 0, at_step};
  }
  bool operator==(const BestScore&) const = default;
};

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
  BestScore best;
  /// The files with the tensors that this one lacks, relative to the run's folder of checkpoints.
  std::vector<std::string> shards;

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

/// Atomic and durable. `bytes_of` is as for `write_safetensors`, and the file appears after `before_commit`.
void write_checkpoint(const std::filesystem::path& path, const Progress& progress, std::vector<NamedType> tensors,
                      const std::function<std::span<const std::byte>(std::size_t)>& bytes_of,
                      const std::function<void()>& before_commit = {});

/// Whether it claims to be one.
bool is_checkpoint(const SafetensorsFile& file);

/// Reads the whole file and its shards for their checksums. Throws DamagedCheckpoint, or InputError for one of a newer
/// format.
Checkpoint read_checkpoint(const std::filesystem::path& path);
/// For a file that another process has just checked.
Checkpoint read_checkpoint_unchecked(const std::filesystem::path& path);

}  // namespace stagecraft
