#include "core/engine/runtime/micro_batch.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/full.h>
#include <ATen/ops/tensor.h>

#include <cmath>

#include <ATen/ops/cat.h>
#include <ATen/ops/zeros.h>
#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/engine/ops/loss.h"
#include "core/engine/ops/tensors.h"

namespace stagecraft {
namespace {

std::vector<ValueId> counted_values(const LossSpec& spec) {
  std::vector<ValueId> values;
  for (const BatchFactor& factor : spec.factors) {
    if (const auto& sum = factor.correction.sum) values.insert(values.end(), {sum->value, sum->weight});
  }
  std::erase(values, kNoValue);
  return values;
}

std::vector<const Operation*> limited_embeddings(const Graph& graph) {
  std::vector<const Operation*> embeddings;
  for (const Operation& it : graph.operations) {
    if (it.norm_limit) embeddings.push_back(&it);
  }
  return embeddings;
}

std::vector<ValueId> indices_of(const std::vector<const Operation*>& embeddings) {
  std::vector<ValueId> indices;
  for (const Operation* it : embeddings) indices.push_back(it->value_of("indices"));
  return indices;
}

/// `size` samples from `first` on, without the padding that they all have.
at::Tensor rows_of(const at::Tensor& whole, const std::vector<int>& lengths, int first, int size) {
  at::Tensor rows = whole.narrow(0, first, size);
  if (lengths.empty() || size == 0) return rows;
  // An export's open sizes hold from 2 on.
  return rows.narrow(1, 0, std::max(2, std::ranges::max(std::span(lengths).subspan(first, size)))).contiguous();
}

/// What one micro-batch adds to the sum, in float64. A mean is added once for each sample.
at::Tensor part_of(const BatchSum& sum, const Frame& frame, const MicroBatch& part) {
  at::Tensor value = frame[sum.value].toTensor();
  if (sum.kind == BatchSum::Kind::mean) return value.to(at::kDouble).mul(part.samples);
  if (sum.kind == BatchSum::Kind::targets && sum.weight != kNoValue) {
    const at::Tensor &weights = frame[sum.weight].toTensor(), classes = value.masked_select(value.ne(sum.ignored));
    if (classes.lt(0).logical_or(classes.ge(weights.numel())).any().item<bool>())
      refuse("label-out-of-range", "@data: has a label outside the model's {} classes. Check that they count from 0.",
             weights.numel());
    value = weights.index_select(0, classes.to(at::kLong));
  } else if (sum.kind == BatchSum::Kind::targets) {
    value = value.ne(sum.ignored);
  }
  value = value.to(at::kDouble).mul(static_cast<double>(part.samples) / part.rows);
  return sum.kind == BatchSum::Kind::sum ? value : value.sum();
}

at::Tensor factor_for(const Correction& correction, const TensorType& type, const std::vector<double>& total,
                      double samples, int rows) {
  const at::ScalarType scalar_type = scalar_type_of(type.dtype);
  if (correction.sum && total.empty()) return at::zeros(type.shape, scalar_type);  // it is for the other mode
  if (correction.replaces) {
    const at::Tensor sums = at::tensor(total, at::kDouble).reshape(type.shape);
    if (correction.sum->kind == BatchSum::Kind::mean) return sums.div(samples).to(scalar_type);
    return (is_differentiable(type.dtype) ? sums : sums.round()).to(scalar_type);
  }
  // A batch in which nothing counts has no loss and no gradient.
  const double divisor = correction.sum ? total.front() * correction.divisor : 1;
  return at::full({}, divisor != 0 ? std::pow(samples / rows, correction.power) / divisor : 0, scalar_type);
}

}  // namespace

BatchSplitter::BatchSplitter(const Model& model, const Plan& plan)
    : model_(model),
      batch_(plan.batch),
      micro_batches_(plan.micro_batches),
      limited_(limited_embeddings(model.graph)),
      counter_(model, counted_values(model.loss)),
      row_finder_(model, indices_of(limited_)) {}

std::vector<int> BatchSplitter::sizes_for(int samples, Mode mode) const {
  const Dag& dag = model_.nodes.dag;
  std::vector<int> sizes;
  if (const int fixed = model_.fixed_samples; fixed > 0) {
    // A model's own loss counts the repeats that fill a part, so each sample must be there equally often.
    const bool evenly = mode == Mode::evaluate && model_.loss.criterion.loss == Loss::model && dag.coupling.empty();
    for (int left = samples; left > 0; left -= sizes.back()) {
      sizes.push_back(std::min(fixed, left));
      while (evenly && fixed % sizes.back() != 0) --sizes.back();
    }
  } else if ((dag.batch_norm || !dag.coupling.empty()) && samples < batch_ && micro_batches_ < batch_) {
    // Where samples meet, a short batch keeps its parts as large as a whole batch has them.
    const int parts = divide_up(samples, divide_up(batch_, micro_batches_));
    sizes = split_batch(samples, std::max(1, std::min(parts, samples / 2)));
  } else {
    sizes = split_batch(samples, micro_batches_);
  }
  sizes.resize(static_cast<std::size_t>(std::max(1, divide_up(count_of(sizes), micro_batches_))) * micro_batches_);
  return sizes;
}

SplitBatch BatchSplitter::cut(Batch batch, Mode mode) const {
  std::vector<at::Tensor> inputs;
  std::vector<std::vector<int>> lengths;
  const std::vector<int> target_lengths = batch.targets ? batch.targets->lengths : std::vector<int>();
  for (HostTensor& input : batch.inputs) {
    lengths.push_back(input.lengths);
    inputs.push_back(to_tensor(std::move(input)));
    if (!model_.channels_last) inputs.back() = inputs.back().contiguous();
  }
  const LossSpec& spec = model_.loss;
  SplitBatch result{.count = static_cast<double>(batch.samples), .pixel_scale = batch.pixel_scale};
  at::Tensor targets;
  if (spec.criterion.loss != Loss::model && batch.targets) {
    targets = prepare_targets(to_tensor(std::move(*batch.targets)), spec);
    result.count = make_loss(spec.criterion)->count(targets);
  } else if (spec.next_token_input >= 0) {
    inputs[spec.next_token_input] = to_tensor(std::move(*batch.targets));
  }

  int first = 0;
  for (const int size : sizes_for(batch.samples, mode)) {
    MicroBatch& part = result.parts.emplace_back(MicroBatch{size, size > 0 ? std::max(size, model_.fixed_samples) : 0});
    for (std::size_t i = 0; i < inputs.size() && size > 0; ++i) {
      at::Tensor input = model_.graph.inputs[i].batched ? rows_of(inputs[i], lengths[i], first, size) : inputs[i];
      if (model_.graph.inputs[i].batched && size < part.rows)
        input = input.index_select(0, at::arange(part.rows, at::kLong).remainder(size));
      part.inputs.push_back(input.variable_data());
    }
    if (targets.defined()) part.targets = rows_of(targets, target_lengths, first, size);
    first += size;
  }
  return result;
}

void BatchSplitter::add_to(BatchTotals& totals, const SplitBatch& batch, Mode mode) {
  const std::vector<BatchFactor>& factors = model_.loss.factors;
  totals.samples += batch.count;
  totals.sums.resize(factors.size());
  for (const MicroBatch& part : batch.parts) {
    if (part.samples == 0) continue;
    const Frame frame = std::move(counter_.run({part.inputs}, mode).front());
    for (std::size_t i = 0; i < factors.size(); ++i) {
      if (!factors[i].correction.sum || frame[factors[i].correction.sum->value].isNone()) continue;
      const at::Tensor numbers = part_of(*factors[i].correction.sum, frame, part).contiguous();
      std::vector<double>& sums = totals.sums[i];
      sums.resize(numbers.numel());
      std::transform(sums.begin(), sums.end(), numbers.data_ptr<double>(), sums.begin(), std::plus<>());
    }
  }
}

void BatchSplitter::add_to(BatchTotals& totals, Batch batch) {
  add_to(totals, cut(std::move(batch), Mode::evaluate), Mode::evaluate);
}

void BatchSplitter::find_limited_rows(SplitBatch& batch, Mode mode) {
  std::vector<std::vector<at::Tensor>> inputs;
  for (const MicroBatch& part : batch.parts) {
    if (part.samples > 0 && !limited_.empty()) inputs.push_back(part.inputs);
  }
  if (inputs.empty()) return;
  const std::vector<Frame> frames = row_finder_.run(inputs, mode);
  for (const Operation* embedding : limited_) {
    if (!embedding->runs_in(mode != Mode::evaluate)) continue;
    std::vector<at::Tensor> rows;
    for (const Frame& frame : frames) rows.push_back(frame[embedding->value_of("indices")].toTensor().flatten());
    // The embedding itself says what is wrong with any others.
    batch.limited.push_back(
        {embedding, at::cat(rows).clamp(0, model_.graph.values[embedding->value_of("weight")].type.shape[0] - 1)});
  }
}

SplitBatch BatchSplitter::split(Batch batch, Mode mode, const BatchTotals* whole) {
  SplitBatch result = cut(std::move(batch), mode);
  find_limited_rows(result, mode);
  const std::vector<BatchFactor>& factors = model_.loss.factors;
  if (factors.empty()) return result;
  BatchTotals own;
  if (whole == nullptr) add_to(own, result, mode);
  const BatchTotals& totals = whole != nullptr ? *whole : own;
  for (MicroBatch& part : result.parts) {
    for (std::size_t i = 0; i < factors.size() && part.samples > 0; ++i) {
      part.factors.push_back(factor_for(factors[i].correction, model_.graph.values[factors[i].state].type,
                                        totals.sums[i], totals.samples, part.rows));
    }
  }
  return result;
}

}  // namespace stagecraft
