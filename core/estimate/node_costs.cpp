#include "core/estimate/node_costs.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>
#include "core/base/indices.h"
#include "core/model/fusion/fusion.h"
#include "core/plan/framework.h"

namespace stagecraft {
namespace {

/// The host's seconds for one of PyTorch's plain operators. Published timings of single calls give only a bound.
constexpr double kLaunchSeconds = 8e-6;
/// The tables have FlashAttention-3 on Hopper. PyTorch calls FlashAttention-2, which reaches this share of the peak
/// there (Shah et al., 2024).
constexpr double kOlderAttentionOnHopper = 0.35;
/// An RMSNorm that is written out in float32 operators, counted kernel by kernel, in passes over its narrow input and
/// result.
constexpr std::pair<double, double> kWrittenOutNorm{9, 25};
constexpr double kAttentionGradient = 2.5;  // five products against two

enum class KernelFamily {
  pointwise,
  sum,
  scaling,
  batch_norm,
  softmax,
  layer_norm,
  cross_entropy,
  pooling,
  copy,
  join,
  dropout,
  look_up
};

KernelFamily family_of(std::string_view op) {
  using enum KernelFamily;
  static const std::map<std::string_view, KernelFamily> kNames{
      {"add", sum},     {"sub", sum},       {"mul", scaling},          {"div", scaling},     {"addcmul", scaling},
      {"cat", join},    {"stack", join},    {"clone", copy},           {"contiguous", copy}, {"copy", copy},
      {"roll", copy},   {"reshape", copy},  {"flatten", copy},         {"to", copy},         {"mean", pooling},
      {"sum", pooling}, {"index", look_up}, {"index_select", look_up}, {"gather", look_up}};
  constexpr auto kParts = std::to_array<std::pair<std::string_view, KernelFamily>>({{"batch_norm", batch_norm},
                                                                                    {"norm", layer_norm},
                                                                                    {"softmax", softmax},
                                                                                    {"cross_entropy", cross_entropy},
                                                                                    {"pool", pooling},
                                                                                    {"upsample", pooling},
                                                                                    {"pad", copy},
                                                                                    {"dropout", dropout},
                                                                                    {"embedding", look_up}});
  while (op.ends_with('_')) op.remove_suffix(1);
  if (const auto found = kNames.find(op); found != kNames.end()) return found->second;
  const auto* found =
      std::ranges::find_if(kParts, [&](const auto& it) { return op.find(it.first) != std::string_view::npos; });
  return found != kParts.end() ? found->second : pointwise;
}

/// The bytes of an element in most of the model's parameters; 4 if the profile does not say.
std::int64_t usual_width(const Dag& dag) {
  std::map<std::int64_t, std::int64_t> elements;
  for (const DagState& state : dag.state) {
    if (state.parameter && state.elements > 0) elements[state.bytes / state.elements] += state.elements;
  }
  return elements.empty() ? 4 : std::ranges::max_element(elements, {}, [](const auto& it) { return it.second; })->first;
}

/// What a node's cost depends on besides the samples. Bytes of activations are for one sample.
struct NodeFacts {
  KernelFamily family = KernelFamily::pointwise;
  ProductShape product;
  double width = 1;                                      ///< of its results, as a share of the shapes' bytes
  double kept_width = 1;                                 ///< of what its readers keep of those
  double result_bytes = 0, smallest_input = kUnlimited;  ///< by the shapes
  double cast_bytes = 0;                                 ///< moved to convert its inputs
  double summed_bytes = 0;                               ///< moved to add up the gradients of its results
  double weight_bytes = 0, gradient_bytes = 0;           ///< that it reads, and of whole gradients that it makes
  int inputs = 0, trained = 0;
  bool passes_gradient = false, converted = false, fused = false, on_scores = false;
  bool is_fused_head = false;  ///< its kernel does the cross-entropy too
};

class NodePricer {
 public:
  NodePricer(const Dag& dag, const DataSheet& device, const Conditions& conditions, const Constants& constants)
      : dag_(dag),
        device_(device),
        conditions_(conditions),
        constants_(constants),
        times_(device, constants),
        arithmetic_(arithmetic_of(dag, conditions.precision)),
        narrow_(uses_autocast(conditions.precision) && usual_width(dag) == 4 ? 0.5 : 1),
        is_megatron_(conditions.framework == Framework::megatron),
        facts_(dag.nodes.size()) {
    for (int node = 0; node < count_of(facts_); ++node)
      facts_[node] = {family_of(dag.nodes[node].op), shape_of(dag.nodes[node])};
    note_state();
    note_tensors();
  }

  Costs at(int samples) const {
    Costs costs{.samples = samples};
    for (const DagTensor& tensor : dag_.tensors)
      costs.tensor_bytes.push_back(facts_[tensor.producer].width * tensor.bytes * samples);
    for (int node = 0; node < count_of(facts_); ++node)
      costs.nodes.push_back(cost_of(dag_.nodes[node], facts_[node], samples));
    return costs;
  }

 private:
  struct Passes {
    KernelTime forward, input_grad, weight_grad;
  };

  /// A profile from before products had shapes gets those of a usual layer.
  static ProductShape shape_of(const DagNode& node) {
    constexpr double kUsualSide = 512;
    if (node.product.kind != ProductShape::Kind::none || (!node.splittable && node.flops <= node.moved_bytes))
      return node.product;
    return {ProductShape::Kind::linear, 1, std::max(1.0, node.flops) / (2 * kUsualSide * kUsualSide), kUsualSide,
            kUsualSide};
  }

  void note_state() {
    for (const DagState& state : dag_.state) {
      const auto bytes = static_cast<double>(state.bytes), kept = static_cast<double>(kept_bytes(state));
      for (const int node : state.readers) {
        NodeFacts& it = facts_[node];
        if (it.family != KernelFamily::look_up) it.weight_bytes += bytes;
        if (!state.trained) continue;
        ++it.trained;
        it.converted |= kept != bytes;
        if (kept != bytes || !dag_.nodes[node].splittable) it.gradient_bytes += kept + (kept != bytes ? bytes : 0);
      }
    }
  }

  // Autocast narrows products, runs norms and softmax in float32, and leaves the rest the type of its widest input.
  void note_tensors() {
    std::vector<std::vector<const DagTensor*>> inputs(facts_.size());
    for (const DagTensor& tensor : dag_.tensors) {
      facts_[tensor.producer].result_bytes += tensor.bytes;
      for (const int reader : tensor.readers) inputs[reader].push_back(&tensor);
    }
    for (int node = 0; node < count_of(facts_); ++node) {
      NodeFacts& it = facts_[node];
      const bool is_product = it.product.kind != ProductShape::Kind::none;
      const bool widens = it.family == KernelFamily::layer_norm || it.family == KernelFamily::softmax ||
                          it.family == KernelFamily::cross_entropy ||
                          (it.weight_bytes + it.trained > 0 && it.family != KernelFamily::batch_norm) ||
                          inputs[node].empty();
      const auto is_wide = [&](const DagTensor* tensor) {
        return tensor->gradient && facts_[tensor->producer].width == 1;
      };
      const bool may_be_wide = !has_own_models(conditions_.framework) && !is_product;
      it.width = it.kept_width = may_be_wide && (widens || std::ranges::any_of(inputs[node], is_wide)) ? 1 : narrow_;
      if (it.family == KernelFamily::cross_entropy) it.width = 1;
      for (const DagTensor* tensor : inputs[node]) note_input(it, *tensor);
      if (is_megatron_) fuse(node, inputs[node]);
      if (conditions_.framework == Framework::stagecraft && dag_.nodes[node].fused) fuse_own(node, inputs);
    }
    for (const DagTensor& tensor : dag_.tensors) {
      NodeFacts& maker = facts_[tensor.producer];
      const auto is_narrow = [&](int reader) { return facts_[reader].width < 1; };
      if (maker.family != KernelFamily::softmax && std::ranges::all_of(tensor.readers, is_narrow))
        maker.kept_width = narrow_;
      if (tensor.gradient && !tensor.readers.empty())
        maker.summed_bytes += 3 * maker.width * tensor.bytes * (count_of(tensor.readers) - 1);
    }
  }

  void note_input(NodeFacts& it, const DagTensor& tensor) const {
    it.passes_gradient |= tensor.gradient;
    it.smallest_input = std::min(it.smallest_input, tensor.bytes);
    ++it.inputs;
    const bool promotes =
        it.family == KernelFamily::sum || it.family == KernelFamily::scaling || it.family == KernelFamily::join;
    if (tensor.gradient && facts_[tensor.producer].width != it.width && !promotes) it.cast_bytes += 1.5 * tensor.bytes;
  }

  void fuse_own(int node, const std::vector<std::vector<const DagTensor*>>& inputs) {
    NodeFacts& it = facts_[node];
    it.fused = true;
    it.cast_bytes = 0;
    if (it.family != KernelFamily::cross_entropy) return;
    while (dag_.nodes[node].fused) {
      const auto logits = std::ranges::find(inputs[node], true, &DagTensor::gradient);
      if (logits == inputs[node].end()) return;
      node = (*logits)->producer;
    }
    facts_[node].is_fused_head = true;
  }

  /// The share of its logits that a fused head keeps. It makes the rest again.
  static double kept_share(const NodeFacts& it, int samples) {
    const std::int64_t rows = rows_at_a_time(static_cast<std::int64_t>(it.product.columns), /*on_gpu=*/true);
    return it.is_fused_head ? std::min(1.0, static_cast<double>(rows) / (it.product.rows * samples)) : 1;
  }

  /// Megatron-LM scales and masks within the softmax, and adds to the residual stream within the dropout.
  void fuse(int node, const std::vector<const DagTensor*>& inputs) {
    NodeFacts& it = facts_[node];
    const auto is_dropout = [&](const DagTensor* tensor) {
      return facts_[tensor->producer].family == KernelFamily::dropout;
    };
    it.fused = dag_.nodes[node].op == "masked_fill" || (it.family == KernelFamily::scaling && it.inputs == 1) ||
               (it.family == KernelFamily::sum && std::ranges::any_of(inputs, is_dropout));
    const auto is_softmax = [&](const DagTensor* tensor) {
      return facts_[tensor->producer].family == KernelFamily::softmax;
    };
    it.on_scores = it.product.kind == ProductShape::Kind::batched || it.family == KernelFamily::softmax ||
                   std::ranges::any_of(inputs, is_softmax);
    // It pads the vocabulary.
    if (it.product.kind == ProductShape::Kind::linear) it.product.columns = 8 * std::ceil(it.product.columns / 8);
  }

  Passes product_passes(const DagNode& node, const NodeFacts& it, int samples) const {
    ProductShape shape = it.product;
    const bool is_layer = shape.kind == ProductShape::Kind::linear || shape.kind == ProductShape::Kind::convolution;
    (is_layer ? shape.rows : shape.batches) *= samples;
    const double moved = it.width * node.moved_bytes * samples, bytes = moved + it.width * it.weight_bytes;
    if (shape.kind == ProductShape::Kind::attention) {
      const bool is_older = device_.architecture == Architecture::hopper && !is_megatron_ && !device_.efficiency &&
                            arithmetic_ >= Arithmetic::fp16;
      const double slowdown = is_older ? constants_.peaks.at(static_cast<std::size_t>(Architecture::hopper)).attention /
                                             kOlderAttentionOnHopper
                                       : 1;
      const KernelTime forward = times_.attention(shape, arithmetic_, bytes) * slowdown;
      return {forward, forward * kAttentionGradient};
    }
    const Arithmetic of_images =
        conditions_.precision == Precision::fp32 && arithmetic_ == Arithmetic::fp32 ? Arithmetic::tf32 : arithmetic_;
    const auto time_of = [&](Product which) {
      return shape.kind == ProductShape::Kind::convolution
                 ? times_.convolution(shape, which, of_images, bytes, conditions_.is_channels_last())
                 : times_.product(shape, which, arithmetic_, bytes);
    };
    Passes passes{time_of(Product::forward), it.passes_gradient ? time_of(Product::input_gradient) : KernelTime(),
                  !is_layer || it.trained > 0 ? time_of(Product::weight_gradient) : KernelTime()};
    const double result = it.width * it.result_bytes * samples;
    if (!is_layer && !is_megatron_) {
      // Scores are contiguous, and what is made of the heads is not.
      const double copied =
          constants_.products.operand_copies *
          (moved -
           std::max(result, shape.depth > shape.columns ? moved * shape.depth / (shape.depth + 2 * shape.columns) : 0));
      passes.forward = passes.forward + times_.traffic(copied);
      passes.input_grad = passes.input_grad + times_.traffic(copied);
    }
    if (it.trained > 1) passes.weight_grad = passes.weight_grad + times_.traffic(result);
    if (it.trained > 1 && shape.kind == ProductShape::Kind::convolution)
      passes.forward = passes.forward + times_.traffic(2 * result);
    if (it.is_fused_head) {
      passes.input_grad =
          passes.input_grad + passes.forward * (1 - kept_share(it, samples)) + times_.traffic(2 * result);
      passes.forward = passes.forward + times_.traffic(2 * result);
    }
    add_weight_traffic(it, passes);
    return passes;
  }

  /// PyTorch casts a weight and its gradient in each pass. The others add the gradient to a buffer.
  void add_weight_traffic(const NodeFacts& it, Passes& passes) const {
    const bool casts = conditions_.framework == Framework::pytorch;
    if (casts && narrow_ < 1) passes.forward = passes.forward + times_.traffic(1.5 * it.weight_bytes);
    // FSDP copies the gathered weights out of its buffer, for each pass.
    if (conditions_.framework == Framework::torchtitan) {
      for (KernelTime* pass : {&passes.forward, &passes.input_grad})
        *pass = *pass + times_.traffic(2 * narrow_ * it.weight_bytes);
    }
    const double gradient_passes = casts ? (narrow_ < 1 ? 1.5 : 0) : is_megatron_ ? 1.5 : 2.5;
    if (it.trained > 0) passes.weight_grad = passes.weight_grad + times_.traffic(gradient_passes * it.weight_bytes);
  }

  /// The forward and the backward pass, as passes over what the forward pass reads and writes.
  std::pair<double, double> passes_over_bytes(const NodeFacts& it) const {
    const LayerConstants& layers = constants_.layers;
    const std::size_t layout = conditions_.is_channels_last() ? 1 : 0;
    const bool broadcasts = it.weight_bytes > 0 || it.smallest_input < it.result_bytes;
    const double slowdown = broadcasts ? layers.broadcast : 1;
    switch (it.family) {
      case KernelFamily::sum: return {slowdown, broadcasts ? 0.5 : 0};
      case KernelFamily::scaling: return {slowdown, it.inputs + it.trained > 1 ? (broadcasts ? 3 * slowdown : 2) : 1};
      case KernelFamily::batch_norm: return {1.5 * layers.batch_norm.at(layout), 2.5 * layers.batch_norm.at(layout)};
      case KernelFamily::softmax: return {layers.softmax, 1.5 * layers.softmax};
      case KernelFamily::layer_norm: return {layers.layer_norm, layers.layer_norm_gradient};
      case KernelFamily::cross_entropy: return {2 * layers.softmax, 1 + 3 * layers.softmax};
      case KernelFamily::pooling: return {layers.pooling.at(layout), 2 * layers.pooling.at(layout)};
      case KernelFamily::copy: return {layers.copy, layers.copy};
      case KernelFamily::join: return {layers.copy, 0};
      case KernelFamily::dropout: return {1.2, 1.2};  // with a byte of mask
      case KernelFamily::look_up: return {2, 2};
      case KernelFamily::pointwise: break;
    }
    return {1, 1.5};
  }

  Passes passes_of(const DagNode& node, const NodeFacts& it, int samples) const {
    Passes passes;
    if (it.product.kind != ProductShape::Kind::none) {
      passes = product_passes(node, it, samples);
    } else if (!it.fused) {
      const double bytes = it.width * node.moved_bytes * samples;
      const bool is_written_out = node.op == "rms_norm" && conditions_.framework == Framework::torchtitan;
      const auto [forward, backward] = is_written_out ? kWrittenOutNorm : passes_over_bytes(it);
      passes = {times_.traffic(forward * bytes),
                times_.traffic(backward * bytes + (it.family == KernelFamily::look_up ? 2 * it.gradient_bytes : 0))};
    }
    passes.forward = passes.forward + times_.traffic(it.cast_bytes * samples);
    passes.input_grad = passes.input_grad + times_.traffic((it.cast_bytes + it.summed_bytes) * samples);
    if (!node.backward) return {passes.forward};
    // Only a layer with float32 weights can defer its weight gradient.
    if (!node.splittable || it.converted) passes.input_grad = passes.input_grad + std::exchange(passes.weight_grad, {});
    return passes;
  }

  double launch_seconds(const DagNode& node, const NodeFacts& it) const {
    if (it.fused || node.moved_bytes == 0) return 0;
    const bool calls_cudnn =
        it.product.kind == ProductShape::Kind::convolution || it.family == KernelFamily::batch_norm;
    return device_.launch_seconds.value_or(is_megatron_  ? constants_.megatron.launch
                                           : calls_cudnn ? constants_.layer_launch
                                                         : kLaunchSeconds);
  }

  NodeCost cost_of(const DagNode& node, const NodeFacts& it, int samples) const {
    const auto [forward, input_grad, weight_grad] = passes_of(node, it, samples);
    const bool is_product = it.product.kind != ProductShape::Kind::none;
    const MegatronConstants& megatron = constants_.megatron;
    const double slowdown = !is_megatron_  ? 1
                            : it.on_scores ? megatron.scores
                            : is_product   ? megatron.products
                                           : megatron.others;
    const bool is_absorbed = it.fused && !is_megatron_;
    double saved = is_absorbed || (it.fused && it.family != KernelFamily::sum) ? 0 : it.kept_width * node.saved_bytes;
    if (it.is_fused_head) saved = it.width * it.result_bytes * kept_share(it, samples);
    const double moved = is_absorbed ? 0 : node.moved_bytes - (it.is_fused_head ? it.result_bytes : 0);
    if (it.family == KernelFamily::dropout && node.backward && conditions_.framework != Framework::stagecraft)
      saved += it.result_bytes / 4;
    return {.forward = slowdown * forward.seconds,
            .input_grad = slowdown * input_grad.seconds,
            .weight_grad = slowdown * weight_grad.seconds,
            .saved_bytes = saved * samples,
            .scratch_bytes = node.backward && moved > 0 ? it.width * moved * samples + it.gradient_bytes : 0,
            .launching = launch_seconds(node, it),
            .filled = slowdown * (forward + input_grad + weight_grad).filled};
  }

  const Dag& dag_;
  const DataSheet& device_;
  const Conditions& conditions_;
  const Constants& constants_;
  KernelTimes times_;
  Arithmetic arithmetic_;
  double narrow_;  ///< what autocast leaves of the shapes' bytes
  bool is_megatron_;
  std::vector<NodeFacts> facts_;
};

}  // namespace

Arithmetic arithmetic_of(const Dag& dag, Precision precision) {
  const std::int64_t width = usual_width(dag);
  if (width == 8) return Arithmetic::fp32;
  if (precision == Precision::fp16) return Arithmetic::fp16;
  return precision == Precision::bf16 || width == 2 ? Arithmetic::bf16
         : precision == Precision::tf32             ? Arithmetic::tf32
                                                    : Arithmetic::fp32;
}

std::vector<Costs> estimated_costs(const Dag& dag, const DataSheet& device, const Conditions& conditions,
                                   const Constants& constants, const std::vector<int>& sizes) {
  const NodePricer pricer(dag, device, conditions, constants);
  std::vector<Costs> costs;
  for (const int samples : sizes) costs.push_back(pricer.at(samples));
  return costs;
}

void add_launch_waits(const Dag& dag, Costs& costs) {
  // Some stretches of a pass have the host ahead and others the GPU, so the two are joined by a norm, not the maximum.
  const auto waiting_share = [](double host, double device) {
    return host > 0 ? (std::sqrt(std::hypot(host * host, device * device)) - device) / host : 0;
  };
  double forward = 0, backward = 0, launching = 0, launching_back = 0;
  for (int node = 0; node < count_of(costs.nodes); ++node) {
    const NodeCost& it = costs.nodes[node];
    forward += it.forward;
    backward += it.input_grad + it.weight_grad;
    launching += it.launching;
    launching_back += dag.nodes[node].backward ? 2 * it.launching : 0;
  }
  const double forward_share = waiting_share(launching, forward),
               backward_share = waiting_share(launching_back, backward);
  for (int node = 0; node < count_of(costs.nodes); ++node) {
    NodeCost& it = costs.nodes[node];
    it.forward += forward_share * it.launching;
    if (!dag.nodes[node].backward) continue;
    it.input_grad += backward_share * it.launching;
    (it.weight_grad > 0 ? it.weight_grad : it.input_grad) += backward_share * it.launching;
  }
}

}  // namespace stagecraft
