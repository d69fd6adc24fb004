#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include <functional>
#include "core/data/dataset.h"

namespace stagecraft {

struct LoaderOptions {
  Split split = Split::train;
  int batch = 1;
  bool shuffle = false;
  bool augment = false;
  bool drop_last = false;  ///< leave out a short last batch
  std::uint64_t seed = 0;
  std::int64_t first_step = 0;
  std::optional<int> threads;  ///< half the cores, up to 16, unless given
  SampleForm form = SampleForm::plain;
  /// For each of a batch's samples, whether its inputs are read; all are without it. The others' may be left 0. Called
  /// on the loader's threads.
  std::function<std::vector<bool>(int samples)> inputs_read;
  bool borrows = true;  ///< a training batch of which no sample can be read takes those of the next
};

/// What the lanes leave of this process's share of the cores.
int threads_beside_gpus(int processes_on_host, int lanes);

/// Throws InputError if a batch would be over the limit.
void check_batch_bytes(const DataSpec& spec, const LoaderOptions& options);

/// Loads batches ahead on threads of its own, epoch after epoch. A batch depends only on the options and its step, so
/// every process of a run sees the same samples.
class Loader {
 public:
  Loader(std::shared_ptr<const Dataset> dataset, const LoaderOptions& options);
  ~Loader();

  std::int64_t steps_per_epoch() const;
  /// Rethrows what loading this batch threw. Only a test batch can be empty, if all its samples were skipped.
  Batch next();
  /// What `next` gave last, with the inputs of every sample. Only that shows all the samples that cannot be read.
  Batch last_again_whole() const;

 private:
  class Pool;
  std::unique_ptr<Pool> pool_;
};

}  // namespace stagecraft
