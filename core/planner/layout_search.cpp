#include "core/planner/layout_search.h"

#include <cmath>
#include <numeric>
#include "core/base/indices.h"
#include "core/model/blocks.h"
#include "core/planner/alternatives.h"
#include "core/planner/layout_estimates.h"
#include "core/planner/layouts.h"
#include "core/schedule/placement.h"

namespace stagecraft {
namespace {

// Work is counted, not timed, in simulated passes.
constexpr double kLayoutBudget = 6e5;
constexpr int kShortStep = 256, kRefits = 4, kLeanTrials = 8, kFewestLayouts = 8;
// The estimates' memory may be so much too high.
constexpr double kMemoryDoubt = 1.15;

class LayoutSearch {
 public:
  LayoutSearch(const Profile& profile, const Brief& options, const Recipe& recipe, const std::stop_token& stop)
      : profile_(profile),
        options_(options),
        recipe_(recipe),
        stop_(stop),
        estimator_(profile, options, recipe),
        limit_(memory_limit(profile.machine, options.memory)) {}

  std::optional<PlanResult> run(const std::function<void(double)>& progress) {
    const std::vector<Plan> layouts = regular_layouts(profile_, options_, recipe_);
    std::vector<LayoutEstimate> estimates = estimated(layouts, false);
    if (estimates.empty()) return std::nullopt;
    std::ranges::stable_sort(estimates, {}, &LayoutEstimate::seconds);
    for (const LayoutEstimate& it : estimates) {
      const bool has_fit = !tried_.empty() && best().fits;
      if (!tried_.empty() && (stop_.stop_requested() || spent_ > (has_fit ? 1 : 3) * kLayoutBudget)) break;
      if (has_fit && count_of(tried_) >= kFewestLayouts && it.seconds > best().step_seconds) break;
      if (it.peak_bytes <= kMemoryDoubt * limit_) tried_.push_back(refitted(it));
      if (progress) progress(std::min(1.0, spent_ / kLayoutBudget));
    }
    if (tried_.empty() || !best().fits) seek_a_fit(estimates, layouts);
    std::map<Alternative::Kind, Outcome> recipes;
    if (best().fits && !stop_.stop_requested()) recipes = expert_recipes(estimates);

    PlanResult result{best().plan, predict(profile_, best().plan, recipe_)};
    const std::vector<double>& loads = result.simulation.stage_loads;
    result.bottleneck_seconds = std::ranges::max(loads);
    result.lower_bound_seconds = std::min(result.bottleneck_seconds, least_bottleneck(result.plan));
    result.optimal = loads.size() == 1;
    if (result.optimal) result.lower_bound_seconds = result.bottleneck_seconds;
    if (best().fits) result.alternatives = alternatives_among(best(), tried_, recipes, profile_.machine);
    return result;
  }

 private:
  static bool is_better(const Outcome& a, const Outcome& b) {
    if (a.fits != b.fits) return a.fits;
    return a.fits ? a.step_seconds < b.step_seconds * (1 - kTieMargin) : a.peak_memory_bytes < b.peak_memory_bytes;
  }
  const Outcome& best() const { return *std::ranges::min_element(tried_, is_better); }

  double least_bottleneck(const Plan& plan) const {
    CostModel costs(profile_, plan);
    return total_seconds(costs.costs(divide_up(plan.batch, plan.micro_batches))) / count_of(plan.stages) /
           most_replicas(plan);
  }

  /// A layout that must recompute is also tried with the selective kind.
  std::vector<LayoutEstimate> estimated(const std::vector<Plan>& layouts, bool lean) {
    std::vector<LayoutEstimate> all;
    for (Plan layout : layouts) {
      auto estimate = estimator_.estimate(layout, lean);
      if (!estimate) continue;
      const bool recomputes = std::ranges::max(estimate->recomputed) > 0 && estimate->peak_bytes <= limit_;
      all.push_back(std::move(*estimate));
      layout.selective = true;
      if (recomputes && !lean && !options_.selective && leaves_recomputation_open(options_))
        all.push_back(*estimator_.estimate(layout, lean));
    }
    return all;
  }

  /// Simulates it, and corrects each row's recomputation by what is left or lacking of its memory.
  Outcome refitted(LayoutEstimate estimate) {
    std::optional<Outcome> kept;
    std::vector<int> too_few(estimate.blocks.size(), -1);
    for (int round = 0; round < kRefits; ++round) {
      const Plan plan = estimator_.completed(estimate);
      const Simulation simulation = predict(profile_, plan, recipe_, kShortStep);
      spent_ += 2.0 * count_of(profile_.dag.nodes) + static_cast<double>(simulation.trace.spans.size()) / 4;
      const double peak = std::ranges::max(simulation.peak_memory_bytes);
      const Outcome outcome{plan, simulation.step_seconds, peak, simulation.breakdown, peak <= limit_};
      if (!kept || is_better(outcome, *kept)) kept = outcome;
      if (!leaves_recomputation_open(options_) || (kept->fits && is_beaten(*kept))) break;
      const Placement placement = place(plan);
      std::vector<int> next = estimate.recomputed;
      for (int stage = 0; stage < count_of(plan.stages); ++stage) {
        const int row = placement.row_of[stage], now = estimate.recomputed[row];
        const double excess = simulation.peak_memory_bytes[placement.lanes[stage].front().device] - limit_;
        if (excess > 0) too_few[row] = now;
        const double wanted = excess > 0 && round + 2 == kRefits && !kept->fits
                                  ? kUnlimited
                                  : now + std::ceil(excess / estimate.bytes_per_block[row]);
        next[row] =
            static_cast<int>(std::min<double>(std::max<double>(wanted, too_few[row] + 1), estimate.blocks[row]));
      }
      if (next == estimate.recomputed) break;
      estimate.recomputed = std::move(next);
    }
    return *kept;
  }

  /// By more than less recomputation could make up for.
  bool is_beaten(const Outcome& it) const {
    constexpr double kMostGain = 1.1;
    return !tried_.empty() && best().fits && it.step_seconds > kMostGain * best().step_seconds;
  }

  void seek_a_fit(std::vector<LayoutEstimate> estimates, const std::vector<Plan>& layouts) {
    std::ranges::move(estimated(layouts, true), std::back_inserter(estimates));
    std::ranges::stable_sort(estimates, {}, &LayoutEstimate::peak_bytes);
    for (int index = 0; index < std::min(kLeanTrials, count_of(estimates)) && (tried_.empty() || !best().fits); ++index)
      tried_.push_back(refitted(estimates[index]));
  }

  /// The most promising layout of each kind that the options allow, or else its leanest.
  std::map<Alternative::Kind, Outcome> expert_recipes(const std::vector<LayoutEstimate>& estimates) {
    int widest = 1;
    for (const LayoutEstimate& it : estimates) widest = std::max(widest, it.plan.tensor_parallel);
    std::map<Alternative::Kind, const LayoutEstimate*> chosen;
    const auto rank = [&](const LayoutEstimate* it) {
      return std::pair(std::max(it->peak_bytes, limit_), it->seconds);
    };
    for (const LayoutEstimate& it : estimates) {
      const Plan& plan = it.plan;
      const bool gathers = plan.sharding == Sharding::weights,
                 is_usual = plan.schedule == "1f1b" || plan.schedule == "interleaved";
      std::optional<Alternative::Kind> kind;
      if (plan.tensor_parallel == 1 && plan.stages.size() == 1 && gathers) kind = Alternative::Kind::sharded;
      if (plan.tensor_parallel == widest && widest > 1 && !gathers && is_usual) kind = Alternative::Kind::megatron;
      if (plan.tensor_parallel == 1 && most_replicas(plan) == 1 && plan.stages.size() > 1 && plan.schedule == "1f1b")
        kind = Alternative::Kind::pipeline;
      if (kind && (!chosen.contains(*kind) || rank(&it) < rank(chosen[*kind]))) chosen[*kind] = &it;
    }
    std::map<Alternative::Kind, Outcome> recipes;
    for (const auto& [kind, estimate] : chosen) recipes.emplace(kind, tried_.emplace_back(refitted(*estimate)));
    return recipes;
  }

  const Profile& profile_;
  const Brief& options_;
  const Recipe& recipe_;
  const std::stop_token& stop_;
  LayoutEstimator estimator_;
  double limit_;
  std::vector<Outcome> tried_;
  double spent_ = 0;
};

}  // namespace

bool is_large(const Profile& profile) {
  constexpr std::int64_t kBillion = 1'000'000'000;
  return profile.machine.cores == 0 && block_count(profile.dag) > 1 && parameter_count(profile.dag) >= kBillion;
}

std::optional<PlanResult> search_layouts(const Profile& profile, const Brief& options, const Recipe& recipe,
                                         const std::stop_token& stop, const std::function<void(double)>& progress) {
  return LayoutSearch(profile, options, recipe, stop).run(progress);
}

}  // namespace stagecraft
