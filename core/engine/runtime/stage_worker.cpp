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
#include "core/engine/ops/tensors.h"
#include "core/engine/state/weight_queue.h"
#include "core/schedule/lowering.h"

namespace stagecraft {
namespace {

// All that changes from step to step enters and leaves a pass in parcels, so that the pass can be replayed. These
// stand beside those of the boundaries.
constexpr int kModelInputs = -1, kTargets = -2, kLossGradient = -3, kSeeds = -4, kLossTerms = -5, kFactors = -6;

/// The places in the parcel of the loss. The targets follow the predictions.
constexpr int kSumTerm = 0, kScoreTerm = 1, kPredictionsTerm = 2, kTermCount = 4;

void add_gradient(at::Tensor& sum, const at::Tensor& term) {
  if (term.defined()) sum = sum.defined() ? sum.add(term) : term;
}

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

/// As in LossTerms.
Parcel kept_predictions(const at::Tensor& predictions, const at::Tensor& targets, const Criterion& criterion,
                        const MicroBatch& part) {
  const bool has_classes = kind_of(criterion.loss).has_class_axis;
  const at::Tensor rows = has_classes ? predictions.movedim(criterion.class_axis, -1) : predictions;
  const at::Tensor classes =
      has_classes && criterion.probabilities && targets.defined() ? targets.argmax(criterion.class_axis) : targets;
  const std::int64_t width = has_classes ? rows.size(-1) : rows.numel() / part.rows;
  // A model's own loss has the targets of the repeated samples too.
  const std::int64_t target_rows = classes.defined() && classes.size(0) == part.samples ? part.samples : part.rows;
  return {
      rows.reshape({part.rows, -1, width}).narrow(0, 0, part.samples).to(at::kFloat),
      classes.defined() ? classes.reshape({target_rows, -1}).narrow(0, 0, part.samples).to(at::kFloat) : c10::IValue()};
}

/// A replica may have no micro-batch in a round of gathers.
bool is_empty(const StepInput& step, int micro_batch) {
  return micro_batch >= count_of(step.batch.parts) || step.batch.parts[micro_batch].samples == 0;
}

/// By bucket. The shards lie in the order of the team's devices.
std::map<int, Shard> shards_of(const Program& program, const Worker& worker) {
  std::map<int, Shard> shards;
  for (int index = 0; index < count_of(program.buckets); ++index) {
    const Bucket& bucket = program.buckets[index];
    if (bucket.sharding == Sharding::none || bucket.stages.front() != worker.stage) continue;
    const std::vector<int>& devices = program.teams[bucket.team].devices;
    const auto place = std::ranges::find(devices, worker.device - (bucket.across_ranks ? 0 : worker.rank));
    shards[index] = {static_cast<int>(place - devices.begin()), count_of(devices)};
  }
  return shards;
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

StageWorker::StageWorker(const Model& model, const Plan& plan, const std::vector<int>& node_of, const Program& program,
                         const Worker& worker, const Recipe& recipe, const Backend& backend, Transport& transport,
                         const Share& share)
    : model_(model),
      script_(program.scripts[worker.stage]),
      group_{&transport, worker.team, worker.device},
      rank_(worker.rank),
      ranks_(plan.tensor_parallel),
      selective_(plan.selective),
      has_loss_(plan.stage_of[model.nodes.output_node] == worker.stage),
      label_smoothing_(recipe.label_smoothing),
      state_(model, plan, program.buckets, worker.stage, recipe, script_.blocks, shards_of(program, worker)),
      streams_(backend, worker.device, share, plan.stages[worker.stage].layer_streams),
      flights_(plan.micro_batches) {
  // A rank sends other tensors than the whole model would, between the same stages.
  const std::vector<Boundary> own = model.whole != nullptr ? boundaries_of(model.nodes.dag, plan) : program.boundaries;
  for (int index = 0; index < count_of(program.boundaries); ++index) {
    const Boundary& boundary = program.boundaries[index];
    if (boundary.from != worker.stage && boundary.to != worker.stage) continue;
    Crossing& crossing = (boundary.to == worker.stage ? inbound_ : outbound_).emplace_back(Crossing{index});
    for (const Boundary& it : own) {
      if (it.from != boundary.from || it.to != boundary.to) continue;
      for (const int tensor : it.tensors) crossing.values.push_back(model.nodes.tensor_values[tensor]);
    }
  }
  for (int index = 0; index < count_of(program.buckets); ++index) {
    if (contains(program.buckets[index].stages, worker.stage)) buckets_.push_back(index);
  }
  std::vector<bool> read(model.graph.values.size());
  for (int node = 0; node < count_of(plan.stage_of); ++node) {
    if (plan.stage_of[node] != worker.stage) continue;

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
  segments_ = make_segments(script_, node_of, state_, streams_.count() > 1);
  for (const StageBlock& block : script_.blocks) block_inputs_.push_back(inputs_of(block, segments_));
  for (int index = 0; index < count_of(model.graph.state); ++index) {
    const ValueId id = model.graph.state[index].value;
    if (model.nodes.dag.state[index].changing && state_.has(id, kValueSlot)) changing_.push_back(id);
  }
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
    parcels[kLossGradient] = {at::full({}, scale / ranks_ / std::max(step.batch.count, 1.0),
                                       at::TensorOptions(state_.device()).dtype(at::kDouble))};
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

Frame StageWorker::frame_for(const Segment& segment, Flight& flight, Tape& tape, bool repeats) {
  Frame frame = state_.frame(segment.state);
  for (const auto& [id, earlier] : flight.buffers) {
    if (repeats) frame[id] = earlier;
  }
  for (std::size_t i = 0; i < used_inputs_.size(); ++i)
    frame[model_.graph.inputs[used_inputs_[i]].value] = flight.data.at(kModelInputs)[i];
  for (std::size_t i = 0; i < used_factors_.size(); ++i)
    frame[model_.loss.factors[used_factors_[i]].state] = flight.data.at(kFactors)[i];
  for (const ValueId id : segment.inputs)
    frame[id] = tape.add_input(flight.values[id], c10::GradMode::is_enabled() && model_.nodes.gradient[id]);
  return frame;
}

at::Tensor StageWorker::add_loss(const StepInput& step, int micro_batch, Mode mode, const Frame& frame,
                                 Flight& flight) const {
  const MicroBatch& part = step.batch.parts[micro_batch];
  const at::Tensor targets = flight.data.contains(kTargets) ? flight.data.at(kTargets)[0].toTensor() : at::Tensor();
  const at::Tensor& output = frame[model_.nodes.output].toTensor();
  const auto function = make_loss(model_.loss.criterion);
  const bool is_own = model_.loss.criterion.loss == Loss::model, scores = mode == Mode::evaluate;
  at::Tensor loss;
  if (is_own || targets.defined()) loss = function->sum(output, targets, part.samples, scores ? 0 : label_smoothing_);
  if (scores && targets.defined())
    flight.loss_terms[kScoreTerm] = for_the_wire(function->score(output.narrow(0, 0, part.samples), targets));
  if (step.keeps_predictions && !is_own)
    std::ranges::copy(kept_predictions(output, targets, model_.loss.criterion, part),
                      flight.loss_terms.begin() + kPredictionsTerm);

  return loss;
}

void StageWorker::run_segment(const StepInput& step, int micro_batch, const PassStep& what, Flight& flight) {
  const StageBlock& block = script_.blocks[what.block];
  const Segment& segment = segments_[what.segment];
  const bool repeats = what.phase == PassStep::Phase::repeat, trains = has_backward_ && step.mode == Mode::train;
  const bool is_taped = trains && (repeats || !block.recomputed);
  const bool begins_recomputed = trains && block.recomputed && what.segment == block.first_segment;
  if (begins_recomputed && repeats) flight.values = std::exchange(flight.checkpoints[what.block], {});
  if (begins_recomputed && !repeats) {
    for (const ValueId id : block_inputs_[what.block]) flight.checkpoints[what.block][id] = flight.values.at(id);
  }
  const c10::AutoGradMode grad_mode(is_taped);
  Tape tape;
  Frame frame = frame_for(segment, flight, tape, repeats);
  PassContext pass = context_of(model_, step, micro_batch);
  pass.mode = repeats ? Mode::repeat : step.mode;
  pass.weight_queue = flight.weight_queue;
  pass.streams = &streams_;
  pass.group = group_;
  if (block.recomputed && !flight.products.empty()) pass.products = &flight.products;
  for (std::size_t i = 0; step.replays && i < dropouts_.size(); ++i)
    pass.stored_seeds[dropouts_[i]->name] =
        static_cast<std::uint64_t*>(flight.data.at(kSeeds)[0].toTensor().data_ptr()) + i;
  if (const auto& classifier = model_.loss.classifier; classifier && step.mode == Mode::evaluate) {
    pass.watched = classifier->operation;
    pass.watch = [&](const Frame& it) {
      const at::Tensor &predictions = it[classifier->predictions].toTensor(),
                       &targets = it[classifier->targets].toTensor();
      flight.loss_terms[kScoreTerm] = for_the_wire(make_loss(classifier->criterion)->score(predictions, targets));
      if (step.keeps_predictions)
        std::ranges::copy(kept_predictions(predictions, targets, classifier->criterion, step.batch.parts[micro_batch]),
                          flight.loss_terms.begin() + kPredictionsTerm);
    };
  }
  HeadLoss head{.ignored = model_.loss.criterion.ignore_index, .label_smoothing = label_smoothing_};
  if (segment.has_loss && step.mode == Mode::train && !step.keeps_predictions && flight.data.contains(kTargets)) {
    head.targets = flight.data.at(kTargets)[0].toTensor();
    pass.loss = &head;
  }
  // A segment drops what it has read, and the loss may read that too.
  const c10::IValue output = frame[model_.nodes.output];
  if (segment.call) segment.call(frame, pass);
  if (!output.isNone()) frame[model_.nodes.output] = output;

  for (const ValueId id : segment.outputs) flight.values[id] = tape.add_output(frame[id]);
  const at::Tensor loss =
      segment.has_loss && !head.sum.defined() ? add_loss(step, micro_batch, pass.mode, frame, flight) : head.sum;
  if (loss.defined()) flight.loss_terms[kSumTerm] = tape.add_output(loss);
  if (segment.has_loss && pass.mode != Mode::evaluate)
    flight.loss_gradient = flight.data.at(kLossGradient)[0].toTensor().to(loss.scalar_type());
  for (const ValueId id : repeats ? segment.last_in_block : segment.last_in_pass) flight.values.erase(id);
  if (is_taped) flight.tapes[what.segment] = std::move(tape);
}

void StageWorker::run_back(int segment, Flight& flight) const {
  const Segment& it = segments_[segment];
  std::vector<at::Tensor> seeds;
  for (const ValueId id : it.outputs) seeds.push_back(std::exchange(flight.gradients[id], {}));
  if (it.has_loss) seeds.push_back(flight.loss_gradient);
  const std::vector<at::Tensor> results = flight.tapes.extract(segment).mapped().backward(seeds);
  for (std::size_t i = 0; i < results.size(); ++i) add_gradient(flight.gradients[it.inputs[i]], results[i]);
}

void StageWorker::run_step(const StepInput& step, int micro_batch, int index, Flight& flight) {
  const PassStep& what = script_.steps[index];
  what.phase == PassStep::Phase::backward ? run_back(what.segment, flight)
                                          : run_segment(step, micro_batch, what, flight);
  for (const int bucket : script_.blocks[what.block].buckets) {
    if (script_.ends_block(index)) state_.release(bucket);
  }
}

Parcels StageWorker::go_forward(const StepInput& step, int micro_batch, const Parcels& received, int only) {
  Flight& flight = flights_[micro_batch];
  const bool goes_back = has_backward_ && step.mode == Mode::train;
  const bool recomputes = goes_back && std::ranges::any_of(script_.blocks, &StageBlock::recomputed);
  if (only <= 0) {
    flight = {.data = {received.begin(), received.lower_bound(0)},
              .loss_terms = Parcel(kTermCount),
              .weight_queue = std::make_shared<WeightQueue>()};
    for (const auto& [boundary, values] : inbound_) {
      for (std::size_t i = 0; i < values.size(); ++i) flight.values[values[i]] = received.at(boundary)[i];
    }
    for (const ValueId id : recomputes ? changing_ : std::vector<ValueId>()) flight.buffers[id] = state_.value(id);
    if (recomputes && selective_) flight.products.resize(model_.graph.values.size());
  }
  const int end = only < 0 ? script_.forward_steps : only + 1;
  for (int index = std::max(only, 0); index < end; ++index) run_step(step, micro_batch, index, flight);
  if (end < script_.forward_steps) return {};

  Parcels sent;
  for (const auto& [boundary, values] : outbound_) {
    for (const ValueId id : values) sent[boundary].push_back(for_the_wire(flight.values.at(id)));
  }
  const Parcel terms = std::exchange(flight.loss_terms, Parcel(kTermCount));
  if (rank_ == 0 && std::ranges::any_of(terms, &c10::IValue::isTensor)) sent[kLossTerms] = terms;
  flight.values.clear();
  // A dropout draws its mask again in the backward pass.
  if (!recomputes) std::erase_if(flight.data, [](const auto& it) { return it.first != kSeeds; });
  if (!goes_back) flight = {};
  return sent;
}

Parcels StageWorker::forward(const StepInput& step, int micro_batch, Parcels received, int only) {
  if (is_empty(step, micro_batch)) return {};
  if (only <= 0) add_data(step, micro_batch, received);
  Parcels sent = issue(step, {Action::forward, micro_batch, -1}, received,
                       [&](const Parcels& inputs) { return go_forward(step, micro_batch, inputs, only); });
  if (const auto terms = sent.extract(kLossTerms)) {
    const auto term = [&](int i) { return terms.mapped()[i].toOptional<at::Tensor>().value_or(at::Tensor()); };
    const MicroBatch& part = step.batch.parts[micro_batch];
    losses_.push_back({term(kSumTerm), term(kScoreTerm),
                       model_.loss.classifier ? static_cast<double>(part.samples) / part.rows : 1,
                       term(kPredictionsTerm), term(kPredictionsTerm + 1), micro_batch});
  }
  if (step.mode == Mode::train) note_peaks(sent, peaks_.activations);
  return sent;
}

Parcels StageWorker::backward(const StepInput& step, int micro_batch, const Parcels& gradients, bool defer, int only) {
  if (is_empty(step, micro_batch)) return {};
  Parcels sent = issue(step, {Action::backward, micro_batch, -1}, gradients,
                       [&](const Parcels& inputs) { return go_back(step, micro_batch, inputs, defer, only); });
  note_peaks(sent, peaks_.gradients);
  return sent;
}

Parcels StageWorker::go_back(const StepInput& step, int micro_batch, const Parcels& gradients, bool defer, int only) {
  Flight& flight = flights_[micro_batch];
  if (only <= script_.forward_steps) flight.weight_queue->deferring = defer;
  for (const auto& [boundary, values] : outbound_) {
    const auto parcel = gradients.find(boundary);
    for (std::size_t i = 0; parcel != gradients.end() && i < values.size(); ++i) {
      if (parcel->second[i].isTensor()) add_gradient(flight.gradients[values[i]], parcel->second[i].toTensor());
    }
  }
  const int end = only < 0 ? count_of(script_.steps) : only + 1;
  for (int index = std::max(only, script_.forward_steps); index < end; ++index)
    run_step(step, micro_batch, index, flight);
  if (end < count_of(script_.steps)) return {};

  if (!defer) unpack_in_graph(step, -1);
  Parcels sent;
  for (const auto& [boundary, values] : inbound_) {
    for (const ValueId id : values) sent[boundary].push_back(for_the_wire(flight.gradients[id]));
  }
  flight = {.weight_queue = defer ? flight.weight_queue : nullptr};
  return sent;
}

void StageWorker::weight_gradient(const StepInput& step, int micro_batch, int bucket) {
  if (is_empty(step, micro_batch)) return;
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
