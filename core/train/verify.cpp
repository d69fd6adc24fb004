#include "core/train/verify.h"

#include <span>

#include "core/base/indices.h"
#include "core/data/loader.h"
#include "core/engine/engine.h"

namespace stagecraft {
namespace {

/// One tensor of the state, on the root. The moments are float32, and empty unless AdamW keeps them.
struct KeptBytes {
  std::vector<std::byte> value, first_moment, second_moment;
};

/// Empty if the optimizer keeps nothing of that name.
std::vector<std::byte> read_moment(const Engine& engine, const Setup& setup, int index, std::string_view name) {
  const auto names = optimizer_slots(setup.request.recipe);
  const auto slot = static_cast<Slot>(std::ranges::find(names, name) - names.begin());
  if (slot == count_of(names)) return {};
  Cluster& cluster = setup.backend->cluster();
  const int holder = engine.holder_of(index);
  std::string own;
  if (cluster.rank() == holder) {
    own.resize(setup.job.model->nodes.dag.state[index].elements * sizeof(float));
    engine.copy_state(index, slot, DType::float32, std::as_writable_bytes(std::span(own)));
  }
  if (holder != 0) own = cluster.gather(own)[holder];
  const auto bytes = std::as_bytes(std::span(own)).first(cluster.is_root() ? own.size() : 0);
  return {bytes.begin(), bytes.end()};
}

std::vector<KeptBytes> train_briefly(const Setup& setup, const Plan& plan, std::int64_t steps) {
  const Recipe& recipe = setup.request.recipe;
  Loader loader(setup.job.data, {Split::train, plan.batch, recipe.shuffle, recipe.augment,
                                 setup.job.model->fixed_samples > 0, recipe.seed});
  Engine engine(setup.job.model, plan, program_of(setup.profile, plan, recipe), recipe, setup.backend,
                {.stall_seconds = 600});
  // Steps that loss scaling skips change nothing, and would let any plan pass.
  for (std::int64_t step = 0, done = 0; done < steps; done = ++step - engine.loss_scale().skipped_steps)
    engine.train(loader.next(), step, learning_rate(recipe, done, steps));
  std::vector<KeptBytes> state;
  for (const DagState& facts : setup.job.model->nodes.dag.state) {
    const int index = count_of(state);
    state.push_back({engine.read_state(index)});
    if (!facts.trained || facts.readers.empty()) continue;
    state.back().first_moment = read_moment(engine, setup, index, "exp_avg");
    state.back().second_moment = read_moment(engine, setup, index, "exp_avg_sq");
  }
  return state;
}

std::vector<double> moments_in(const std::vector<std::byte>& bytes) {
  return bytes.empty() ? std::vector<double>() : numbers_in(bytes, DType::float32);
}

}  // namespace

std::vector<StageDifference> verify(const Setup& setup, const Plan& plan, std::int64_t steps) {
  const Model& model = *setup.job.model;
  // Its one lane gets as many cores as a lane of the plan, since their number decides the order of sums.
  const Plan single{.stage_of = std::vector<int>(plan.stage_of.size()),
                    .stages = {{}},
                    .devices = plan.devices,
                    .batch = plan.batch,
                    .micro_batches = plan.micro_batches,
                    .stage_streams = plan.stage_streams,
                    .precision = plan.precision};
  const std::vector<KeptBytes> got = train_briefly(setup, plan, steps), wanted = train_briefly(setup, single, steps);
  if (!setup.backend->cluster().is_root()) return {};

  return compare_runs(model.nodes.dag, plan, [&](int index) {
    const DType type = model.graph.values[model.graph.state[index].value].type.dtype;
    return TrainedTensor{.start = numbers_in(initial_state(model, index), type),
                         .got = numbers_in(got[index].value, type),
                         .wanted = numbers_in(wanted[index].value, type),
                         .got_mean = moments_in(got[index].first_moment),
                         .wanted_mean = moments_in(wanted[index].first_moment),
                         .wanted_square = moments_in(wanted[index].second_moment)};
  });
}

}  // namespace stagecraft
