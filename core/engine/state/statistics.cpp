#include "core/engine/state/statistics.h"

#include <ATen/ops/zeros.h>

#include "core/engine/ops/tensors.h"

namespace stagecraft {

Statistics::Statistics(const Model& model, const std::vector<int>& state, int micro_batches, c10::Device device)
    : graph_(model.graph) {
  std::int64_t moments = 0, counters = 0;
  for (const int index : state) {
    const ValueId id = graph_.state[index].value;
    const TensorType& type = graph_.values[id].type;
    const bool counter = !is_differentiable(type.dtype);
    std::int64_t& used = counter ? counters : moments;
    places_[id] = {counter, used, type.elements()};
    used += counter ? type.elements() : padded(type.elements());
  }
  std::map<ValueId, int> calls;
  for (const Operation& operation : graph_.operations) {
    if (!tracks_statistics(operation)) continue;
    const ValueId mean = operation.value_of("running_mean");
    if (!places_.contains(mean) || !places_.contains(operation.value_of("running_var"))) continue;
    repeats_[&operation] = calls[mean]++;
    rows_per_pass_ = std::max<std::int64_t>(rows_per_pass_, calls[mean]);
  }
  rows_ = rows_per_pass_ * micro_batches;
  row_floats_ = padded(2 * moments + counters);
  moments_ = at::zeros({moments}, at::TensorOptions(device).dtype(at::kFloat));
  counters_ = at::zeros({counters}, at::TensorOptions(device).dtype(at::kLong));
}

void Statistics::use_log(const at::Tensor& memory) { log_ = memory.view({rows_, row_floats_}); }

// Slices get version counters of their own: autograd saves some of them, and others are written meanwhile.
at::Tensor Statistics::tensor(ValueId id) const {
  const Place& place = places_.at(id);
  return (place.counter ? counters_ : moments_)
      .narrow(0, place.offset, place.size)
      .view(graph_.values[id].type.shape)
      .variable_data();
}

std::optional<Statistics::Entry> Statistics::entry(const Operation& call, int micro_batch) const {
  const auto repeat = repeats_.find(&call);
  if (repeat == repeats_.end()) return std::nullopt;
  const at::Tensor row = log_[micro_batch * rows_per_pass_ + repeat->second];
  const auto slice = [&](ValueId id, std::int64_t section) {
    const auto place = places_.find(id);
    if (place == places_.end()) return at::Tensor();
    return row.narrow(0, section * moments_.numel() + place->second.offset, place->second.size).variable_data();
  };
  const ValueId mean = call.value_of("running_mean"), variance = call.value_of("running_var");
  return Entry{slice(mean, 0), slice(variance, 0), slice(mean, 1), slice(variance, 1), slice(call.counter, 2)};
}

void Statistics::apply() {
  const std::int64_t width = moments_.numel();
  for (std::int64_t row = 0; row < rows_; ++row)
    moments_.lerp_(log_[row].narrow(0, 0, width), log_[row].narrow(0, width, width));
  counters_.add_(log_.narrow(1, 2 * width, counters_.numel()).sum(0).to(at::kLong));
  log_.zero_();
}

}  // namespace stagecraft
