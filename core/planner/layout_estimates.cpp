#include "core/planner/layout_estimates.h"

#include <cmath>
#include <numeric>
#include "core/base/indices.h"
#include "core/plan/framework.h"
#include "core/schedule/generators.h"
#include "core/schedule/placement.h"
#include "core/simulate/split_costs.h"

namespace stagecraft {
namespace {

constexpr double kLeastGainOfFinerCuts = 0.01;

int samples_of(const Plan& plan) { return divide_up(plan.batch, plan.micro_batches); }
int rounds_of(const Plan& plan) { return divide_up(plan.micro_batches, plan.stages.front().replicas); }

}  // namespace

LayoutEstimator::LayoutEstimator(const Profile& profile, const Brief& options, const Recipe& recipe)
    : profile_(profile), options_(options), recipe_(recipe), positions_(cut_positions(profile.dag)), blocks_begun_{0} {
  for (const DagNode& node : profile.dag.nodes) blocks_begun_.push_back(std::max(blocks_begun_.back(), node.block + 1));
}

int LayoutEstimator::blocks_between(int first, int end) const {
  const int block = profile_.dag.nodes[first].block;
  return blocks_begun_[end] - blocks_begun_[first] + (block >= 0 && block < blocks_begun_[first] ? 1 : 0);
}

const LayoutEstimator::Sums& LayoutEstimator::sums_for(const Plan& layout) {
  const auto [entry, is_new] = sums_.try_emplace(
      {layout.tensor_parallel, samples_of(layout), weight_share(layout) < 1 && layout.sharding == Sharding::weights});
  Sums& sums = entry->second;
  if (!is_new) return sums;
  const Dag& dag = profile_.dag;
  const TensorSplit* split = split_of(dag, layout.tensor_parallel);
  const Costs costs = costs_of_rank(profile_, layout, samples_of(layout));
  const std::array columns{&sums.seconds,     &sums.repeated_seconds, &sums.repeated_selectively,
                           &sums.block_saved, &sums.other_saved,      &sums.products};
  for (auto* column : columns) column->resize(dag.nodes.size() + 1);
  sums.resident.resize(dag.nodes.size() + 1);
  const std::vector<bool> repeated = repeated_selectively(dag, layout.framework);
  const auto add_repeated = [&](int node, double seconds, bool is_kept) {
    if (dag.nodes[node].block < 0) return;
    sums.repeated_seconds[node + 1] += seconds;
    sums.repeated_selectively[node + 1] += is_kept ? 0 : seconds;
  };
  for (int node = 0; node < count_of(dag.nodes); ++node) {
    const NodeCost& cost = costs.nodes[node];
    sums.seconds[node + 1] = cost.total();
    add_repeated(node, cost.forward, !repeated[node]);
    (dag.nodes[node].block >= 0 ? sums.block_saved : sums.other_saved)[node + 1] = cost.saved_bytes;
    sums.scratch = std::max(sums.scratch, cost.scratch_bytes);
  }
  const Ring group = ring_of(profile_.machine, layout, 0, layout.tensor_parallel, 1);
  for (const Collective& it : split != nullptr ? split->collectives : std::vector<Collective>()) {
    const double seconds = seconds_of(it, group, layout, samples_of(layout));
    sums.seconds[it.node + 1] += (it.gradient ? 2 : 1) * seconds;
    add_repeated(it.node, seconds, false);
  }
  for (int tensor = 0; tensor < count_of(dag.tensors); ++tensor) {
    const DagTensor& it = dag.tensors[tensor];
    const DagNode& maker = dag.nodes[it.producer];
    if (maker.block >= 0 && !repeated[it.producer]) sums.products[it.producer + 1] += costs.tensor_bytes[tensor];
    if (maker.block == 0 && !it.readers.empty() && dag.nodes[it.readers.back()].block != 0)
      sums.crossing += costs.tensor_bytes[tensor];
  }
  for (int index = 0; index < count_of(dag.state); ++index) {
    const DagState& it = dag.state[index];
    if (!it.readers.empty())
      sums.resident[it.readers.front() + 1].add(resident_parts(profile_, it, layout, recipe_),
                                                split != nullptr ? split->state[index] : 1);
  }
  for (auto* column : columns) std::partial_sum(column->begin(), column->end(), column->begin());
  for (std::size_t at = 1; at < sums.resident.size(); ++at) sums.resident[at].add(sums.resident[at - 1]);
  return sums;
}

// A few micro-batches for each row fill any of the schedules that are tried.
const LayoutEstimator::Flights& LayoutEstimator::flights_for(const Plan& layout) {
  const int stages = count_of(layout.stages), replicas = layout.stages.front().replicas;
  const Generator& generator = find_generator(layout.schedule);
  const int rows =
      generator.row_of != nullptr ? std::min(stages, layout.devices / (layout.tensor_parallel * replicas)) : stages;
  const int count = layout.schedule == "gpipe" ? rounds_of(layout) : std::min(rounds_of(layout), 4 * rows);
  const auto [entry, is_new] = flights_.try_emplace({layout.schedule, stages, rows, count});
  Flights& it = entry->second;
  if (!is_new) return it;
  it.row_of.resize(stages);
  it.by_stage.resize(stages);
  std::vector<int> in_stage(stages);
  for (const auto& row :
       generator.generate({rows, count, std::vector<int>(stages, 1), std::vector<PassCosts>(stages)}).rows) {
    int held = 0, deferred = 0, most = 0, most_deferred = 0;
    for (const Pass& pass : row) {
      it.row_of[pass.stage] = count_of(it.held);
      const int change = pass.action == Action::forward ? 1 : pass.action == Action::input_grad ? 0 : -1;
      most = std::max(most, held += change);
      most_deferred = std::max(most_deferred, deferred += pass.action == Action::input_grad    ? 1
                                                          : pass.action == Action::weight_grad ? -1
                                                                                               : 0);
      in_stage[pass.stage] += pass.action == Action::forward ? 1 : pass.action == Action::weight_grad ? 0 : -1;
      it.by_stage[pass.stage] = std::max(it.by_stage[pass.stage], in_stage[pass.stage]);
    }
    it.held.push_back(most - most_deferred);
    it.deferred.push_back(most_deferred);
  }
  return it;
}

std::vector<double> LayoutEstimator::assess(LayoutEstimate& estimate) {
  const Plan& plan = estimate.plan;
  const Sums& sums = sums_for(plan);
  const Flights& flights = flights_for(plan);
  const int rows = count_of(flights.held), replicas = plan.stages.front().replicas;
  struct Row {
    double stages = 0, seconds = 0, repeated = 0, fixed_bytes = 0, block_saved = 0, kept = 0, parameters = 0;
    int blocks = 0, given = 0;
  };
  std::vector<Row> all(rows);
  for (int stage = 0; stage < count_of(plan.stages); ++stage) {
    const int first = estimate.cuts[stage], end = estimate.cuts[stage + 1], blocks = blocks_between(first, end);
    const auto within = [&](const std::vector<double>& column) { return column[end] - column[first]; };
    MemoryBreakdown whole = sums.resident[end];
    whole.add(sums.resident[first], -1);
    // Two blocks are gathered at a time.
    const double rooms =
        plan.sharding == Sharding::weights ? 2 * (whole.weights + whole.gradients) / std::max(2, blocks) : 0;
    const StageSettings& settings = plan.stages[stage];
    Row& row = all[flights.row_of[stage]];
    ++row.stages;
    row.seconds += within(sums.seconds);
    row.repeated += within(plan.selective ? sums.repeated_selectively : sums.repeated_seconds);
    row.fixed_bytes +=
        sharded(whole, plan.sharding, replicas).total() + rooms + flights.by_stage[stage] * within(sums.other_saved);
    row.block_saved += within(sums.block_saved);
    row.kept += blocks * sums.crossing + (plan.selective ? within(sums.products) : 0);
    row.parameters += whole.weights;
    row.blocks += blocks;
    row.given += recomputed_count(settings, blocks);
  }
  const double limit = memory_limit(profile_.machine, plan);

  std::vector<double> slowdowns;
  double busiest = 0, parameters = 0;
  for (int index = 0; index < rows; ++index) {
    const Row& row = all[index];
    const int deferred = plan.sharding == Sharding::weights ? 0 : flights.deferred[index];
    // What waits for a weight gradient is there whether it was recomputed or not.
    const double in_flight = (flights.held[index] + flights.deferred[index] - deferred) / row.stages,
                 blocks = std::max(1, row.blocks);
    const double plain = row.fixed_bytes + sums.scratch + (in_flight + deferred / row.stages) * row.block_saved;
    const double saving = std::max(1.0, in_flight * (row.block_saved - row.kept) / blocks),
                 running = row.block_saved / blocks;
    const double wanted = plain <= limit ? 0 : std::ceil((plain + running - limit) / saving);
    const int count =
        leaves_recomputation_open(options_) ? static_cast<int>(std::min<double>(wanted, row.blocks)) : row.given;
    estimate.blocks.push_back(row.blocks);
    estimate.recomputed.push_back(count);
    estimate.bytes_per_block.push_back(saving);
    estimate.peak_bytes = std::max(estimate.peak_bytes, plain + (count > 0 ? running : 0) - count * saving);
    slowdowns.push_back(1 + (row.seconds > 0 ? row.repeated * count / blocks / row.seconds : 0));
    busiest = std::max(busiest, row.seconds * slowdowns.back());
    parameters = std::max(parameters, row.parameters);
  }
  estimate.seconds = step_seconds(estimate, busiest, parameters);
  std::vector<double> factors;
  for (const int row : flights.row_of) factors.push_back(slowdowns[row]);
  return factors;
}

// It errs on the low side, so that no layout is passed over that would have won.
double LayoutEstimator::step_seconds(const LayoutEstimate& estimate, double busiest, double parameter_bytes) {
  const Plan& plan = estimate.plan;
  const Machine& machine = profile_.machine;
  const int rows = count_of(estimate.blocks), replicas = plan.stages.front().replicas, degree = plan.tensor_parallel;
  const bool gathers = plan.sharding == Sharding::weights;
  const double turns = static_cast<double>(plan.stages.size()) / rows;
  const double ring =
      ring_of(machine, plan, 0, replicas, replicas_adjoin(plan) ? degree : degree * rows).seconds(parameter_bytes);
  const int span = degree * (replicas_adjoin(plan) ? replicas : 1);
  const Ring link = ring_of(machine, plan, 0, rows, span);
  const double message = rows > 1 ? sums_for(plan).crossing / link.bandwidth : 0;
  const double pace = std::max({busiest, gathers ? (1 + 2 * weight_share(plan)) * ring : 0, 2 * turns * message});
  const double waiting = gathers || plan.schedule.find("zb") == std::string::npos ? 1
                         : plan.schedule == "zb-v"                                ? 0.1
                                                                                  : 1.0 / 3;
  const double update = parameter_bytes / (plan.sharding != Sharding::none ? replicas : 1) / machine.update_rate;
  // With few micro-batches, nothing hides the way of one through all stages.
  const double filling = std::max((rows - 1) * waiting / turns, 0.6 * rows - rounds_of(plan));
  return rounds_of(plan) * pace + 0.9 * filling * busiest + (gathers ? 0 : 1.5 * ring) + update;
}

std::optional<LayoutEstimate> LayoutEstimator::estimate(const Plan& layout, bool lean) {
  const Sums& sums = sums_for(layout);
  std::vector<double> loads = sums.seconds;
  for (std::size_t at = 0; lean && at < loads.size(); ++at)
    loads[at] =
        sharded(sums.resident[at], layout.sharding, layout.stages.front().replicas).total() + sums.other_saved[at];
  const double limit = memory_limit(profile_.machine, layout);
  const auto rank = [&](const LayoutEstimate& it) { return std::pair(std::max(it.peak_bytes, limit), it.seconds); };
  std::optional<LayoutEstimate> best;
  for (const auto* positions : {&positions_.between_blocks, &positions_.finer}) {
    if (positions == &positions_.finer && has_own_models(layout.framework)) break;
    std::vector<double> factors(layout.stages.size(), 1);
    // The stages that recompute are slower, and so get less.
    for (int round = 0; round < (lean ? 1 : 3); ++round) {
      auto cuts = even_cuts(*positions, loads, factors);
      if (!cuts) break;
      LayoutEstimate trial{layout, std::move(*cuts)};
      std::vector<double> next = assess(trial);
      const bool is_settled = next == factors;
      factors = std::move(next);
      const double margin = best && positions == &positions_.finer ? 1 + kLeastGainOfFinerCuts : 1;
      if (!best || std::pair(rank(trial).first, trial.seconds * margin) < rank(*best)) best = std::move(trial);
      if (is_settled) break;
    }
  }
  return best;
}

Plan LayoutEstimator::completed(const LayoutEstimate& estimate) const {
  Plan plan = estimate.plan;
  for (int stage = 0; stage < count_of(plan.stages); ++stage) plan.stage_of.resize(estimate.cuts[stage + 1], stage);
  if (!leaves_recomputation_open(options_)) return plan;
  std::vector<int> left = estimate.recomputed;
  const std::vector<int> row_of = place(plan).row_of;
  // A row's first stages hold their micro-batches longest.
  for (int stage = 0; stage < count_of(plan.stages); ++stage) {
    const int blocks = blocks_between(estimate.cuts[stage], estimate.cuts[stage + 1]),
              count = std::min(left[row_of[stage]], blocks);
    left[row_of[stage]] -= count;
    plan.stages[stage].recompute = count > 0;
    plan.stages[stage].recomputed_blocks = count < blocks ? count : 0;
  }
  if (has_own_models(plan.framework) && recomputing_stages(plan) > 0) {
    // These have one setting for all stages.
    const auto count_in = [](const StageSettings& it) { return recomputed_count(it, kMaxNodes); };
    const int most = count_in(std::ranges::max(plan.stages, {}, count_in));
    for (StageSettings& stage : plan.stages)
      stage = {stage.replicas, 1, true, plan.framework == Framework::megatron && most < kMaxNodes ? most : 0};
  }
  plan.selective &= recomputing_stages(plan) > 0 || options_.selective.has_value();
  return plan;
}

}  // namespace stagecraft
