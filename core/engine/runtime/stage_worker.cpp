#include "core/engine/runtime/stage_worker.h"

#include <ATen/ops/addcmul.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/full.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/tensor.h>
#include <c10/core/GradMode.h>

#include "core/base/hash.h"
#include "core/base/indices.h"
#include "core/engine/ops/calls.h"
#include "core/engine/ops/dropout.h"
#include "core/engine/ops/stage_call.h"
#include "core/engine/ops/tensors.h"
#include "core/engine/state/weight_queue.h"

namespace stagecraft {
namespace {

// All that changes from step to step enters and leaves a pass in parcels, so that the pass can be replayed. These
// stand beside those of the boundaries.
constexpr int kModelInputs = -1, kTargets = -2, kLossGradient = -3, kSeeds = -4, kLossTerms = -5, kFactors = -6;

PassContext context_of(const Model& model, const StepInput& step, int micro_batch) {
  return {.micro_batch = micro_batch,
          .seed = hash_numbers(
              {model.seed, static_cast<std::uint64_t>(step.step), static_cast<std::uint64_t>(micro_batch)})};
}

/// A tensor crosses a cut in the layout that it has, unless its memory has gaps or repeats.
c10::IValue for_the_wire(const c10::IValue& value) {
  if (!value.isTensor()) return value;
  const at::Tensor& tensor = value.toTensor();
  if (!tensor.defined()) return {};
  return (tensor.is_non_overlapping_and_dense() ? tensor : tensor.clone()).resolve_conj().resolve_neg();
}

void note_peaks(const Parcels& sent, std::vector<at::Tensor>& peaks) {
  for (const auto& [boundary, parcel] : sent) {
    for (const c10::IValue& item : parcel) {
      if (!item.isTensor() || !item.toTensor().is_floating_point() || item.toTensor().numel() == 0) continue;
      // In the order of its memory, since `max` would first copy a tensor that is not row-major.
      peaks.push_back(item.toTensor().detach().as_strided({item.toTensor().numel()}, {1}).max());
    }
  }
}

}  // namespace

StageWorker::StageWorker(const Model& model, const Plan& plan, const Program& program, const Worker& worker,
                         const Recipe& recipe, const Backend& backend, const Share& share)
    : model_(model),
      recompute_(plan.stages[worker.stage].recompute),
      has_loss_(plan.stage_of[model.nodes.output_node] == worker.stage),
      label_smoothing_(recipe.label_smoothing),
      state_(model, plan, program.buckets, worker.stage, recipe),
      streams_(backend, worker.device, share, plan.stages[worker.stage].layer_streams),
      flights_(plan.micro_batches) {
  for (int index = 0; index < count_of(program.boundaries); ++index) {
    const Boundary& boundary = program.boundaries[index];
    if (boundary.from != worker.stage && boundary.to != worker.stage) continue;
    Crossing& crossing = (boundary.to == worker.stage ? inbound_ : outbound_).emplace_back(Crossing{index});
    for (const int tensor : boundary.tensors) crossing.values.push_back(model.nodes.tensor_values[tensor]);
  }
  for (int index = 0; index < count_of(program.buckets); ++index) {
    if (contains(program.buckets[index].stages, worker.stage)) buckets_.push_back(index);
  }
  std::vector<int> nodes;
  std::vector<bool> read(model.graph.values.size());
  for (int node = 0; node < count_of(plan.stage_of); ++node) {
    if (plan.stage_of[node] != worker.stage) continue;
    nodes.push_back(node);
    has_backward_ |= model.nodes.dag.nodes[node].backward;
    for (const int operation : model.nodes.operations[node]) {
      const Operation& it = model.graph.operations[operation];
      for (const ValueId id : reads_of(it)) read[id] = true;
      const auto note = [&](const Operation& inner) {
        if (has_own_mask(model.graph, inner)) dropouts_.push_back(&inner);
      };
      note(it);
      for (const Block& block : it.blocks) for_each_operation(block.operations, note);
    }
  }
  for (int input = 0; input < count_of(model.graph.inputs); ++input) {
    if (read[model.graph.inputs[input].value]) used_inputs_.push_back(input);
  }
  for (int factor = 0; factor < count_of(model.loss.factors); ++factor) {
    if (read[model.loss.factors[factor].state]) used_factors_.push_back(factor);
  }
  forward_ = make_stage_call(nodes, state_, streams_.count() > 1);
}

at::Tensor StageWorker::normalised(const at::Tensor& bytes, const PixelScale& pixels) {
  if (!pixel_scale_.defined()) {
    const at::Tensor numbers = at::stack({at::tensor(pixels.factors), at::tensor(pixels.offsets)});
    pixel_scale_ = this_stream().adopt(numbers).view({2, -1, 1, 1});
  }
  const at::Tensor floats = bytes.to(at::kFloat);
  return at::addcmul(pixel_scale_[1], floats, pixel_scale_[0])
      .to(scalar_type_of(pixels.type), false, false, floats.suggest_memory_format());
}

void StageWorker::add_data(const StepInput& step, int micro_batch, Parcels& parcels) {
  const MicroBatch& data = step.batch.parts[micro_batch];
  for (const int input : used_inputs_) {
    const at::Tensor here = this_stream().adopt(data.inputs[input]);
    parcels[kModelInputs].emplace_back(step.batch.pixel_scale ? normalised(here, *step.batch.pixel_scale) : here);
  }
  for (const int factor : used_factors_) parcels[kFactors].emplace_back(this_stream().adopt(data.factors[factor]));
  if (has_loss_ && data.targets.defined()) parcels[kTargets] = {this_stream().adopt(data.targets)};
  if (has_loss_ && step.mode == Mode::train) {
    const double scale = step.update.loss_scale > 0 ? step.update.loss_scale : 1;
    parcels[kLossGradient] = {
        at::full({}, scale / std::max(step.batch.count, 1.0), at::TensorOptions(state_.device()).dtype(at::kDouble))};
  }
  if (!step.replays || dropouts_.empty()) return;
  const PassContext pass = context_of(model_, step, micro_batch);
  const at::Tensor seeds = at::empty({count_of(dropouts_)}, at::kLong);
  std::ranges::transform(dropouts_, static_cast<std::uint64_t*>(seeds.data_ptr()),
                         [&](const Operation* it) { return seed_of(*it, pass); });
  parcels[kSeeds] = {this_stream().adopt(seeds)};
}

Parcels StageWorker::issue(const StepInput& step, const std::tuple<Action, int, int>& pass, const Parcels& inputs,
                           const PassBody& body) {
  if (!step.replays) return body(inputs);
  const CapturedPass& graph = graphs_.try_emplace(pass, inputs, body).first->second;
  streams_.take_records();  // events within a graph have no times
  return graph.replay(inputs);
}

Parcels StageWorker::run(const StepInput& step, int micro_batch, Mode mode, Frame frame, const Parcels& received,
                         Flight& flight) {
  for (std::size_t i = 0; i < used_inputs_.size(); ++i)
    frame[model_.graph.inputs[used_inputs_[i]].value] = received.at(kModelInputs)[i];
  for (std::size_t i = 0; i < used_factors_.size(); ++i)
    frame[model_.loss.factors[used_factors_[i]].state] = received.at(kFactors)[i];
  for (const auto& [boundary, values] : inbound_) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      frame[values[i]] = flight.tape.add_input(received.at(boundary)[i],
                                               c10::GradMode::is_enabled() && model_.nodes.gradient[values[i]]);
    }
  }
  PassContext pass = context_of(model_, step, micro_batch);
  pass.mode = mode;
  pass.weight_queue = flight.weight_queue;
  pass.streams = &streams_;
  for (std::size_t i = 0; step.replays && i < dropouts_.size(); ++i)
    pass.stored_seeds[dropouts_[i]->name] =
        static_cast<std::uint64_t*>(received.at(kSeeds)[0].toTensor().data_ptr()) + i;
  const bool scores = mode == Mode::evaluate;
  at::Tensor loss, score;
  if (const auto& classifier = model_.loss.classifier; classifier && scores) {
    pass.watched = classifier->operation;
    pass.watch = [&](const Frame& it) {
      score = make_loss(classifier->criterion)
                  ->score(it[classifier->predictions].toTensor(), it[classifier->targets].toTensor());
    };
  }
  forward_(frame, pass);

  Parcels sent;
  for (const auto& [boundary, values] : outbound_) {
    for (const ValueId id : values) sent[boundary].push_back(for_the_wire(flight.tape.add_output(frame[id])));
  }
  if (has_loss_) {
    const at::Tensor targets = received.contains(kTargets) ? received.at(kTargets)[0].toTensor() : at::Tensor();
    const at::Tensor& output = frame[model_.nodes.output].toTensor();
    const auto function = make_loss(model_.loss.criterion);
    const int samples = step.batch.parts[micro_batch].samples;
    loss = function->sum(output, targets, samples, scores ? 0 : label_smoothing_);
    if (scores && targets.defined()) score = function->score(output.narrow(0, 0, samples), targets);
    if (!scores) flight.loss_gradient = received.at(kLossGradient)[0].toTensor().to(loss.scalar_type());
  }
  if (loss.defined() || score.defined())
    sent[kLossTerms] = {loss.defined() ? flight.tape.add_output(loss) : c10::IValue(), for_the_wire(score)};
  return sent;
}

Parcels StageWorker::forward(const StepInput& step, int micro_batch, Parcels received) {
  if (step.batch.parts[micro_batch].samples == 0) return {};
  add_data(step, micro_batch, received);
  Parcels sent = issue(step, {Action::forward, micro_batch, -1}, received, [&](const Parcels& inputs) {
    const bool goes_back = has_backward_ && step.mode == Mode::train;
    Flight flight{.weight_queue = std::make_shared<WeightQueue>()};
    if (goes_back && recompute_) {
      flight.start = state_.frame();
      flight.received = inputs;
    }
    const c10::AutoGradMode grad_mode(goes_back && !recompute_);
    Parcels results = run(step, micro_batch, step.mode, state_.frame(), inputs, flight);
    if (goes_back) flights_[micro_batch] = std::move(flight);
    return results;
  });
  if (const auto terms = sent.extract(kLossTerms)) {
    const auto term = [&](int i) { return terms.mapped()[i].toOptional<at::Tensor>().value_or(at::Tensor()); };
    const MicroBatch& part = step.batch.parts[micro_batch];
    losses_.push_back({term(0), term(1), model_.loss.classifier ? static_cast<double>(part.samples) / part.rows : 1});
  }
  if (step.mode == Mode::train) note_peaks(sent, peaks_.activations);
  return sent;
}

Parcels StageWorker::backward(const StepInput& step, int micro_batch, const Parcels& gradients, bool defer) {
  if (step.batch.parts[micro_batch].samples == 0) return {};
  Parcels sent = issue(step, {Action::backward, micro_batch, -1}, gradients,
                       [&](const Parcels& inputs) { return go_back(step, micro_batch, inputs, defer); });
  note_peaks(sent, peaks_.gradients);
  return sent;
}

Parcels StageWorker::go_back(const StepInput& step, int micro_batch, const Parcels& gradients, bool defer) {
  Flight flight = std::exchange(flights_[micro_batch], {});
  if (recompute_) {
    flight.tape = {};
    run(step, micro_batch, Mode::repeat, std::move(flight.start), std::exchange(flight.received, {}), flight);
  }
  std::vector<at::Tensor> seeds;
  for (const auto& [boundary, values] : outbound_) {
    const auto parcel = gradients.find(boundary);
    for (std::size_t i = 0; i < values.size(); ++i) {
      seeds.push_back(parcel != gradients.end() && parcel->second[i].isTensor() ? parcel->second[i].toTensor()
                                                                                : at::Tensor());
    }
  }
  if (has_loss_) seeds.push_back(flight.loss_gradient);
  flight.weight_queue->deferring = defer;
  if (defer) flights_[micro_batch].weight_queue = flight.weight_queue;

  const std::vector<at::Tensor> results = flight.tape.backward(seeds);
  if (!defer) unpack_in_graph(step, -1);
  Parcels sent;
  auto next = results.begin();
  for (const auto& [boundary, values] : inbound_) {
    for (std::size_t i = 0; i < values.size(); ++i) sent[boundary].push_back(for_the_wire(*next++));
  }
  return sent;
}

void StageWorker::weight_gradient(const StepInput& step, int micro_batch, int bucket) {
  if (step.batch.parts[micro_batch].samples == 0) return;
  issue(step, {Action::weight_grad, micro_batch, bucket}, {}, [&](const Parcels&) {
    const c10::NoGradGuard no_grad;
    flights_[micro_batch].weight_queue->run([&](const WeightQueue::Item& item) {
      return bucket < 0 || state_.bucket_of(item.weight) == bucket || state_.bucket_of(item.bias) == bucket;
    });
    unpack_in_graph(step, bucket);
    return Parcels();
  });
}

// The update unpacks the sums that the step's passes have told it of, and a replayed pass tells it nothing.
void StageWorker::unpack_in_graph(const StepInput& step, int bucket) {
  for (const int own : buckets_) {
    if (step.replays && (bucket < 0 || bucket == own)) state_.sums(own);
  }
}

}  // namespace stagecraft
