#include "core/api/requests.h"

#include <filesystem>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/indices.h"
#include "core/api/file_kind.h"
#include "core/estimate/machine_file.h"
#include "core/schedule/schedule_csv.h"
#include "core/planner/candidates.h"
#include "core/planner/planner.h"
#include "core/model/zoo/zoo.h"

namespace stagecraft::gui {
namespace {

namespace fs = std::filesystem;

constexpr int kFirstDevices = 2;

/// A run's plan lies in another folder than the one that the workbench was started in.
void make_absolute(std::string& path) {
  std::error_code ignored;
  if (fs::exists(path, ignored)) path = fs::absolute(path).string();
}

template <typename Change>
void change_stage_lists(PlanRequest& options, const Change& change) {
  change(options.replicas);
  change(options.layer_streams);
  change(options.recompute);
}

/// A setting that all stages share then holds for any number of them.
void collapse_stage_lists(PlanRequest& options) {
  change_stage_lists(options, [](auto& list) {
    if (all_equal(list)) list.resize(1);
  });
}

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
bool has_fewest_stage_streams(PlanRequest options, const Profile& profile) {
  const int streams = *std::exchange(options.stage_streams, std::nullopt);
  try {
    return streams == 1 || layout_candidates(options, profile).front().stage_streams == streams;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

Settings example_request() {
  return {kExampleModel, {.devices = kFirstDevices, .stages = kFirstDevices}, example_recipe()};
}

Source read_source(const std::string& name) {
  Source source{example_request()};
  Settings& request = source.request;
  request.model = name;
  if (takes_tokens(name)) request.recipe = {.data = "tokens", .optimizer = Optimizer::adamw};
  if (is_zoo_name(name)) return source;
  source.is_plan = kind_of(name) == FileKind::plan;
  if (source.is_plan) request = read_plan(name);
  request = completed(request);
  return source;
}

Settings completed(Settings request) {
  PlanRequest& options = request.options;
  if (!options.devices && !options.machine.empty()) options.devices = load_machine(options.machine).devices;
  options.devices = device_count(options, kFirstDevices);
  make_absolute(options.machine);
  if (!is_zoo_name(request.model)) make_absolute(request.model);
  make_absolute(request.recipe.data);
  make_absolute(request.recipe.weights);
  return request;
}

bool is_profile(const std::string& model) {
  if (is_zoo_name(model)) return false;
  const FileKind kind = kind_of(model);
  return kind == FileKind::profile || kind == FileKind::pipedream_profile;
}

bool same_nodes(const Dag& a, const Dag& b) {
  const auto node = [](const DagNode& it) { return std::tie(it.name, it.op, it.module); };
  const auto ends = [](const DagTensor& it) { return std::tie(it.producer, it.readers); };
  return std::ranges::equal(a.nodes, b.nodes, {}, node, node) &&
         std::ranges::equal(a.tensors, b.tensors, {}, ends, ends);
}

Settings plan_file_of(const Snapshot& snapshot) {
  Settings file = snapshot.request.settled(snapshot.plan, snapshot.dag());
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

  collapse_stage_lists(request.options);
  if (has_fewest_stage_streams(request.options, snapshot.profile())) request.options.stage_streams.reset();
  return request;
}

Snapshot plan_request(const Settings& request, const MeasurementPtr& measurement, const std::stop_token& stop,
                      const std::function<void(double)>& progress) {
  const Profile& profile = measurement->profile;
  PlanRequest options = request.options;

  PlanResult result;
  try {
    result = make_plan(profile, options, request.recipe, stop, progress);
  } catch (const InputError&) {
    if (options.memory.value_or(profile.machine.memory) == kUnlimited) throw;
    options.memory = kUnlimited;
    result = make_plan(profile, options, request.recipe, stop, progress);
    result.plan.memory = request.options.memory;
  }
  std::vector<bool> pinned = pinned_boundaries(profile.dag, result.plan, request.options);
  Simulation simulation = whole_step(std::move(result.simulation), profile, result.plan, request.recipe);
  return {request, measurement, std::move(result.plan), std::move(simulation), std::move(pinned)};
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

void open_layout(PlanRequest& options) {
  open_cuts(options);
  change_stage_lists(options, [](auto& list) { list.clear(); });
  options.stages.reset();
  options.stage_streams.reset();
  options.micro_batches.reset();
  options.schedule.reset();
  options.schedule_csv.clear();
  options.device_order.clear();
}

void set_devices(PlanRequest& options, int devices) {
  if (options.devices == devices) return;
  options.devices = devices;
  options.device_order.clear();
  if (!options.speeds.empty()) options.speeds.resize(devices, 1);
}

void swap_devices(PlanRequest& options, int a, int b) {
  std::vector<int>& order = options.device_order;
  for (int device = count_of(order); device < *options.devices; ++device) order.push_back(device);
  if (std::max(a, b) < count_of(order)) std::iter_swap(std::ranges::find(order, a), std::ranges::find(order, b));
  if (std::ranges::is_sorted(order)) order.clear();
}

void set_machine(PlanRequest& options, const std::string& machine) {
  if (options.machine == machine) return;
  const int devices = machine.empty() ? std::min(*options.devices, kFirstDevices) : load_machine(machine).devices;
  if (devices < *options.devices && std::ranges::max(options.replicas) > 1) open_layout(options);
  options.machine = machine;
  options.memory.reset();
  options.bandwidth.reset();
  options.speeds.clear();
  set_devices(options, devices);
}

void set_stage_settings(PlanRequest& options, int stage, const StageSettings& settings) {
  const bool more_replicas = settings.replicas > settings_for_stage(options, stage).replicas;
  change_stage_lists(options, [&](auto& list) { list.resize(*options.stages, list.front()); });
  options.replicas[stage] = settings.replicas;
  options.layer_streams[stage] = settings.layer_streams;
  options.recompute[stage] = settings.recompute;
  collapse_stage_lists(options);
  if (!more_replicas) return;
  PlanRequest unbounded = options;
  unbounded.devices.reset();
  unbounded.speeds.clear();
  unbounded.device_order.clear();
  set_devices(options, std::max(*options.devices, device_count(unbounded, 1)));
}

void set_plan(PlanRequest& options, const Plan& plan, const Dag& dag) {
  PlanRequest taken = options_of(plan, dag);
  taken.stages = count_of(plan.stages);
  taken.backend = options.backend;
  taken.machine = options.machine;

  taken.objective = options.objective;
  taken.module_cuts = options.module_cuts;
  taken.pinned = options.pinned;
  collapse_stage_lists(taken);
  options = std::move(taken);
}

void open_cuts(PlanRequest& options) {
  options.stage_nodes.clear();
  options.cut_after.clear();
}

void set_stages(PlanRequest& options, int stages) {
  if (options.stages == stages) return;
  options.stages = stages;
  open_cuts(options);
  if (count_of(options.pinned) >= stages) options.pinned.resize(stages - 1);
  change_stage_lists(options, [&](auto& list) {
    if (list.size() > 1) list.resize(stages, list.back());
  });
}

void set_schedule(PlanRequest& options, const std::string& schedule) {
  const bool took_turns = takes_turns(options);
  options.schedule = schedule;
  options.schedule_csv.clear();
  if (takes_turns(options) == took_turns) return;
  const int lanes =
      std::max(*options.devices / std::ranges::max(options.replicas), 1) * options.stage_streams.value_or(1);
  set_stages(options, took_turns ? std::min(*options.stages, lanes) : std::max(*options.stages, 2 * lanes));
}

void set_schedule_file(PlanRequest& options, const std::string& path) {
  options.schedule = kCsvSchedule;
  options.schedule_csv = read_file(path);
  set_stages(options, parse_schedule_csv(options.schedule_csv, path).stages);
  options.micro_batches.reset();
}

void set_partition(PlanRequest& options, const Plan& plan, const Dag& dag) {
  PlanRequest given = options_of(plan, dag);
  options.stages = count_of(plan.stages);
  options.stage_nodes = std::move(given.stage_nodes);
  options.replicas = std::move(given.replicas);
  options.layer_streams = std::move(given.layer_streams);
  options.recompute = std::move(given.recompute);
  collapse_stage_lists(options);
}

}  // namespace stagecraft::gui
