#pragma once

#include <ATen/core/Tensor.h>

#include <map>
#include <optional>

#include "core/engine/model.h"

namespace stagecraft {

/// The running statistics in one bucket.
///
/// A forward pass does not change them. Each call writes what it saw into a row of its own in a log, which is summed
/// over the replicas along with the gradients and then applied in micro-batch order. So the result is that of one
/// device, whatever ran where and when.
///
///     row:  [ means and variances | their momenta, 0 where no call wrote | counts ]
class Statistics {
 public:
  /// Where one call writes.
  struct Entry {
    at::Tensor mean, variance, mean_momentum, variance_momentum;
    at::Tensor count;  ///< undefined if it has no counter
  };

  /// `state` lists the bucket's means, variances and counters.
  Statistics(const Model& model, const std::vector<int>& state, int micro_batches, c10::Device device);

  /// The floats that the log needs, zeroed.
  std::int64_t log_size() const { return rows_ * row_floats_; }
  void use_log(const at::Tensor& memory);

  /// Where one of its tensors lives.
  at::Tensor tensor(ValueId id) const;
  std::optional<Entry> entry(const Operation& call, int micro_batch) const;
  /// Also clears the log.
  void apply();

 private:
  struct Place {
    bool counter;
    std::int64_t offset, size;
  };

  const Graph& graph_;
  std::map<ValueId, Place> places_;
  std::map<const Operation*, int> repeats_;  ///< how often the pass has called the same module before
  std::int64_t rows_per_pass_ = 0;
  std::int64_t rows_ = 0;
  std::int64_t row_floats_ = 0;
  at::Tensor moments_, counters_, log_;
};

}  // namespace stagecraft
