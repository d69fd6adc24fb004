#include "core/train/setup.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/indices.h"
#include "core/estimate/machine_file.h"
#include "core/train/profile/profiling.h"

namespace stagecraft {

namespace {

/// Plans for the options' machine. With a data sheet, nothing runs here; without, its devices are like one of these.
Setup set_up_elsewhere(Settings request, const std::shared_ptr<Cluster>& cluster,
                       const std::function<void(double)>& progress) {
  Setup setup{.job = open_job(request.model, request.recipe, Purpose::plan, request.run),
              .request = std::move(request)};
  const PlanRequest& options = setup.request.options;
  const Hardware hardware = load_machine(options.machine);
  const Model& model = *setup.job.model;
  setup.notes = model.graph.notes;
  setup.profile = blank_profile(model);
  if (!hardware.device) {
    setup.backend = make_backend(choose_backend(options.backend.value_or("auto")), cluster, cluster->size());
    PlanRequest sizes = options;
    sizes.devices = device_count(options, Machine{.devices = hardware.devices});
    setup.profile =
        profile_model(model, *setup.backend, sizes, progress, setup.request.recipe, setup.job.data.get(), Sizes::range);
  }
  setup.profile = on_machine(std::move(setup.profile), hardware, options.precision.value_or(Precision::fp32));
  return setup;
}

}  // namespace

Setup set_up(Settings request, Purpose purpose, const std::shared_ptr<Cluster>& cluster,
             const std::function<void(double)>& progress) {
  Setup setup{.request = std::move(request)};
  PlanRequest& options = setup.request.options;
  if (!options.machine.empty() && purpose == Purpose::plan)
    return set_up_elsewhere(std::move(setup.request), cluster, progress);
  if (!options.machine.empty()) {
    setup.notes.push_back(fmt::format("--machine {} is for planning. This runs on the devices here.", options.machine));
    options.machine.clear();
  }
  const auto choices = cluster->gather(choose_backend(options.backend.value_or("auto")));
  std::string backend = contains(choices, "cpu") ? "cpu" : "cuda";
  if (backend == "cpu" && contains(choices, "cuda"))
    setup.notes.emplace_back("This uses the CPU, since some process sees no GPU.");
  const int available = default_device_count(backend, *cluster);
  int devices = device_count(options, available);
  // Stages can share the GPUs that there are, unless replicas or streams fix their places.
  const bool may_share = backend == "cuda" && options.replicas.empty() && !options.stage_streams;
  if (!options.devices) devices = std::max(may_share ? std::min(devices, available) : devices, cluster->size());
  options.devices = devices;
  if (backend == "cuda" && devices > available && options.backend != "cuda") {
    backend = "cpu";
    setup.notes.push_back(
        fmt::format("This uses the CPU, since there are fewer GPUs ({}) than devices ({}).", available, devices));
  }
  if (backend == "cpu" && options.precision == Precision::tf32)
    setup.notes.emplace_back("--precision tf32 is for GPUs. The CPU computes in float32.");
  if (backend == "cpu" && setup.request.recipe.cuda_graphs)
    setup.notes.emplace_back("--cuda-graphs is for GPUs, and has no effect on the CPU.");
  setup.job = open_job(setup.request.model, setup.request.recipe, purpose, setup.request.run);
  setup.request.recipe = setup.job.recipe;
  std::ranges::copy(setup.job.model->graph.notes, std::back_inserter(setup.notes));
  // One GPU is enough to plan for many.
  if (backend == "cuda" && purpose == Purpose::plan) devices = std::min(devices, available);
  setup.backend = make_backend(backend, cluster, devices);
  setup.profile = profile_model(*setup.job.model, *setup.backend, options, progress, setup.request.recipe,
                                setup.job.data.get(), purpose == Purpose::plan ? Sizes::range : Sizes::needed);
  return setup;
}

PlanResult plan_together(const Setup& setup) {
  const Settings& request = setup.request;
  Cluster& cluster = setup.backend->cluster();
  PlanResult result;
  std::string text;
  if (cluster.is_root()) {
    result = make_plan(setup.profile, request.options, request.recipe);
    text = format_plan(request.settled(result.plan, setup.profile.dag), "plan.json");
  }
  text = cluster.gather(text).front();
  return cluster.is_root() ? result : make_plan(setup.profile, parse_plan(text, "plan.json").options, request.recipe);
}

}  // namespace stagecraft
