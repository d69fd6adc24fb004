#include "core/planner/planner.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <tuple>

#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/blocks.h"
#include "core/plan/framework.h"
#include "core/plan/validity.h"
#include "core/planner/alternatives.h"
#include "core/planner/layout_search.h"
#include "core/planner/micro_batches.h"
#include "core/planner/misfit.h"
#include "core/schedule/placement.h"

namespace stagecraft {
namespace {

// Work is counted, not timed, so that the same question always gets the same plan.
constexpr double kBudget = 4e6;
constexpr double kLargestTrial = kBudget / 6;
// A start whose rough time is so many times the best step is not tried, nor is a plan so slow varied further.
constexpr double kHopelessStart = 1.3;
constexpr double kHopelessPlan = 1.1;
// For the sake of the runners-up.
constexpr int kFewestStarts = 6;
constexpr int kFewestVaried = 12;
constexpr int kLightened = 5;

/// The search has found no plan that fits.
struct Misfit : InputError {
  using InputError::InputError;
};

/// A plan with more to it must win by more than rounding.
auto intricacy(const Plan& plan) {
  return std::tuple(recomputing_stages(plan), plan.stages.size(), place(plan).used_devices, plan.schedule != "1f1b",
                    plan.stage_streams * plan.stages.front().layer_streams * plan.sync_streams, plan.micro_batches,
                    plan.device_order.size(), plan.sharding);
}

bool better(const Outcome& a, const Outcome& b) {
  if (a.fits != b.fits) return a.fits;
  if (!a.fits) return a.peak_memory_bytes < b.peak_memory_bytes;
  if (std::abs(a.step_seconds - b.step_seconds) > kTieMargin * b.step_seconds) return a.step_seconds < b.step_seconds;
  return intricacy(a.plan) < intricacy(b.plan);
}

/// Simulates the layouts that promise most, and then varies the best plans one choice at a time.
class Planner {
 public:
  Planner(const Profile& profile, const SettledOptions& settled, const Recipe& recipe, const std::stop_token& stop,
          const std::function<void(double)>& progress)
      : profile_(profile),
        options_(settled.options),
        count_reason_(settled.count_reason),
        recipe_(recipe),
        stop_(stop),
        progress_(progress),
        variations_(profile, options_, recipe),
        cutter_(profile, options_, recipe, stop) {}

  PlanResult run() {
    std::vector<Plan> starts = variations_.starts();
    if (std::ranges::none_of(starts, [&](const Plan& it) { return cutter_.allows(count_of(it.stages)); }))
      cutter_.require(count_of(starts.front().stages));
    std::erase_if(starts, [&](const Plan& it) { return !cutter_.allows(count_of(it.stages)); });
    const auto is_beyond = [&](const Plan& it) { return !beyond_framework(profile_.dag, it).empty(); };
    keeps_to_framework_ = !std::ranges::all_of(starts, is_beyond);
    if (keeps_to_framework_) std::erase_if(starts, is_beyond);
    if (options_.objective == Objective::bottleneck) choose_order(starts);
    const Plan& first = starts.front();
    const bool is_limited = std::isfinite(memory_limit(profile_.machine, first));
    const bool settled = starts.size() == 1 && variations_.around(first, true).empty() &&
                         (!is_limited || variations_.around(first, false).empty());
    if (settled || cutter_.cost_of(first) > kLargestTrial) {
      PlanResult result = cutter_.lighten(cutter_.cut_fully(first));
      if (settled || cutter_.fits(result)) return checked(std::move(result), settled);
      offer(first, std::move(result));
    }
    for (int index = 0; index < count_of(starts) && (index == 0 || may_spend(kBudget / 2)); ++index) {
      if (index >= kFewestStarts && hopeless(variations_.rough_seconds(starts[index]), kHopelessStart)) break;
      attempt(starts[index]);
    }
    vary(kBudget);
    if (!best().fits) seek_a_fit();
    if (!best().fits) lighten_the_leanest();
    return checked(finish(), false);
  }

 private:
  struct Trial {
    Plan layout;
    Outcome outcome;
    bool varied = false;
  };

  bool may_spend(double budget) const { return cutter_.spent() < budget && !stop_.stop_requested(); }
  const Outcome& best() const { return trials_[best_index_].outcome; }
  bool is_worth_trying(const Plan& layout) const {
    return cutter_.allows(count_of(layout.stages)) &&
           std::ranges::find(trials_, layout, &Trial::layout) == trials_.end() &&
           (!keeps_to_framework_ || beyond_framework(profile_.dag, layout).empty());
  }
  bool hopeless(double seconds, double factor) const { return best().fits && seconds > factor * best().step_seconds; }

  void choose_order(std::vector<Plan>& starts) {
    std::vector<Plan> orders = variations_.reordered(starts.front());
    if (orders.empty()) return;
    orders.insert(orders.begin(), starts.front());
    const auto rank = [&](const Plan& plan) {
      const PlanResult result = cutter_.cut_quickly(plan);
      return std::pair(!cutter_.fits(result), result.bottleneck_seconds);
    };
    const std::vector<int> order = std::ranges::min(orders, {}, rank).device_order;
    for (Plan& plan : starts) plan.device_order = order;
  }

  void attempt(const Plan& layout) {
    if (!is_worth_trying(layout)) return;
    if (trials_.empty() || cutter_.cost_of(layout) <= kLargestTrial) offer(layout, cutter_.cut_quickly(layout));
  }

  void offer(const Plan& layout, PlanResult result) {
    trials_.push_back({layout, outcome_of(result, cutter_)});
    if (progress_) progress_(std::min(1.0, cutter_.spent() / kBudget));
    if (best_ && !better(trials_.back().outcome, best())) return;
    best_ = std::move(result);
    best_index_ = count_of(trials_) - 1;
  }

  /// The fastest first, since one that does not fit yet may become the best. While none fits, the leanest.
  void vary(double budget) {
    for (int varied = 0; may_spend(budget);) {
      const auto rank = [&](const Trial& it) {
        return std::pair(it.varied, best().fits ? it.outcome.step_seconds : it.outcome.peak_memory_bytes);
      };
      Trial& next = trials_[best_index_].varied ? *std::ranges::min_element(trials_, {}, rank) : trials_[best_index_];
      if (next.varied) return;
      next.varied = true;
      // Another schedule could at best remove the bubble.
      if (varied++ >= kFewestVaried &&
          hopeless(next.outcome.step_seconds - next.outcome.breakdown.bubble, kHopelessPlan))
        continue;
      for (const Plan& layout : variations_.around(next.layout, next.outcome.fits)) {
        if (may_spend(budget)) attempt(layout);
      }
    }
  }

  /// Times have led the search so far. This goes by memory alone.
  void seek_a_fit() {
    for (const Plan& layout : variations_.leanest()) {
      if (best().fits || stop_.stop_requested()) break;
      if (is_worth_trying(layout)) offer(layout, cutter_.cut_quickly(layout));
    }
    // Stages that take turns on a device share its memory in smaller pieces.
    const double budget = cutter_.spent() + kBudget;
    for (const Plan& layout : variations_.leanest()) {
      for (const Plan& other : variations_.around(layout, /*fits=*/false)) {
        if (!best().fits && may_spend(budget - kBudget / 2)) attempt(other);
      }
    }
    vary(budget);
  }

  void lighten_the_leanest() {
    std::vector<Trial> leanest = trials_;
    std::ranges::stable_sort(leanest, {}, [](const Trial& it) { return it.outcome.peak_memory_bytes; });
    std::set<std::pair<std::string, std::size_t>> kinds;
    for (const Trial& it : leanest) {
      if (best().fits || count_of(kinds) == kLightened) break;
      if (kinds.emplace(it.layout.schedule, it.layout.stages.size()).second)
        offer(it.layout, cutter_.lighten(cutter_.simulated(it.outcome.plan)));
    }
  }

  PlanResult finish() {
    const Plan layout = trials_[best_index_].layout;
    if (cutter_.cuts_are_free() && options_.objective == Objective::step_time && layout.stages.size() > 1) {
      for (const auto kind : {Alternative::Kind::equal_layers, Alternative::Kind::equal_parameters})
        offer(layout, cutter_.simulated(evenly_cut(profile_.dag, layout, kind)));
    }
    if (!best().fits) return std::move(*best_);
    PlanResult result = cutter_.cut_fully(layout, std::move(best_));
    if (leaves_recomputation_open(options_)) result = cutter_.recompute_less(std::move(result));
    if (!cutter_.fits(result) || stop_.stop_requested() || options_.objective == Objective::bottleneck) return result;
    std::vector<Outcome> tried;
    for (Trial& trial : trials_) tried.push_back(std::move(trial.outcome));
    result.alternatives = alternatives_to(outcome_of(result, cutter_), std::move(tried), profile_, options_, cutter_);
    return result;
  }

  /// A plan that the user has settled may exceed the machine's memory, with a warning: that is only a prediction.
  PlanResult checked(PlanResult result, bool settled) const {
    const bool excused = stop_.stop_requested() || (settled && cutter_.cuts_are_given() && !result.plan.memory);
    if (!cutter_.fits(result) && !excused) {
      Diagnostic misfit = explain_misfit(profile_, options_, recipe_, result);
      throw Misfit(count_reason_.empty() ? std::move(misfit)
                                         : diagnose("misfit-under-rule", "{} The plan has {}", misfit, count_reason_));
    }
    result.count_reason = count_reason_;
    return result;
  }

  const Profile& profile_;
  const Brief& options_;
  const Diagnostic& count_reason_;
  const Recipe& recipe_;
  const std::stop_token& stop_;
  const std::function<void(double)>& progress_;
  Variations variations_;
  Cutter cutter_;
  std::vector<Trial> trials_;
  std::optional<PlanResult> best_;
  int best_index_ = 0;
  bool keeps_to_framework_ = false;  ///< unless the options themselves go beyond it
};

/// A large model begins with the search over layouts, and any other with the one over cuts. Only if that finds nothing
/// that fits does the other have its turn.
PlanResult searched(const Profile& profile, const SettledOptions& settled, const Recipe& recipe,
                    const std::stop_token& stop, const std::function<void(double)>& progress) {
  const auto fits = [&](const std::optional<PlanResult>& it) {
    return it && peak_memory(it->simulation) <= memory_limit(profile.machine, it->plan);
  };
  const auto by_layouts = [&] {
    std::optional<PlanResult> result = search_layouts(profile, settled.options, recipe, stop, progress);
    if (result) result->count_reason = settled.count_reason;
    return result;
  };
  const bool by_blocks =
      is_large(profile) || (has_own_models(settled.options.framework) && block_count(profile.dag) > 1);
  std::optional<PlanResult> other = by_blocks ? by_layouts() : std::nullopt;
  if (fits(other) || (other && stop.stop_requested())) return std::move(*other);
  if (other && has_own_models(settled.options.framework))
    throw InputError(explain_misfit(profile, settled.options, recipe, *other));
  try {
    return Planner(profile, settled, recipe, stop, progress).run();
  } catch (const Misfit&) {
    if (!by_blocks) other = by_layouts();
    if (fits(other)) return std::move(*other);
    if (other && by_blocks) throw InputError(explain_misfit(profile, settled.options, recipe, *other));
    throw;
  }
}

/// Whether launching kernels takes half of a pass or more, and there is room for the graphs' own activations.
bool graphs_pay(const Profile& profile, const PlanResult& result) {
  const Machine& machine = profile.machine;
  if (machine.backend != "cuda" || machine.estimated || !profile.dag.capturable || splits_passes(result.plan))
    return false;
  const auto seconds = [](const Costs& costs) {
    double total = 0;
    for (const NodeCost& node : costs.nodes) total += node.total();
    return total;
  };
  const double launching = machine.serial_share * seconds(profile.costs.front());
  return 2 * launching >= seconds(costs_at(profile, divide_up(result.plan.batch, result.plan.micro_batches))) &&
         2 * peak_memory(result.simulation) <= memory_limit(machine, result.plan);
}

}  // namespace

PlanResult make_plan(const Profile& profile, const PlanRequest& options, const Recipe& recipe,
                     const std::stop_token& stop, const std::function<void(double)>& progress) {
  const SettledOptions settled = settle(profile, options, recipe);
  PlanResult result = searched(profile, settled, recipe, stop, progress);
  if (!options.cuda_graphs) result.plan.cuda_graphs = graphs_pay(profile, result);
  return result;
}

bool is_data_parallel(const Plan& plan) { return plan.stages.size() == 1 && plan.stages.front().replicas > 1; }

}  // namespace stagecraft
