#include "core/engine/engine.h"

#include <ATen/ops/from_blob.h>
#include <fmt/format.h>

#include <cmath>

#include "core/base/indices.h"
#include "core/engine/ops/tensors.h"
#include "core/engine/runtime/executor.h"
#include "core/engine/runtime/lane_threads.h"
#include "core/engine/runtime/sample_outputs.h"
#include "core/engine/runtime/state_pieces.h"
#include "core/engine/state/optimizer.h"
#include "core/engine/state/weight_source.h"

namespace stagecraft {
namespace {

std::vector<std::byte> row_major_bytes(const at::Tensor& tensor) {
  const at::Tensor plain = tensor.detach().cpu().contiguous();
  return {bytes_of(plain).begin(), bytes_of(plain).end()};
}

void send_sized(Cluster& cluster, const std::vector<std::byte>& bytes, int rank) {
  const std::size_t size = bytes.size();
  cluster.send(std::as_bytes(std::span(&size, 1)), rank, kControlChannel);
  cluster.send(bytes, rank, kControlChannel);
}

std::vector<std::byte> receive_sized(Cluster& cluster, int rank) {
  std::size_t size = 0;
  cluster.receive(std::as_writable_bytes(std::span(&size, 1)), rank, kControlChannel);
  std::vector<std::byte> bytes(size);
  cluster.receive(bytes, rank, kControlChannel);
  return bytes;
}

bool any_went_wrong(const std::vector<at::Tensor>& peaks) {
  return std::ranges::any_of(peaks, [](const at::Tensor& it) { return !(it.item<double>() < kUnlimited); });
}

bool has_bad_numbers(const SplitBatch& batch) {
  const auto bad = [](const at::Tensor& it) { return it.defined() && !it.isfinite().all().item<bool>(); };
  return std::ranges::any_of(
      batch.parts, [&](const MicroBatch& it) { return bad(it.targets) || std::ranges::any_of(it.inputs, bad); });
}

Score local_score(const IssuedStep& step) {
  Score score;
  for (const LossTerms& terms : step.losses) {
    if (terms.sum.defined()) score.loss_sum += terms.sum.item<double>();
    if (!terms.score.defined()) continue;
    const at::Tensor counts = terms.score.cpu().to(at::kDouble).mul(terms.score_weight);
    score.add({0, 0, counts[0].item<double>(), counts[1].item<double>(), counts[2].item<double>()});
  }
  return score;
}

/// Equal for two batches if the same graphs can run both.
std::vector<std::int64_t> sizes_in(const SplitBatch& batch) {
  std::vector<std::int64_t> sizes;
  for (const MicroBatch& part : batch.parts) {
    sizes.push_back(part.samples);
    for (const at::Tensor& it : part.inputs) sizes.insert(sizes.end(), it.sizes().begin(), it.sizes().end());
  }
  return sizes;
}

}  // namespace

void Score::add(const Score& other) {
  loss_sum += other.loss_sum;
  count += other.count;
  classified += other.classified;
  correct += other.correct;
  in_top5 += other.in_top5;
}

Engine::Engine(const std::shared_ptr<const Model>& model, const Plan& plan, const Program& program,
               const Recipe& recipe, const std::shared_ptr<Backend>& backend, const EngineOptions& options)
    : recipe_(recipe),
      loss_scale_(options.loss_scale),
      uses_graphs_(plan.cuda_graphs && backend->queues_work() && !splits_passes(plan)),
      stall_seconds_(options.stall_seconds),
      loader_threads_(options.loader_threads),
      executor_(std::make_shared<Executor>(model, plan, program, recipe, backend, options.before_instruction)),
      splitter_(std::make_unique<BatchSplitter>(*model, plan)),
      pieces_(std::make_unique<StatePieces>(*executor_)) {
  if (uses_graphs_) check_capturable(model->graph);
  std::vector<std::unique_ptr<Stream>> streams;
  for (const auto& lane : executor_->local().lanes)
    streams.push_back(backend->make_stream(program.lanes[lane.lane].id.device, lane.share));
  lanes_ = std::make_unique<LaneThreads>(std::move(streams));
  lanes_->run([executor = executor_](int lane) { executor->load(lane); });
  // Loading may take one process far longer than another, which the first step would take for a stall.
  const auto hosts = backend->cluster().gather(host_name());
  if (!loader_threads_ && backend->queues_work())
    loader_threads_ = threads_beside_gpus(static_cast<int>(std::ranges::count(hosts, host_name())),
                                          count_of(executor_->local().lanes));
}

Engine::~Engine() {
  if (!unfinished_.empty()) executor_->abort();
}

void Engine::run_lanes(const std::function<void(int lane)>& job) {
  std::int64_t progress = -1;
  // Ticks are counted rather than timed, so that a suspended machine has not stalled when it wakes.
  double idle_seconds = 0;
  const auto watch = [&] {
    executor_->transport().check();
    std::int64_t now = executor_->board().progress();
    for (const auto& step : unfinished_) now += step->progress();
    idle_seconds = (std::exchange(progress, now) == now ? idle_seconds : 0) + LaneThreads::kTickSeconds;
    if (idle_seconds < stall_seconds_) return;
    throw std::runtime_error(
        fmt::format("The run has stalled: no instruction has ended for {:.0f} s. If one takes that long, raise "
                    "--stall-timeout.{}{}",
                    stall_seconds_, unfinished_.empty() ? "" : unfinished_.front()->who_waits(executor_->program()),
                    executor_->board().who_waits()));
  };
  try {
    lanes_->run(job, watch);
  } catch (const c10::Error& error) {
    executor_->abort();
    throw std::runtime_error(fmt::format("A device has failed: {}", message_of(error)));
  } catch (...) {
    executor_->abort();
    throw;
  }
}

// The steps before a capture tune kernels and make what lasts. The last of them also ends with an update, so that what
// is made once per step is made within the graphs. Other sizes, as of a short batch, run without graphs.
bool Engine::may_replay(const StepInput& step) {
  const std::vector<std::int64_t> sizes = step.mode == Mode::train ? sizes_in(step.batch) : std::vector<std::int64_t>();
  steps_alike_ = std::exchange(recent_sizes_, sizes) == sizes ? std::min(steps_alike_ + 1, kStepsBeforeCapture) : 0;
  if (sizes.empty()) return false;
  if (captured_sizes_.empty() && steps_alike_ == kStepsBeforeCapture) {
    captured_sizes_ = sizes;
    // Graphs have memory of their own, and nothing can be given back while they are captured.
    run_lanes([executor = executor_](int lane) {
      if (lane == 0) executor->backend().release_cached_memory();
    });
  }
  return sizes == captured_sizes_;
}

void Engine::issue(StepInput step) {
  step.replays = uses_graphs_ && may_replay(step);
  executor_->prepare(std::move(step));
  run_lanes([executor = executor_](int lane) { executor->run(lane); });
  unfinished_.push_back(std::make_shared<IssuedStep>(executor_->collect()));
}

// The lanes do the waiting, so that this thread can notice a stall.
std::shared_ptr<const IssuedStep> Engine::wait_for_oldest() {
  auto step = unfinished_.front();
  if (executor_->backend().queues_work()) run_lanes([step](int lane) { step->ends[lane]->seconds(); });
  unfinished_.pop_front();
  return step;
}

void Engine::start(Batch batch, std::int64_t step, double learning_rate) {
  kernels::Update update = update_for(recipe_, step - loss_scale_.skipped_steps, learning_rate);
  if (scales_loss()) update.loss_scale = static_cast<float>(loss_scale_.scale);
  issue({Mode::train, step, splitter_->split(std::move(batch), Mode::train), update});
}

bool Engine::scales_loss() const { return executor_->plan().precision == Precision::fp16; }

bool Engine::runs_ahead() const { return executor_->backend().queues_work() && !scales_loss(); }

LoaderOptions Engine::feeding(LoaderOptions options, bool for_training) const {
  options.threads = loader_threads_;
  if (splitter_->reads_inputs()) return options;
  if (executor_->backend().queues_work()) options.form = SampleForm::bytes;
  if (executor_->backend().cluster().size() == 1) return options;
  options.inputs_read = [this, mode = for_training ? Mode::train : Mode::evaluate](int samples) {
    std::vector<bool> read;
    int part = 0;
    for (const int size : splitter_->sizes_for(samples, mode))
      read.insert(read.end(), size, executor_->reads_inputs(part++ % executor_->plan().micro_batches));
    return read;
  };
  return options;
}

StepResult Engine::train(Batch batch, std::int64_t step, double learning_rate) {
  start(std::move(batch), step, learning_rate);
  return finish();
}

StepResult Engine::finish() {
  if (last_) earlier_peaks_ = last_->peaks;
  last_ = wait_for_oldest();
  const Backend& backend = executor_->backend();
  const double count = last_->input.batch.count;
  StepResult result{.trace = {.spans = last_->spans(executor_->program(), backend.cluster().clock_offset())}};
  for (const Lane& lane : executor_->program().lanes) result.trace.lanes.push_back(lane.id);
  const int devices = executor_->plan().devices;
  std::vector<double> sums = busy_seconds(result.trace, devices);
  sums.push_back(local_score(*last_).loss_sum);
  sums.push_back(last_->squared_norm.defined() ? last_->squared_norm.item<double>() : 0);
  for (int device = 0; device < devices; ++device)
    sums.push_back(backend.is_local(device) ? backend.take_peak_bytes(device) : 0);
  backend.cluster().sum(sums);
  result.memory_bytes.assign(sums.end() - devices, sums.end());
  result.loss = sums[devices] / std::max(count, 1.0);
  const double norm = std::sqrt(sums[devices + 1]);
  if (scales_loss()) {
    result.loss_scale = loss_scale_.scale;
    loss_scale_.after_step(!std::isfinite(norm));
  }
  if (recipe_.clip_norm) result.gradient_norm = norm / result.loss_scale.value_or(1);
  // GradScaler would go on skipping every step.
  if (constexpr double kSmallestScale = 0x1p-16; loss_scale_.scale < kSmallestScale)
    throw std::runtime_error(
        "The gradients overflow in fp16 at any loss scale. Use --precision bf16 or fp32, or check the data.");
  result.busy_seconds.assign(sums.begin(), sums.begin() + devices);
  return result;
}

Score Engine::evaluate(Batch batch, const BatchTotals* whole, std::vector<SampleOutput>* outputs) {
  const SplitBatch all = splitter_->split(std::move(batch), Mode::evaluate, whole);
  const int at_a_time = executor_->plan().micro_batches;
  Score local;
  for (auto first = all.parts.begin(); first != all.parts.end(); first += at_a_time) {
    issue({.mode = Mode::evaluate,
           .batch = {.parts = {first, first + at_a_time}, .pixel_scale = all.pixel_scale, .limited = all.limited},
           .keeps_predictions = outputs != nullptr});
    const auto step = wait_for_oldest();
    local.add(local_score(*step));
    if (outputs != nullptr) gather_outputs(step->losses, executor_->backend().cluster(), *outputs);
  }
  std::array sums{local.loss_sum, local.classified, local.correct, local.in_top5};
  executor_->backend().cluster().sum(sums);
  return {sums[0], all.count, sums[1], sums[2], sums[3]};
}

void Engine::add_to(BatchTotals& totals, Batch batch) { splitter_->add_to(totals, std::move(batch)); }

Diagnostic Engine::explain_bad_loss() {
  const int stages = count_of(executor_->plan().stages);
  std::vector<double> forward(stages), backward(stages);
  for (int worker = 0; worker < count_of(executor_->program().workers); ++worker) {
    const int stage = executor_->program().workers[worker].stage;
    forward[stage] += any_went_wrong(last_->peaks[worker].activations) ? 1 : 0;
    backward[stage] +=
        !scales_loss() && !earlier_peaks_.empty() && any_went_wrong(earlier_peaks_[worker].gradients) ? 1 : 0;
  }
  executor_->backend().cluster().sum(forward);
  executor_->backend().cluster().sum(backward);
  const Diagnostic remedy = diagnose("tame-the-loss", "Lower @lr, use @clip-norm, or check the data.");
  // Bad gradients spoil the weights of all stages before theirs, and so the next forward pass from its start.
  for (int stage = stages - 1; stage >= 0; --stage) {
    if (backward[stage] > 0)
      return diagnose("began-backward", "It began in the backward pass of stage {}, in the step before. {}", stage,
                      remedy);
  }
  int stage = 0;
  while (stage < executor_->plan().stage_of[executor_->model().nodes.output_node] && forward[stage] == 0) ++stage;
  return diagnose("began-forward", "It began in the forward pass of stage {}. {}", stage,
                  has_bad_numbers(last_->input.batch)
                      ? diagnose("bad-batch", "The batch holds NaN or infinity: fix the data.")
                      : remedy);
}

void Engine::restore(const std::function<std::optional<HostTensor>(int index, Slot)>& saved) {
  lanes_->run([executor = executor_, saved](int lane) { executor->restore(lane, saved); });
  executor_->backend().cluster().gather("");
}

std::vector<int> Engine::holders_of(int index) const {
  std::vector<int> processes;
  for (const Worker& it : pieces_->holders_of(index)) processes.push_back(executor_->backend().process_of(it.device));
  sort_unique(processes);
  return processes.empty() ? std::vector{0} : processes;
}

bool Engine::is_in_pieces(int index) const { return pieces_->is_in_pieces(index); }

void Engine::copy_state(int index, Slot slot, DType type, std::vector<std::byte>& out) const {
  if (is_in_pieces(index)) return pieces_->pack(index, slot, type, out);
  const Model& model = executor_->model();
  const State& state = model.graph.state[index];
  const std::vector<Worker> holders = pieces_->holders_of(index);
  const at::Tensor kept = holders.empty() ? WeightSource(model).load(state)
                                          : executor_->worker(holders.front())->state().kept(state.value, slot);
  if (kept.numel() != model.graph.values[state.value].type.elements())
    throw std::runtime_error(fmt::format("'{}' has changed its size, and cannot be saved.", state.names.front()));
  out.resize(kept.numel() * size_of(type));
  at::from_blob(out.data(), kept.sizes(), at::dtype(scalar_type_of(type))).copy_(kept.detach());
}

std::span<const std::byte> Engine::bring_state(int index, DType type, const std::vector<std::byte>& own, int taker,
                                               std::vector<std::byte>& room) const {
  Cluster& cluster = executor_->backend().cluster();
  const std::vector<int> holders = holders_of(index);
  if (cluster.rank() != taker) {
    if (contains(holders, cluster.rank())) send_sized(cluster, own, taker);
    return {};
  }
  if (!is_in_pieces(index)) {
    if (holders.front() == taker) return own;
    return room = receive_sized(cluster, holders.front());
  }
  std::vector<std::vector<std::byte>> received;
  for (const int holder : holders) {
    if (holder != taker) received.push_back(receive_sized(cluster, holder));
  }
  std::vector<std::span<const std::byte>> packs(received.begin(), received.end());
  if (contains(holders, taker)) packs.emplace_back(own);
  pieces_->join(index, type, packs, room);
  return room;
}

std::vector<std::byte> Engine::read_state(int index, Slot slot) {
  const Graph& graph = executor_->model().graph;
  const DType type = slot == kValueSlot ? graph.values[graph.state[index].value].type.dtype : DType::float32;
  std::vector<std::byte> own, room;
  if (contains(holders_of(index), executor_->backend().cluster().rank())) copy_state(index, slot, type, own);
  const auto whole = bring_state(index, type, own, 0, room);
  return {whole.begin(), whole.end()};
}

std::vector<std::byte> initial_state(const Model& model, int index, std::optional<DType> type) {
  const at::Tensor tensor = WeightSource(model).load(model.graph.state[index]);
  return row_major_bytes(type ? tensor.to(scalar_type_of(*type)) : tensor);
}

std::vector<double> numbers_in(std::vector<std::byte> bytes, DType type) {
  const at::Tensor numbers =
      to_tensor({{type, {std::ssize(bytes) / size_of(type)}}, false, std::move(bytes)}).to(at::kDouble);
  return {numbers.data_ptr<double>(), numbers.data_ptr<double>() + numbers.numel()};
}

}  // namespace stagecraft
