#include "core/train/verify.h"

#include <span>

#include <unistd.h>
#include <fstream>
#include "core/base/files.h"
#include "core/base/indices.h"
#include "core/data/loader.h"
#include "core/engine/engine.h"

namespace stagecraft {
namespace {

/// Runs of bytes in a file without a name, which goes when this does.
class Spill {
 public:
  Spill() {
    const std::filesystem::path path = cache_folder() / fmt::format("verify-{}", getpid());
    std::filesystem::create_directories(path.parent_path());
    file_.open(path, std::ios::in | std::ios::out | std::ios::trunc | std::ios::binary);
    std::filesystem::remove(path);
  }

  void add(const std::vector<std::byte>& bytes) {
    ends_.push_back(ends_.back() + std::ssize(bytes));
    if (!file_.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes)).flush())
      reject("{}: has no room for the weights that are compared. Free some.", cache_folder().string());
  }
  std::vector<double> numbers(int index, DType type) {
    std::vector<std::byte> bytes(ends_[index + 1] - ends_[index]);
    if (!file_.seekg(ends_[index]).read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes)))
      throw std::runtime_error("The weights that are compared cannot be read back.");
    return bytes.empty() ? std::vector<double>() : numbers_in(std::move(bytes), type);
  }

 private:
  std::fstream file_;
  std::vector<std::int64_t> ends_{0};
};

/// What is kept of each tensor of the state, in this order. The moments are empty unless AdamW keeps them.
enum KeptPart { kValue, kFirstMoment, kSecondMoment, kKeptParts };

Spill train_briefly(const Setup& setup, const Plan& plan, std::int64_t steps) {
  const Recipe& recipe = setup.request.recipe;
  Loader loader(setup.job.data, {Split::train, plan.batch, recipe.shuffle, recipe.augment,
                                 setup.job.model->fixed_samples > 0, recipe.seed});
  Engine engine(setup.job.model, plan, program_of(setup.profile, plan, recipe), recipe, setup.backend,
                {.stall_seconds = 600});
  // Steps that loss scaling skips change nothing, and would let any plan pass.
  for (std::int64_t step = 0, done = 0; done < steps; done = ++step - engine.loss_scale().skipped_steps)
    engine.train(loader.next(), step, learning_rate(recipe, done, steps));
  Spill kept;
  const auto slots = optimizer_slots(recipe);
  for (int index = 0; index < count_of(setup.job.model->graph.state); ++index) {
    const DagState& facts = setup.job.model->nodes.dag.state[index];
    kept.add(is_changed(*setup.job.model, index) ? engine.read_state(index) : std::vector<std::byte>());
    for (const std::string_view name : {"exp_avg", "exp_avg_sq"}) {
      const auto slot = static_cast<Slot>(std::ranges::find(slots, name) - slots.begin());
      const bool exists = facts.trained && !facts.readers.empty() && slot < slot_count(recipe, facts.matrix);
      kept.add(exists ? engine.read_state(index, slot) : std::vector<std::byte>());
    }
  }
  return kept;
}

}  // namespace

Plan reference_plan(const Setup& setup, const Plan& plan) {
  // Its one lane gets as many cores as a lane of the plan, since their number decides the order of sums.
  Plan single{.stage_of = std::vector<int>(plan.stage_of.size()),
              .stages = {{}},
              .devices = plan.devices,
              .batch = plan.batch,
              .micro_batches = plan.micro_batches,
              .stage_streams = plan.stage_streams,
              .precision = plan.precision};
  const double limit = memory_limit(setup.profile.machine, plan);
  const Recipe& recipe = setup.request.recipe;
  for (const bool recompute : {false, true}) {
    single.stages.front().recompute = recompute;
    if (plan.devices == 1 || predict(setup.profile, single, recipe).peak_memory_bytes.front() <= limit) return single;
  }
  // A plain pipeline and sharding alone share no way of dividing the model.
  const PlanRequest both{.devices = plan.devices,
                         .micro_batches = plan.micro_batches,
                         .memory = limit,
                         .cuda_graphs = false,
                         .tensor_parallel = 1};
  PlanRequest pipeline = both, sharded = both;
  pipeline.stages = plan.devices;
  pipeline.schedule = plan.schedule == "1f1b" && count_of(plan.stages) == plan.devices ? "zb-h1" : "1f1b";
  sharded.stages = 1;
  sharded.replicas = {plan.devices};
  sharded.shard_weights = true;
  for (const PlanRequest& request :
       plan.stages.size() > 1 ? std::array{sharded, pipeline} : std::array{pipeline, sharded}) {
    try {
      Plan other = make_plan(setup.profile, request, settled(setup.request, plan, setup.profile.dag).recipe).plan;
      if (other.stages.size() > 1 || plan.stages.size() > 1 || plan.tensor_parallel > 1) return other;
    } catch (const InputError&) {
      continue;
    }
  }
  refuse("no-reference",
         "Neither one device nor a second plan can hold the model, so there is nothing to compare with. Give a smaller "
         "@batch, or more @devices.");
}

std::vector<StageDifference> verify(const Setup& setup, const Plan& plan, const Plan& reference, std::int64_t steps) {
  const Model& model = *setup.job.model;
  Spill got = train_briefly(setup, plan, steps), wanted = train_briefly(setup, reference, steps);
  if (!setup.backend->cluster().is_root()) return {};
  return compare_runs(model.nodes.dag, plan, [&](int index) {
    const DType type = model.graph.values[model.graph.state[index].value].type.dtype;
    const int first = kKeptParts * index;
    return TrainedTensor{.start = numbers_in(initial_state(model, index), type),
                         .got = got.numbers(first + kValue, type),
                         .wanted = wanted.numbers(first + kValue, type),
                         .got_mean = got.numbers(first + kFirstMoment, DType::float32),
                         .wanted_mean = wanted.numbers(first + kFirstMoment, DType::float32),
                         .wanted_square = wanted.numbers(first + kSecondMoment, DType::float32)};
  });
}

}  // namespace stagecraft
