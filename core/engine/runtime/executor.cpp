#include "core/engine/runtime/executor.h"

#include <ATen/ops/zeros.h>
#include <c10/core/GradMode.h>

#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/engine/ops/divisions.h"
#include "core/engine/ops/tensors.h"

namespace stagecraft {
namespace {

/// What would make the passes of that stage need less memory.
std::string memory_remedies(const Plan& plan, int stage) {
  std::string text;
  if (plan.schedule == "gpipe") text += "use --schedule 1f1b, ";
  if (plan.micro_batches < plan.batch) text += fmt::format("raise --micro-batches above {}, ", plan.micro_batches);
  if (stage < 0 || !plan.stages[stage].recompute) text += "add --recompute, ";
  return text + "spread the model over more --devices, or plan for less with --memory";
}

}  // namespace

Executor::Executor(std::shared_ptr<const Model> model, Plan plan, Program program, Recipe recipe,
                   std::shared_ptr<Backend> backend, std::function<void(const Instruction&)> before_instruction)
    : model_(std::move(model)),
      plan_(std::move(plan)),
      program_(std::move(program)),
      recipe_(std::move(recipe)),
      backend_(std::move(backend)),
      before_instruction_(std::move(before_instruction)),
      transport_(backend_->make_transport(program_.teams)),
      local_(localise(program_, plan_, *backend_, transport_->needs_turns())),
      board_(program_),
      parcels_(program_.messages.size()),
      squared_norms_(program_.devices),
      layer_records_(program_.instructions.size()) {
  for (const StageSettings& stage : plan_.stages) workers_.emplace_back(stage.replicas * plan_.tensor_parallel);
  for (const int device : plan_.tensor_parallel > 1 ? backend_->local_devices() : std::vector<int>()) {
    if (const int rank = device % plan_.tensor_parallel; !ranks_.contains(rank))
      ranks_.emplace(rank, model_of_rank(*model_, plan_, rank));
  }
  for (int index = 0; backend_->queues_work() && index < count_of(program_.instructions); ++index)
    names_.push_back(describe(program_, index));
}

void Executor::load(int lane) {
  for (const Worker& worker : program_.workers) {
    if (worker.lane != local_.lanes[lane].lane) continue;
    try {
      const RankModel* own = ranks_.empty() ? nullptr : &ranks_.at(worker.rank);
      workers_[worker.stage][worker.replica * plan_.tensor_parallel + worker.rank] =
          std::make_unique<StageWorker>(own != nullptr ? own->model : *model_, own != nullptr ? own->plan : plan_,
                                        own != nullptr ? own->node_of : std::vector<int>(), program_, worker, recipe_,
                                        *backend_, *transport_, local_.lanes[lane].share);
    } catch (const std::exception& error) {
      if (!is_out_of_memory(error)) throw;
      throw std::runtime_error(fmt::format(
          "Out of memory for the weights, gradients and optimizer state of stage {} on device {}. Spread the model "
          "over more --stages and --devices, or --freeze a part of it. The cause: {}",
          worker.stage, worker.device, message_of(error)));
    }
  }
  this_stream().record()->seconds();
}

void Executor::restore(int lane, const std::function<std::optional<HostTensor>(int index, Slot)>& saved) {
  const c10::NoGradGuard no_grad;
  for (const Worker& it : program_.workers) {
    for (int index = 0; index < count_of(model_->graph.state) && it.lane == local_.lanes[lane].lane; ++index) {
      const StageState& state = worker(it)->state();
      const ValueId id = model_->graph.state[index].value;
      for (Slot slot = kValueSlot; slot < count_of(optimizer_slots(recipe_)); ++slot) {
        auto tensor = state.has(id, slot) ? saved(index, slot) : std::nullopt;
        if (!tensor) continue;
        const at::Tensor whole = to_tensor(std::move(*tensor));
        const auto division = division_of(index, it.rank);
        state.assign(id, slot, division ? own_part(whole, *division) : whole);
      }
    }
  }
  this_stream().record()->seconds();
}

void Executor::prepare(StepInput step) {
  step_ = std::move(step);
  board_.clear();
  earlier_ends_ = std::exchange(ends_, std::vector<EventPtr>(local_.lanes.size()));
  backend_->use_precision(plan_.precision);
}

void Executor::run(int lane) {
  for (const EventPtr& end : earlier_ends_) this_stream().wait(*end);
  for (const auto& [embedding, rows] : step_.batch.limited) {
    for (const Worker& it : program_.workers) {
      if (it.lane == local_.lanes[lane].lane)
        worker(it)->state().limit_rows(embedding->value_of("weight"), rows, *embedding->norm_limit);
    }
  }
  for (const LocalProgram::Task& task : local_.lanes[lane].tasks) {
    const bool evaluating = step_.mode == Mode::evaluate;
    if (evaluating && !task.in_evaluation) continue;
    for (const int before : task.after) {
      if (!evaluating || program_.goes_forward(program_.instructions[before]))
        this_stream().wait(board_.wait_for(before, task.instruction));
    }
    for (const int before : evaluating ? task.evaluation_turn_after : task.turn_after)
      board_.wait_for(before, task.instruction);
    board_.begin(task.instruction, this_stream().record());
    if (!names_.empty()) this_stream().begin_range(names_[task.instruction]);
    try {
      execute(task);
    } catch (const InputError&) {
      throw;
    } catch (const std::exception& error) {
      const std::string place = describe(program_, task.instruction);
      if (!is_out_of_memory(error)) throw std::runtime_error(fmt::format("In the {}: {}", place, message_of(error)));
      throw std::runtime_error(fmt::format("Out of memory in the {}. To need less, {}. The cause: {}", place,
                                           memory_remedies(plan_, program_.instructions[task.instruction].stage),
                                           message_of(error)));
    }
    if (!names_.empty()) this_stream().end_range();
    board_.end(task.instruction, this_stream().record());
  }
  ends_[lane] = this_stream().record();
}

void Executor::execute(const LocalProgram::Task& task) {
  const Instruction& it = program_.instructions[task.instruction];
  if (before_instruction_) before_instruction_(it);
  // Communication keeps to its turns, and so never runs beside a reduction.
  const auto permit =
      is_computation(it.action) ? transport_->permit_computing() : std::shared_lock<std::shared_mutex>();
  if (is_pass(it.action) || it.action == Action::collective) return run_pass(task);
  const c10::NoGradGuard no_grad;
  const int device = program_.device_of(task.instruction);
  if (it.action == Action::send) {
    const int to = program_.device_of(program_.messages[it.message].to);
    transport_->send(std::exchange(parcels_[it.message], {}), device, to, this_stream());
  } else if (it.action == Action::receive) {
    parcels_[it.message] =
        transport_->receive(program_.device_of(program_.messages[it.message].from), device, this_stream());
  } else if (it.action == Action::reduce) {
    reduce(it, device);
  } else if (it.action == Action::gather) {
    transport_->all_gather(it.team, device, holders(it.bucket, device).front()->weights_to_gather(it.bucket),
                           this_stream());
  } else if (it.action == Action::norm) {
    sum_norm(device);
  } else {
    update(it.bucket, device);
  }
}

void Executor::run_pass(const LocalProgram::Task& task) {
  const Instruction& it = program_.instructions[task.instruction];
  const int rank = program_.device_of(task.instruction) % plan_.tensor_parallel;
  StageWorker& worker =
      *this->worker({.stage = it.stage, .replica = it.micro_batch % plan_.stages[it.stage].replicas, .rank = rank});
  Parcels taken, made;
  for (const int message : task.takes) {
    Parcel& parcel = taken[program_.messages[message].boundary] = std::exchange(parcels_[message], {});
    const Event* made_at = board_.end_of(program_.messages[message].from).get();
    for (c10::IValue& item : parcel) {
      if (item.isTensor()) item = this_stream().adopt(item.toTensor(), made_at);
    }
  }
  if (program_.goes_forward(it)) {
    made = worker.forward(step_, it.micro_batch, std::move(taken), it.step);
  } else if (it.action == Action::weight_grad) {
    worker.weight_gradient(step_, it.micro_batch, it.bucket);
  } else {
    made = worker.backward(step_, it.micro_batch, taken, it.action == Action::input_grad, it.step);
  }
  for (const int message : task.makes) parcels_[message] = std::move(made[program_.messages[message].boundary]);
  layer_records_[task.instruction] = worker.streams().take_records();
}

std::vector<StageState*> Executor::holders(int bucket, int device) const {
  std::vector<StageState*> states;
  for (const Worker& it : program_.workers) {
    if (it.device == device && contains(program_.buckets[bucket].stages, it.stage))
      states.push_back(&worker(it)->state());
  }
  return states;
}

void Executor::reduce(const Instruction& it, int device) {
  const int bucket = it.bucket;
  const auto states = holders(bucket, device);
  const at::Tensor& sums = states.front()->sums(bucket);
  if (const Sharding sharding = program_.buckets[bucket].sharding; sharding != Sharding::none) {
    transport_->reduce_scatter(it.team, device, sums, this_stream());
    if (sharding == Sharding::weights) states.front()->keep_own_sums(bucket);
    return;
  }
  for (std::size_t i = 1; i < states.size(); ++i) sums.add_(states[i]->sums(bucket));
  transport_->all_reduce(it.team, device, sums, this_stream());
  for (std::size_t i = 1; i < states.size(); ++i) states[i]->sums(bucket).copy_(sums);
}

// A bucket is counted by its first holder alone, or each shard by its own.
void Executor::sum_norm(int device) {
  at::Tensor& sum = squared_norms_[device] = at::zeros({1}, at::TensorOptions(this_stream().device()));
  for (const Worker& it : program_.workers) {
    for (int index = 0; index < count_of(program_.buckets) && it.device == device; ++index) {
      const Bucket& bucket = program_.buckets[index];
      const bool is_first = it.replica == 0 && (it.rank == 0 || !bucket.across_ranks);
      if (bucket.stages.front() != it.stage || (bucket.sharding == Sharding::none && !is_first)) continue;
      // In pieces, which bounds both the memory for the squares and the rounding of their sum.
      for (const at::Tensor& piece : worker(it)->state().gradients(index).split(1 << 22))
        sum.add_(piece.square().sum());
    }
  }
  transport_->all_reduce(program_.norm_team, device, sum, this_stream());
}

void Executor::update(int bucket, int device) {
  kernels::Update update = step_.update;
  if (program_.norm_team >= 0) update.squared_norm = squared_norms_[device].data_ptr<float>();
  for (StageState* state : holders(bucket, device)) state->update(bucket, update);
}

IssuedStep Executor::collect() {
  IssuedStep step{.input = std::exchange(step_, {}), .ends = ends_, .squared_norm = squared_norms_.front()};
  for (const Worker& it : program_.workers) {
    StageWorker* local = worker(it);
    step.peaks.push_back(local != nullptr ? local->take_peaks() : SentPeaks());
    if (local != nullptr) std::ranges::move(local->take_losses(), std::back_inserter(step.losses));
  }
  for (int index = 0; index < count_of(program_.instructions); ++index) {
    if (!board_.end_of(index)) continue;
    step.parts.push_back({index, board_.start_of(index), board_.end_of(index)});
    for (const LayerStreams::Record& it : layer_records_[index])
      step.parts.push_back({index, it.start, it.end, it.stream});
  }
  for (const int index : local_.handed_over) {
    const Instruction& it = program_.instructions[index];
    const Message& message = program_.messages[it.message];
    const EventPtr& moment = it.action == Action::send ? board_.end_of(message.from) : board_.start_of(message.to);
    if (moment) step.parts.push_back({.instruction = index, .start = moment, .end = moment, .ran = false});
  }
  return step;
}

std::optional<Division> Executor::division_of(int index, int rank) const {
  std::optional<Division> division = ranks_.empty() ? std::nullopt : ranks_.begin()->second.model.divisions[index];
  if (division) division->rank = rank;
  return division;
}

bool Executor::reads_inputs(int micro_batch) const {
  return std::ranges::any_of(program_.workers, [&](const Worker& it) {
    return it.replica == micro_batch % plan_.stages[it.stage].replicas && worker(it) != nullptr &&
           worker(it)->reads_inputs();
  });
}

void Executor::abort() {
  board_.abort();
  transport_->abort();
}

}  // namespace stagecraft
