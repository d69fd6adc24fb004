#include "core/engine/ops/head_call.h"

#include <ATen/core/Reduction.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/zeros.h>
#include "core/engine/ops/calls.h"
#include "core/engine/ops/layer_passes.h"
#include "core/engine/ops/own_backward.h"
#include "core/engine/runtime/layer_streams.h"
#include "core/engine/state/stage_state.h"
#include "core/model/fusion/matcher.h"

namespace stagecraft {
namespace {

class ChunkedHead {
 public:
  ChunkedHead(LayerPasses passes, std::int64_t classes, const HeadLoss& loss, bool on_gpu)
      : passes_(std::move(passes)),
        chunk_(rows_at_a_time(classes, on_gpu)),
        ignored_(loss.ignored),
        smoothing_(static_cast<float>(loss.label_smoothing)) {}

  /// Returns the sum of the losses, and leaves the last logits in `logits`.
  at::Tensor forward(const at::Tensor& rows, const at::Tensor& targets, at::Tensor& logits) const {
    const std::int64_t count = rows.size(0);
    const at::TensorOptions floats = rows.options().dtype(at::kFloat);
    const at::Tensor losses = at::empty({count}, floats), log_sums = at::zeros({count, 2}, floats);
    for (std::int64_t end = (count - 1) % chunk_ + 1; end <= count; end += chunk_) {
      const std::int64_t first = std::max<std::int64_t>(end - chunk_, 0);
      logits.reset();
      logits = passes_.forward(rows.detach().slice(0, first, end));
      kernels::CrossEntropyRows pass = pass_over(logits, targets, log_sums, first);
      pass.losses = floats_in(losses) + first;
      this_stream().run(pass);
    }
    at::Tensor sum = losses.sum();
    set_backward(
        {rows}, {sum}, {rows, targets, log_sums, logits},
        [head = *this, to_input = rows.requires_grad()](const Tensors& saved, const Tensors& gradients) {
          return Tensors{head.backward(saved, gradients[0].to(at::kFloat), to_input)};
        },
        passes_.trains());
    return sum;
  }

 private:
  kernels::CrossEntropyRows pass_over(const at::Tensor& logits, const at::Tensor& targets, const at::Tensor& log_sums,
                                      std::int64_t first) const {
    return {.rows = logits.size(0),
            .classes = static_cast<int>(logits.size(1)),
            .logits = elements_of(logits),
            .targets = targets.const_data_ptr<std::int64_t>() + first,
            .ignored = ignored_,
            .smoothing = smoothing_,
            .log_sums = floats_in(log_sums) + 2 * first};
  }

  at::Tensor backward(const Tensors& saved, const at::Tensor& gradient, bool to_input) const {
    const std::int64_t count = saved[0].size(0);
    // The kept logits are a whole chunk, so they have room for any other.
    const at::Tensor& room = saved[3];
    Tensors results;
    for (std::int64_t end = count; end > 0; end -= chunk_) {
      const std::int64_t first = std::max<std::int64_t>(end - chunk_, 0);
      const at::Tensor rows = saved[0].slice(0, first, end), logits = room.narrow(0, 0, end - first);
      if (end < count) passes_.forward(rows, logits);
      kernels::CrossEntropyRows pass = pass_over(logits, saved[1], saved[2], first);
      pass.gradient = floats_in(gradient);
      this_stream().run(pass);
      results.insert(results.begin(), passes_.backward(rows, logits, to_input, /*may_defer=*/first == 0));
    }
    return to_input && results.size() > 1 ? at::cat(results) : results.front();
  }

  LayerPasses passes_;
  std::int64_t chunk_, ignored_;
  float smoothing_;
};

/// The library names a target that is out of range. A GPU cannot tell without waiting, and gives a loss of NaN.
bool are_classes(const at::Tensor& targets, std::int64_t classes, std::int64_t ignored) {
  return !targets.is_cpu() ||
         targets.ge(0).logical_and(targets.lt(classes)).logical_or(targets.eq(ignored)).all().item<bool>();
}

/// Sets the loss's sum and returns the last logits; or returns an undefined tensor.
at::Tensor run_head(const Layer& layer, StageState& state, const Frame& frame, const PassContext& pass,
                    HeadLoss& loss) {
  const at::Tensor input = layer_input(layer, state, frame);
  const std::int64_t rows = input.numel() / input.size(-1);
  const std::int64_t classes = frame[layer.weight].toTensor().size(layer.kind == Layer::Kind::addmm ? 1 : 0);
  const at::Tensor targets = loss.targets.defined() ? loss.targets.flatten().contiguous()
                                                    : at::zeros({rows}, input.options().dtype(at::kLong));
  if (!suits_kernels(input) || targets.numel() != rows || !are_classes(targets, classes, loss.ignored)) return {};
  at::Tensor logits;
  loss.sum = ChunkedHead(LayerPasses(layer, state, pass), classes, loss, !input.is_cpu())
                 .forward(input.flatten(0, -2), targets, logits);
  return logits;
}

}  // namespace

FusedKernel make_head_call(const HeadFusion& fusion, const Operation& last, StageState& state) {
  if (!has_own_passes(fusion.layer, state)) return {};
  if (fusion.loss == nullptr) {
    return [layer = fusion.layer, &state](Frame& frame, const PassContext& pass) {
      return pass.loss != nullptr ? run_head(layer, state, frame, pass, *pass.loss) : at::Tensor();
    };
  }
  std::vector<Call> corrections;
  for (std::size_t i = 1; &last != fusion.loss && i < last.blocks[0].operations.size(); ++i)
    corrections.push_back(make_call(last.blocks[0].operations[i], state));
  return [fusion, corrections, &last, &state](Frame& frame, const PassContext& pass) -> at::Tensor {
    const Operation& operation = *fusion.loss;
    HeadLoss loss{frame[operation.value_of("target")].toTensor(),
                  static_cast<std::int64_t>(*number_in(operation, "ignore_index", kIgnoredTarget)),
                  *number_in(operation, "label_smoothing", 0)};
    at::Tensor logits = pass.mode != Mode::evaluate ? run_head(fusion.layer, state, frame, pass, loss) : at::Tensor();
    if (!logits.defined()) return {};
    const bool is_mean = number_in(operation, "reduction", at::Reduction::Mean) == at::Reduction::Mean;
    frame[operation.results[0]] = is_mean ? loss.sum.div(loss.targets.ne(loss.ignored).sum()) : loss.sum;
    for (const Call& call : corrections) call(frame, pass);
    if (&last != &operation) frame[last.results[0]] = frame[last.blocks[0].results[0]];
    return logits;
  };
}

ValueId logits_for_head(const Model& model) {
  const Nodes& nodes = model.nodes;
  const Criterion& criterion = model.loss.criterion;
  const auto tensor = std::ranges::find(nodes.tensor_values, nodes.output) - nodes.tensor_values.begin();
  const bool is_last_axis =
      criterion.class_axis + 1 == std::ssize(model.graph.values[nodes.output].type.shape) || criterion.class_axis == -1;
  const bool suits = criterion.loss == Loss::cross_entropy && !criterion.probabilities && is_last_axis &&
                     nodes.dag.tensors[tensor].readers.empty();
  return suits ? nodes.output : kNoValue;
}

}  // namespace stagecraft
