#include "core/api/snapshot.h"

#include "core/api/plan_words.h"
#include "core/base/error.h"
#include "core/planner/candidates.h"
#include "core/planner/edits.h"

namespace stagecraft {
namespace {

std::vector<bool> pinned_boundaries(const Dag& dag, const Plan& plan, const PlanRequest& options) {
  std::vector<bool> pinned(plan.stages.size() - 1);
  for (const std::vector<std::string>& names : options.pinned) {
    const Cut pin = cut_after(dag, names, Prefer::node);
    for (int boundary = 0; boundary < count_of(pinned); ++boundary) {
      if (cut_of(plan.stage_of, boundary) == pin) pinned[boundary] = true;
    }
  }
  return pinned;
}

/// Whether stages share devices exactly as far as there are too few, which is what the planner does unasked.
bool has_fewest_stage_streams(Brief options, const Profile& profile) {
  const int streams = *std::exchange(options.stage_streams, std::nullopt);
  try {
    return streams == 1 || layout_candidates(options, profile).front().stage_streams == streams;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

bool same_nodes(const Dag& a, const Dag& b) {
  const auto node = [](const DagNode& it) { return std::tie(it.name, it.op, it.module); };
  const auto ends = [](const DagTensor& it) { return std::tie(it.producer, it.readers); };
  return std::ranges::equal(a.nodes, b.nodes, {}, node, node) &&
         std::ranges::equal(a.tensors, b.tensors, {}, ends, ends);
}

Settings plan_file_of(const Snapshot& snapshot) {
  Settings file = settled(snapshot.request, snapshot.plan, snapshot.dag());
  // One of our own profiles names the model that it measured, which is what can be trained.
  const Measurement& origin = snapshot.measurement->base ? *snapshot.measurement->base : *snapshot.measurement;
  if (origin.from_file && !origin.profile.machine.backend.empty()) file.model = origin.profile.model;

  file.options.pinned = pin_names(snapshot.dag(), snapshot.plan.stage_of, snapshot.pinned);
  return file;
}

Settings request_of(const Snapshot& snapshot) {
  const PlanRequest& asked = snapshot.request.options;
  Settings request{snapshot.request.model, plan_file_of(snapshot).options, snapshot.request.recipe};
  request.options.stages = snapshot.stage_count();
  request.options.micro_batches = asked.micro_batches;
  request.options.objective = asked.objective;
  request.options.cuda_graphs = asked.cuda_graphs;

  collapse_stage_lists(request.options);
  if (has_fewest_stage_streams(brief_of(request.options, request.recipe), snapshot.profile()))
    request.options.stage_streams.reset();
  return request;
}

Snapshot plan_request(const Settings& request, const MeasurementPtr& measurement, const std::stop_token& stop,
                      const std::function<void(double)>& progress) {
  const Profile& profile = measurement->profile;
  PlanRequest options = request.options;
  const double limit = memory_limit(profile.machine, options.memory);
  // Where nothing fits, a plan that comes close says more than the fastest, which may need fifty times the memory.
  const std::vector<double> factors =
      options.stages ? std::vector{1.0, kUnlimited} : std::vector{1.0, 2.0, 8.0, kUnlimited};
  for (auto factor = factors.begin();; ++factor) {
    if (*factor > 1) options.memory = limit * *factor;
    try {
      PlanResult result = make_plan(profile, options, request.recipe, stop, progress);
      if (*factor > 1) {
        result.plan.memory = request.options.memory;
        result.alternatives.clear();
      }
      return snapshot_of(request, measurement, std::move(result));
    } catch (const InputError&) {
      if (limit * *factor == kUnlimited) throw;
    }
  }
}

Snapshot snapshot_of(Settings request, const MeasurementPtr& measurement, PlanResult result) {
  const Profile& profile = measurement->profile;
  std::vector<bool> pinned = pinned_boundaries(profile.dag, result.plan, request.options);
  Simulation simulation = whole_step(std::move(result.simulation), profile, result.plan, request.recipe);
  request.recipe.batch = result.plan.batch;
  request.recipe.precision = result.plan.precision;
  Diagnostic why = why_chosen(result.plan, simulation.step_seconds, result.alternatives, profile.machine);
  return {std::move(request),    measurement,       std::move(result.plan),
          std::move(simulation), std::move(pinned), std::move(why)};
}

std::vector<std::vector<std::string>> pin_names(const Dag& dag, const StageOf& stage_of,
                                                const std::vector<bool>& pinned) {
  std::vector<std::vector<std::string>> pins;
  for (int boundary = 0; boundary < count_of(pinned); ++boundary) {
    if (!pinned[boundary]) continue;
    auto& names = pins.emplace_back();
    for (const int node : antichain(dag, cut_of(stage_of, boundary))) names.push_back(dag.nodes[node].name);
  }
  return pins;
}

}  // namespace stagecraft
