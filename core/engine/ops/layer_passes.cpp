#include "core/engine/ops/layer_passes.h"

#include <ATen/autocast_mode.h>
#include <ATen/ops/empty_like.h>
#include "core/engine/runtime/layer_streams.h"
#include "core/engine/state/stage_state.h"
#include "core/engine/state/weight_queue.h"

namespace stagecraft {
namespace {

using Tasks = std::vector<LayerStreams::Task>;

std::vector<LayerTensors> parts_of(const LayerTensors& whole, const LayerStreams& streams) {
  // The two gradients of a branch's layer are work enough for a core that is idle, and need no sums of parts.
  const int most = whole.gradient.defined() && streams.is_on_one_core() ? 1 : streams.count();
  std::vector<LayerTensors> parts(std::clamp<std::int64_t>(whole.input.size(0), 1, most), whole);
  for (const auto samples : {&LayerTensors::input, &LayerTensors::gradient}) {
    if (parts.size() == 1 || !(whole.*samples).defined()) continue;
    const auto pieces = (whole.*samples).tensor_split(std::ssize(parts));
    for (std::size_t i = 0; i < parts.size(); ++i) parts[i].*samples = pieces[i];
  }
  return parts;
}

/// Adds tasks that compute the product into `result`, which may be undefined until they have run.
void add_products(const LayerKernel& kernel, const LayerTensors& whole, const std::vector<LayerTensors>& parts,
                  at::Tensor& result, Tasks& tasks) {
  if (parts.size() == 1) {
    tasks.emplace_back([&, kernel] { result = kernel.result(parts[0], result); });
    return;
  }
  if (!result.defined()) result = kernel.room_for(whole);
  const auto slices = result.tensor_split(std::ssize(parts));
  for (std::size_t i = 0; i < parts.size(); ++i)
    tasks.emplace_back([&, kernel, i, slice = slices[i]] { kernel.result(parts[i], slice); });
}

/// The weight gradient of one call. The first part adds to the flat buffer; the others are added after it, in order,
/// so that no two streams write to one slice and the sum is the same every time.
class WeightGradient {
 public:
  WeightGradient(const Layer& layer, TunedWeight& tuned, at::Tensor weight_sum, at::Tensor bias_sum)
      : kernel_{&layer, kernels::Product::weight_gradient},
        tuned_(&tuned),
        sums_{{std::move(weight_sum), std::move(bias_sum)}} {}

  void add_tasks(const std::vector<LayerTensors>& parts, Tasks& tasks) {
    if (sums_[0][0].defined()) kernel_ = tuned_->kernel(*kernel_.layer, kernel_.product, parts[0]);
    if (kernel_.packed.defined()) sums_[0][0] = kernel_.packed;
    while (sums_.size() < parts.size()) sums_.push_back({room_like(sums_[0][0]), room_like(sums_[0][1])});
    for (std::size_t i = 0; i < parts.size(); ++i) {
      tasks.emplace_back([&, i] {
        for (const at::Tensor& sum : sums_[i]) {
          if (i > 0 && sum.defined()) sum.zero_();
        }
        kernel_.add_weight_gradient(parts[i], sums_[i][0], sums_[i][1]);
      });
    }
  }

  void finish() {
    for (std::size_t i = 1; i < sums_.size(); ++i) {
      for (const int which : {0, 1}) {
        if (sums_[0][which].defined()) sums_[0][which].add_(sums_[i][which]);
      }
    }
  }

 private:
  static at::Tensor room_like(const at::Tensor& sum) { return sum.defined() ? at::empty_like(sum) : sum; }

  LayerKernel kernel_;
  TunedWeight* tuned_ = nullptr;
  std::vector<std::array<at::Tensor, 2>> sums_;  ///< per part: weight, bias
};

}  // namespace

bool has_own_passes(const Layer& layer, const StageState& state) {
  return state.is_stable_float32(layer.weight) && (layer.bias == kNoValue || state.is_stable_float32(layer.bias));
}

at::Tensor layer_input(const Layer& layer, const StageState& state, const Frame& frame) {
  const c10::DeviceType device = state.device().type();
  at::Tensor input = frame[layer.input].toTensor().to(
      at::autocast::is_autocast_enabled(device) ? at::autocast::get_autocast_dtype(device) : at::kFloat);
  if (layer.kind != Layer::Kind::convolution) return input.is_cpu() ? input.contiguous() : input;
  return state.uses_channels_last(layer.weight) ? input.contiguous(at::MemoryFormat::ChannelsLast) : input;
}

bool LayerPasses::trains() const {
  return state_->bucket_of(layer_->weight) >= 0 || state_->bucket_of(layer_->bias) >= 0;
}

at::Tensor LayerPasses::forward(const at::Tensor& input, const at::Tensor& output) const {
  const c10::impl::ExcludeDispatchKeyGuard no_autocast(c10::autocast_dispatch_keyset);
  const LayerTensors whole{
      .input = input,
      .weight = state_->kept(layer_->weight, kValueSlot).detach(),
      .bias = layer_->bias != kNoValue ? state_->cast(layer_->bias, input.scalar_type()) : at::Tensor()};
  const auto parts = parts_of(whole, *streams_);
  Tasks tasks;
  at::Tensor result = output;
  add_products(state_->tuned(layer_->weight).kernel(*layer_, kernels::Product::forward, parts[0]), whole, parts, result,
               tasks);
  streams_->run(tasks);
  return result;
}

at::Tensor LayerPasses::backward(const at::Tensor& input, const at::Tensor& gradient, bool to_input,
                                 bool may_defer) const {
  const bool keeps_layout = layer_->kind != Layer::Kind::convolution && !input.is_cpu();
  const auto format =
      layer_->kind == Layer::Kind::convolution ? input.suggest_memory_format() : at::MemoryFormat::Contiguous;
  const LayerTensors whole{input, keeps_layout ? gradient : gradient.contiguous(format),
                           state_->kept(layer_->weight, kValueSlot).detach()};
  const auto parts = parts_of(whole, *streams_);
  TunedWeight& tuned = state_->tuned(layer_->weight);
  WeightGradient sum(*layer_, tuned, state_->gradient(layer_->weight), state_->gradient(layer_->bias));
  const bool defers = may_defer && queue_->deferring;
  Tasks tasks;
  at::Tensor result;
  if (to_input)
    add_products(tuned.kernel(*layer_, kernels::Product::input_gradient, parts[0]), whole, parts, result, tasks);
  if (trains() && defers) {
    queue_->push({layer_->weight, layer_->bias, [sum, whole, &streams = *streams_]() mutable {
                    // A branch may have made these on another stream.
                    this_stream().adopt(whole.gradient);
                    this_stream().adopt(whole.input);
                    const auto later_parts = parts_of(whole, streams);
                    Tasks later;
                    sum.add_tasks(later_parts, later);
                    streams.run(later);
                    sum.finish();
                  }});
  } else if (trains()) {
    sum.add_tasks(parts, tasks);
  }
  streams_->run(tasks);
  sum.finish();
  // Even a single part may have run on a layer stream, beside the weight gradient.
  return result.defined() ? this_stream().adopt(result) : result;
}

}  // namespace stagecraft
