#include "core/train/profile/profiling.h"

#include <fmt/ranges.h>

#include <numeric>
#include <optional>
#include <sstream>

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/hub_names.h"
#include "core/base/indices.h"
#include "core/data/loader.h"
#include "core/engine/probes/profiler.h"
#include "core/model/branches.h"
#include "core/plan/profile_file.h"
#include "core/plan/validity.h"
#include "core/planner/micro_batches.h"
#include "core/planner/planner.h"
#include "core/settings/choices.h"
#include "core/simulate/cost_model.h"
#include "core/train/profile/profile_cache.h"
#include "core/train/profile/profile_sizes.h"

namespace stagecraft {
namespace {

// Measuring the chosen plan may change the choice.
constexpr int kRefinements = 3;
constexpr int kLoadedSamples = 16;
// Of a GPU's time for two samples, what is taken to be spent on launching kernels.
constexpr double kLaunchShare = 0.9;

/// For one sample, on one thread.
double load_seconds(const Dataset& data, const Recipe& recipe) {
  std::vector<std::int64_t> indices(std::min<std::int64_t>(kLoadedSamples, data.spec().train_samples));
  std::iota(indices.begin(), indices.end(), 0);
  double seconds = kUnlimited;
  for (int repeat = 0; repeat < 2 && !indices.empty(); ++repeat) {
    const double start = clock_seconds();
    data.load(Split::train, indices, recipe.augment ? std::optional<std::uint64_t>(0) : std::nullopt);
    seconds = std::min(seconds, (clock_seconds() - start) / count_of(indices));
  }
  return indices.empty() ? 0 : seconds;
}

/// Throws InputError for stages or replicas that the model does not allow.
void check_layout(const Profile& blank, const Brief& options) {
  Plan plan = layout_candidates(options, blank).front();
  const auto given = given_stages(options, blank.dag);
  if (!given) cut_rules(options, blank.dag);
  if (!given && !all_equal(options.replicas)) return;
  plan.stage_of = given.value_or(std::vector<int>(blank.dag.nodes.size()));
  check_buffers(plan, blank.dag);
}

/// The root decides what to measure and keeps the results. The other processes measure too, so that all devices work.
class Profiling {
 public:
  Profiling(const Model& model, const Backend& backend, const Brief& options,
            const std::function<void(double)>& progress, Profile profile, Cached cached)
      : model_(model), backend_(backend), options_(options), progress_(progress), profile_(std::move(profile)) {
    if (!backend.cluster().is_root()) return;
    cache_.emplace(model, profile_, precision());
    if (cached == Cached::dropped) cache_->clear();

    profile_.machine.solo_share = cache_->machine().solo_share;
  }

  Profile lead(const std::vector<int>& sizes, const Recipe& recipe) {
    use_sizes(sizes);
    measure_serial_share();
    measure_branches(recipe);
    for (int round = 0; round < kRefinements && use_settings_of(choice(recipe)); ++round) {
    }
    announce({});
    return std::move(profile_);
  }

  void follow() {
    for (ProfileRequest request = announce({}); !request.samples.empty(); request = announce({}))
      measure_model(model_, backend_, request);
  }

 private:
  Precision precision() const { return options_.precision; }

  /// Returns the root's request. One without sizes is the last.
  ProfileRequest announce(const ProfileRequest& own) const {
    std::istringstream words(
        backend_.cluster()
            .gather(fmt::format("{} {} {}", own.share.lanes, own.layer_streams, fmt::join(own.samples, " ")))
            .front());
    ProfileRequest request{.precision = precision(), .progress = cache_ ? progress_ : nullptr};
    words >> request.share.lanes >> request.layer_streams;
    for (int samples = 0; words >> samples;) request.samples.push_back(samples);
    return request;
  }

  MeasuredCosts measure(std::vector<int> sizes, int stage_streams = 1, int layer_streams = 1) const {
    if (progress_) progress_(0);
    return measure_model(
        model_, backend_,
        announce({.samples = std::move(sizes), .share = {.lanes = stage_streams}, .layer_streams = layer_streams}));
  }

  /// Adds these sizes to the profile.
  void use_sizes(std::vector<int> sizes) {
    for (const Costs& costs : profile_.costs) sizes.push_back(costs.samples);
    sort_unique(sizes);
    const auto is_known = [&](int samples) { return cache_->find(samples) != nullptr; };
    std::vector<int> missing = sizes;
    std::erase_if(missing, is_known);
    if (!missing.empty()) {
      // One known size is measured again, to tell how the machine has drifted.
      if (const auto known = std::ranges::find_if(sizes, is_known); known != sizes.end()) missing.push_back(*known);
      sort_unique(missing);
      const MeasuredCosts measured = measure(missing);
      profile_.machine.solo_share = measured.solo_share;
      cache_->add(measured.costs);
      cache_->save(profile_.machine);
    }
    profile_.costs.clear();
    for (const int samples : sizes) profile_.costs.push_back(*cache_->find(samples));
    for (Costs& costs : profile_.stream_costs)
      costs = *cache_->find(costs.samples, costs.stage_streams, costs.layer_streams);
  }

  /// Adds the costs under these streams, of a size that the profile has. Returns false if it had them.
  bool use_streams(int samples, int stage_streams, int layer_streams) {
    const auto matches = [&](const Costs& it) {
      return it.samples == samples && it.stage_streams == stage_streams && it.layer_streams == layer_streams;
    };
    if (stage_streams * layer_streams == 1 || std::ranges::any_of(profile_.stream_costs, matches)) return false;
    if (cache_->find(samples, stage_streams, layer_streams) == nullptr) {
      const MeasuredCosts measured = measure({samples}, stage_streams, layer_streams);
      // The known costs of one stream are the better base, since the machine's speed may have drifted since.
      Costs costs = stage_streams == 1 ? *cache_->find(samples) : measured.costs.front();
      costs.layer_streams = layer_streams;
      for (std::size_t node = 0; node < costs.nodes.size(); ++node) {
        for (const auto pass : {&NodeCost::forward, &NodeCost::input_grad, &NodeCost::weight_grad})
          costs.nodes[node].*pass *= measured.stream_ratios.front()[node];
      }
      cache_->add({costs});
      cache_->save(profile_.machine);
    }
    auto& list = profile_.stream_costs;
    list.insert(std::ranges::lower_bound(list, samples, {}, &Costs::samples),
                *cache_->find(samples, stage_streams, layer_streams));
    return true;
  }

  /// On the CPU, by Amdahl's law from a pass on half the cores. On a GPU, from a pass with next to no samples.
  void measure_serial_share() {
    const int cores = profile_.machine.device_cores, samples = profile_.costs.front().samples;
    if (cores == 1 || (cores == 0 && model_.fixed_samples > 0)) return;
    if (cores > 0) {
      const double whole = total_seconds(profile_.costs.front());
      use_streams(samples, 2, 1);
      const int half = cores / 2;
      const double most = static_cast<double>(cores) / half;
      profile_.machine.serial_share = (most - total_seconds(*cache_->find(samples, 2)) / whole) / (most - 1);
    } else {
      use_sizes({std::min(2, samples)});
      // The simulator finds the share of each larger size from that.
      profile_.machine.serial_share = samples > 2 ? kLaunchShare : 0;
    }
    profile_.machine.serial_share = std::clamp(profile_.machine.serial_share, 0.0, 1.0);
  }

  /// What running branches at once gains on the CPU follows from no formula.
  void measure_branches(const Recipe& recipe) {
    if (profile_.machine.device_cores < 2 || !options_.layer_streams.empty()) return;
    std::vector<int> nodes(profile_.dag.nodes.size());
    std::iota(nodes.begin(), nodes.end(), 0);
    const auto plan = find_branches(profile_.dag, nodes, kMostShareOnCpu).size() > 1 ? choice(recipe) : std::nullopt;
    if (!plan) return;
    use_settings_of(plan);
    use_streams(divide_up(plan->batch, plan->micro_batches), 1, 2);
  }

  /// Nothing if no plan is possible, which the planner says when it is asked in earnest.
  std::optional<Plan> choice(const Recipe& recipe) const {
    try {
      return make_plan(profile_, options_, recipe).plan;
    } catch (const InputError&) {
      return std::nullopt;
    }
  }

  /// Returns whether the profile has changed.
  bool use_settings_of(const std::optional<Plan>& plan) {
    if (!plan) return false;
    const int samples = divide_up(plan->batch, plan->micro_batches), cores = profile_.machine.device_cores;
    bool changed = std::ranges::find(profile_.costs, samples, &Costs::samples) == profile_.costs.end();
    if (changed) {
      check_size(profile_, samples);
      use_sizes({samples});
    }
    // Lanes that share cores, or a GPU, do so as the simulator has it.
    if (cores > 0 && plan->stage_streams > cores) return changed;
    for (const StageSettings& stage : plan->stages)
      changed |= use_streams(samples, cores > 0 ? plan->stage_streams : 1, stage.layer_streams);
    return changed;
  }

  const Model& model_;
  const Backend& backend_;
  const Brief& options_;
  const std::function<void(double)>& progress_;
  Profile profile_;
  std::optional<ProfileCache> cache_;  ///< on the root
};

}  // namespace

Profile blank_profile(const Model& model) {
  Profile profile{
      .model = (model.graph.archive.empty() && !is_hub_model(model.source)) || !std::filesystem::exists(model.source)
                   ? model.source
                   : std::filesystem::absolute(model.source).string(),
      .dag = model.nodes.dag,
      .fixed_samples = model.fixed_samples};
  for (std::size_t i = 0; i < model.input_types.size(); ++i) {
    if (model.graph.inputs[i].batched)
      profile.sample_bytes +=
          static_cast<double>(model.input_types[i].bytes()) / std::max(1, model.graph.example_batch);
  }
  return profile;
}

Profile profile_model(const Model& model, const Backend& backend, const PlanRequest& options,
                      const std::function<void(double)>& progress, const Recipe& recipe, const Dataset* data,
                      Sizes sizes, Cached cached) {
  const Brief brief = brief_of(options, recipe);
  Profile profile = blank_profile(model);
  if (data != nullptr) check_batch_bytes(data->spec(), {.batch = batch_size(brief, model.fixed_samples)});
  profile.machine = measure_machine(backend, static_cast<double>(sizeof(float) * parameter_count(profile.dag)));
  profile.machine.precision = word_of(brief.precision);
  if (data != nullptr) profile.train_samples = data->spec().train_samples;
  // Options that cannot be met are refused before the wait.
  const Brief settled = settle(profile, options, recipe).options;
  check_layout(profile, settled);
  const std::vector<int> first_sizes =
      sizes_to_measure(profile, settled, sizes == Sizes::range && !options.micro_batches);
  Cluster& cluster = backend.cluster();
  if (data != nullptr && cluster.is_root()) {
    // CPU devices give up their own cores for loading, so there the threads gain nothing.
    const int threads = backend.queues_work()
                            ? options.loader_threads.value_or(threads_beside_gpus(1, count_of(backend.local_devices())))
                            : 1;
    profile.load_seconds = load_seconds(*data, recipe) / threads;
  }
  Profiling profiling(model, backend, brief, progress, profile, cached);
  if (cluster.is_root()) {
    profile = profiling.lead(first_sizes, recipe);
  } else {
    profiling.follow();
  }
  if (cluster.size() == 1) return profile;
  return parse_profile(cluster.gather(cluster.is_root() ? format_profile(profile) : "").front(), "the root's profile");
}

}  // namespace stagecraft
