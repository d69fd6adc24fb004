#include "core/engine/ops/layer_call.h"

#include <ATen/autocast_mode.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/zeros_like.h>
#include <torch/csrc/autograd/function.h>
#include <torch/csrc/autograd/functions/utils.h>
#include <torch/csrc/autograd/saved_variable.h>

#include "core/engine/ops/autograd_node.h"
#include "core/engine/runtime/layer_streams.h"
#include "core/engine/state/stage_state.h"
#include "core/engine/state/weight_queue.h"

namespace stagecraft {
namespace {

using Tasks = std::vector<LayerStreams::Task>;

std::vector<LayerTensors> parts_of(const LayerTensors& whole, const LayerStreams& streams) {
  std::vector<LayerTensors> parts(std::clamp<std::int64_t>(whole.input.size(0), 1, streams.count()), whole);
  for (const auto samples : {&LayerTensors::input, &LayerTensors::gradient}) {
    if (parts.size() == 1 || !(whole.*samples).defined()) continue;
    const auto pieces = (whole.*samples).tensor_split(std::ssize(parts));
    for (std::size_t i = 0; i < parts.size(); ++i) parts[i].*samples = pieces[i];
  }
  return parts;
}

/// Adds tasks that put the product of each part into `results`.
void add_products(const LayerKernel& kernel, const std::vector<LayerTensors>& parts, std::vector<at::Tensor>& results,
                  Tasks& tasks) {
  results.resize(parts.size());
  for (std::size_t i = 0; i < parts.size(); ++i)
    tasks.emplace_back([&, kernel, i] { results[i] = kernel.result(parts[i]); });
}

at::Tensor joined(const std::vector<at::Tensor>& parts) {
  // Even a single part may have run on a layer stream, beside the weight gradient.
  for (const at::Tensor& part : parts) this_stream().adopt(part);
  return parts.size() == 1 ? parts[0] : at::cat(parts);
}

/// The weight gradient of one call. The first part adds to the flat buffer; the others are added after it, in order,
/// so that no two streams write to one slice and the sum is the same every time.
class WeightGradient {
 public:
  WeightGradient() = default;
  WeightGradient(const Layer& layer, TunedWeight& tuned, at::Tensor weight_sum, at::Tensor bias_sum)
      : kernel_{&layer, kernels::Product::weight_gradient},
        tuned_(&tuned),
        sums_{{std::move(weight_sum), std::move(bias_sum)}} {}

  bool wanted() const { return sums_[0][0].defined() || sums_[0][1].defined(); }

  void add_tasks(const std::vector<LayerTensors>& parts, Tasks& tasks) {
    if (sums_[0][0].defined()) kernel_ = tuned_->kernel(*kernel_.layer, kernel_.product, parts[0]);
    if (kernel_.packed.defined()) sums_[0][0] = kernel_.packed;
    while (sums_.size() < parts.size()) sums_.push_back({zeros_for(sums_[0][0]), zeros_for(sums_[0][1])});
    for (std::size_t i = 0; i < parts.size(); ++i)
      tasks.emplace_back([&, i] { kernel_.add_weight_gradient(parts[i], sums_[i][0], sums_[i][1]); });
  }

  void finish() {
    for (std::size_t i = 1; i < sums_.size(); ++i) {
      for (const int which : {0, 1}) {
        if (sums_[0][which].defined()) sums_[0][which].add_(sums_[i][which]);
      }
    }
  }

 private:
  static at::Tensor zeros_for(const at::Tensor& sum) { return sum.defined() ? at::zeros_like(sum) : sum; }

  LayerKernel kernel_;
  TunedWeight* tuned_ = nullptr;
  std::vector<std::array<at::Tensor, 2>> sums_;  ///< per part: weight, bias
};

struct LayerBackward : torch::autograd::Node {
  LayerBackward(const Layer& layer, const at::Tensor& input, at::Tensor weight, TunedWeight& tuned,
                WeightGradient weight_gradient, const PassContext& pass)
      // Autograd makes its caller wait for the stream of a node only if that has no edges.
      : Node(input.requires_grad() ? torch::autograd::collect_next_edges(input) : torch::autograd::edge_list()),
        layer(layer),
        input(input.detach(), false),
        weight(std::move(weight)),
        tuned(tuned),
        weight_gradient(std::move(weight_gradient)),
        queue(pass.weight_queue),
        streams(*pass.streams) {}

  torch::autograd::variable_list apply(torch::autograd::variable_list&& gradients) override {
    if (!gradients[0].defined()) return torch::autograd::variable_list(num_outputs());
    const at::Tensor samples = input.unpack();
    const bool is_image = layer.kind == Layer::Kind::convolution;
    const at::Tensor gradient = is_image ? gradients[0].contiguous(samples.suggest_memory_format()) : gradients[0];
    const auto parts = parts_of({samples, gradient, weight}, streams);

    Tasks tasks;
    std::vector<at::Tensor> results;
    if (num_outputs() > 0)
      add_products(tuned.kernel(layer, kernels::Product::input_gradient, parts[0]), parts, results, tasks);
    if (weight_gradient.wanted() && queue->deferring) {
      queue->push({layer.weight, layer.bias, [sum = weight_gradient, parts, &streams = streams]() mutable {
                     // A branch may have made these on another stream.
                     this_stream().adopt(parts[0].gradient);
                     this_stream().adopt(parts[0].input);
                     Tasks later;
                     sum.add_tasks(parts, later);
                     streams.run(later);
                     sum.finish();
                   }});
    } else if (weight_gradient.wanted()) {
      weight_gradient.add_tasks(parts, tasks);
    }
    streams.run(tasks);
    std::exchange(weight_gradient, {}).finish();
    if (results.empty()) return {};
    return {joined(results)};
  }

  void release_variables() override { input.reset_data(); }

  const Layer& layer;
  torch::autograd::SavedVariable input;
  at::Tensor weight;
  TunedWeight& tuned;
  WeightGradient weight_gradient;
  std::shared_ptr<WeightQueue> queue;
  LayerStreams& streams;
};

}  // namespace

Call make_layer_call(const Layer& layer, ValueId result, StageState& state) {
  if (!state.is_stable_float32(layer.weight) || (layer.bias != kNoValue && !state.is_stable_float32(layer.bias)))
    return {};
  const bool channels_last = state.uses_channels_last(layer.weight) && layer.kind == Layer::Kind::convolution;
  return [layer, result, &state, &tuned = state.tuned(layer.weight), channels_last](Frame& frame,
                                                                                    const PassContext& pass) {
    const c10::DeviceType device = state.device().type();
    const at::ScalarType type =
        at::autocast::is_autocast_enabled(device) ? at::autocast::get_autocast_dtype(device) : at::kFloat;
    const c10::impl::ExcludeDispatchKeyGuard no_autocast(c10::autocast_dispatch_keyset);
    at::Tensor input = frame[layer.input].toTensor().to(type);
    if (channels_last) input = input.contiguous(at::MemoryFormat::ChannelsLast);
    const at::Tensor weight = state.cast(layer.weight, type);
    const at::Tensor bias = layer.bias != kNoValue ? state.cast(layer.bias, type) : at::Tensor();

    const auto parts = parts_of({.input = input.detach(), .weight = weight, .bias = bias}, *pass.streams);
    Tasks tasks;
    std::vector<at::Tensor> results;
    add_products(tuned.kernel(layer, kernels::Product::forward, parts[0]), parts, results, tasks);
    pass.streams->run(tasks);
    // Autograd would rebuild the history of a view from its base, and lose ours.
    const at::Tensor output = joined(results).variable_data();

    WeightGradient weight_gradient(layer, tuned, state.gradient(layer.weight), state.gradient(layer.bias));
    if (c10::GradMode::is_enabled() && (input.requires_grad() || weight_gradient.wanted())) {
      torch::autograd::set_history(
          output, make_autograd_node<LayerBackward>(layer, input, weight, tuned, std::move(weight_gradient), pass));
    }
    frame[result] = output;
  };
}

}  // namespace stagecraft
