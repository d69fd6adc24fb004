#include "core/planner/layouts.h"

#include "core/base/indices.h"
#include "core/plan/framework.h"
#include "core/plan/validity.h"
#include "core/planner/candidates.h"
#include "core/schedule/generators.h"
#include "core/simulate/cost_model.h"

namespace stagecraft {
namespace {

constexpr int kLargestMicroBatch = 8, kMostTurns = 8;

bool asks_for_more(const Profile& profile, const Brief& options) {
  const auto has_streams = [](int count) { return count > 1; };
  return !options.stage_nodes.empty() || !options.cut_after.empty() || !options.pinned.empty() || options.module_cuts ||
         options.objective != Objective::step_time || options.schedule == kCsvSchedule ||
         !all_equal(options.replicas) || options.stage_streams > 1 ||
         std::ranges::any_of(options.layer_streams, has_streams) || !options.device_order.empty() ||
         !all_equal(options.speeds.empty() ? profile.machine.speeds : options.speeds) ||
         profile.costs.front().samples == 0 || std::ranges::any_of(profile.dag.state, &DagState::changing);
}

class LayoutLister {
 public:
  LayoutLister(const Profile& profile, const Brief& options, const Recipe& recipe)
      : profile_(profile),
        options_(options),
        stages_(fixed_stage_count(options)),
        divides_(recipe.optimizer != Optimizer::muon) {}

  std::vector<Plan> run() {
    for (const int degree : degrees()) {
      const int groups = *options_.devices / degree;
      for (int replicas = 1; replicas <= groups; ++replicas) {
        const int length = std::min(groups / replicas, stages_.value_or(groups));
        const bool is_wanted = options_.replicas.empty()
                                   ? replicas == groups / length && (groups % length == 0 || stages_)
                                   : replicas == options_.replicas.front();
        if (is_wanted) add_schedules(degree, length, replicas);
      }
    }
    const auto is_alone = [](const Plan& it) { return most_replicas(it) == 1; };
    if (sharding_of(options_) != Sharding::none && !std::ranges::all_of(plans_, is_alone))
      std::erase_if(plans_, is_alone);
    const auto is_beyond = [&](const Plan& it) { return !beyond_framework(profile_.dag, it).empty(); };
    if (!std::ranges::all_of(plans_, is_beyond)) std::erase_if(plans_, is_beyond);
    return std::move(plans_);
  }

 private:
  /// Unasked, a group stays within a node.
  std::vector<int> degrees() const {
    if (options_.tensor_parallel) return {*options_.tensor_parallel};
    const int width = profile_.machine.node_devices > 0 ? profile_.machine.node_devices : *options_.devices;
    std::vector<int> all{1};
    for (const TensorSplit& it : profile_.dag.splits) {
      if (divides_ && options_.cuda_graphs != true && width % it.degree == 0 && *options_.devices % it.degree == 0)
        all.push_back(it.degree);
    }
    return all;
  }

  /// Replicas lose nothing by sharding their optimizer.
  std::vector<Sharding> shardings(int replicas) const {
    const Sharding least = sharding_of(options_);
    if (replicas == 1 || !divides_ || least == Sharding::weights || options_.shard_optimizer == false) return {least};
    if (least == Sharding::optimizer || options_.shard_weights == false || options_.cuda_graphs == true)
      return {Sharding::optimizer};
    return {Sharding::optimizer, Sharding::weights};
  }

  std::vector<int> counts(int replicas) const {
    if (options_.micro_batches || profile_.fixed_samples > 0)
      return {micro_batch_candidates(options_, profile_.fixed_samples).front()};
    const int most = most_micro_batches(options_);
    std::vector<int> all;
    for (int samples = 1; samples <= kLargestMicroBatch; samples *= 2)
      all.push_back(std::min(most, replicas * divide_up(most, replicas * samples)));
    sort_unique(all);
    return all;
  }

  void add_schedules(int degree, int length, int replicas) {
    for (const Generator& generator : generators()) {
      const bool is_tried = generator.searched && generator.name != "gpipe" && (length > 1 || generator.name == "1f1b");
      if (options_.schedule ? generator.name != *options_.schedule : !is_tried) continue;
      const bool in_turns = generator.row_of != nullptr, is_v = generator.name.ends_with("-v");
      for (int turns = in_turns ? 2 : 1; turns <= (!in_turns ? 1 : is_v || stages_ ? 2 : kMostTurns); turns *= 2) {
        const int stages = stages_.value_or(length * turns);
        const bool suits =
            stages > length ? in_turns && (generator.searched || stages <= 2 * length) : !in_turns || options_.schedule;
        if (suits && stages <= count_of(profile_.dag.nodes)) add(degree, stages, replicas, generator.name);
      }
    }
  }

  void add(int degree, int stages, int replicas, std::string_view schedule) {
    Plan plan = layout_of(options_, profile_, *options_.devices, stages, replicas, 1);
    plan.schedule = schedule;
    plan.tensor_parallel = degree;
    for (const Sharding sharding : shardings(replicas)) {
      // Sharded weights defer no gradients.
      if (sharding == Sharding::weights && !options_.schedule && schedule.find("zb") != std::string_view::npos)
        continue;
      plan.sharding = sharding;
      for (const int count : counts(replicas)) {
        plan.micro_batches = count;
        if ((count >= replicas || !options_.replicas.empty()) && std::int64_t{count} * stages <= kMaxPasses)
          plans_.push_back(plan);
      }
    }
  }

  const Profile& profile_;
  const Brief& options_;
  std::optional<int> stages_;
  bool divides_;  ///< the optimizer allows weights to be divided
  std::vector<Plan> plans_;
};

}  // namespace

std::vector<Plan> regular_layouts(const Profile& profile, const Brief& options, const Recipe& recipe) {
  return asks_for_more(profile, options) ? std::vector<Plan>() : LayoutLister(profile, options, recipe).run();
}

}  // namespace stagecraft
