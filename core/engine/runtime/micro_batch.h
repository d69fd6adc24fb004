#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

#include "core/engine/engine.h"
#include "core/engine/probes/host_pass.h"

namespace stagecraft {

/// A part of a batch, on the host.
struct MicroBatch {
  int samples = 0;
  int rows = 0;                     ///< of the inputs: more than the samples where those were repeated
  std::vector<at::Tensor> inputs;   ///< as in Graph::inputs
  at::Tensor targets;               ///< of the samples alone
  std::vector<at::Tensor> factors;  ///< as in LossSpec::factors
};

/// The rows that a batch reads of an embedding with a norm limit.
struct LimitedRows {
  const Operation* embedding = nullptr;
  at::Tensor rows;
};

struct SplitBatch {
  std::vector<MicroBatch> parts;
  /// What the summed loss is divided by: the counted targets, or the samples under the model's own loss.
  double count = 0;
  std::optional<PixelScale> pixel_scale;  ///< if the one input is images as bytes
  std::vector<LimitedRows> limited;
};

/// Cuts batches into micro-batches, each with what its part of the loss must know of the whole.
class BatchSplitter {
 public:
  BatchSplitter(const Model& model, const Plan& plan);

  /// Into the plan's number of parts, of which the last may be empty. An evaluation may get a multiple of that number.
  /// The model's own loss is that of `whole`, if the batch is a part of that.
  SplitBatch split(Batch batch, Mode mode, const BatchTotals* whole = nullptr);
  void add_to(BatchTotals& totals, Batch batch);
  /// Whether it reads the inputs of all samples on the host.
  bool reads_inputs() const { return !model_.loss.factors.empty() || !limited_.empty(); }
  /// Of the parts. Any thread may call it.
  std::vector<int> sizes_for(int samples, Mode mode) const;

 private:
  SplitBatch cut(Batch batch, Mode mode) const;
  void add_to(BatchTotals& totals, const SplitBatch& batch, Mode mode);
  void find_limited_rows(SplitBatch& batch, Mode mode);

  const Model& model_;
  int batch_, micro_batches_;
  std::vector<const Operation*> limited_;  ///< embeddings with a norm limit
  HostPass counter_, row_finder_;
};

}  // namespace stagecraft
