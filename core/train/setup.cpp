#include "core/train/setup.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/indices.h"
#include "core/elsewhere/on_machine.h"
#include "core/estimate/machine_file.h"
#include "core/settings/choices.h"

namespace stagecraft {

namespace {

std::function<void(double)> as_profiling(const Activity& activity) {
  if (!activity) return {};
  return [&activity](double done) { activity("Profiling", done); };
}

/// Plans for the options' machine. With a data sheet, nothing runs here; without, its devices are like one of these.
Setup set_up_elsewhere(Settings request, const std::shared_ptr<Cluster>& cluster, const Activity& activity,
                       Cached cached) {
  Setup setup{.job = open_job(request, Purpose::plan, activity), .request = std::move(request)};
  const PlanRequest& options = setup.request.options;
  const Hardware hardware = load_machine(options.machine);
  const Model& model = *setup.job.model;
  setup.notes = model.graph.notes;
  setup.profile = blank_profile(model);
  if (!hardware.device) {
    setup.backend = make_backend(choose_backend(options.backend.value_or("auto")), cluster, cluster->size());
    PlanRequest sizes = options;
    sizes.devices = device_count(options, Machine{.devices = hardware.devices});
    setup.profile = profile_model(model, *setup.backend, sizes, as_profiling(activity), setup.request.recipe,
                                  setup.job.data.get(), Sizes::range, cached);
  }
  if (setup.job.data) setup.profile.train_samples = setup.job.data->spec().train_samples;
  setup.profile = on_machine(std::move(setup.profile), setup.request);
  return setup;
}

}  // namespace

Setup set_up(Settings request, Purpose purpose, const std::shared_ptr<Cluster>& cluster, const Activity& activity,
             Cached cached) {
  Setup setup{.request = std::move(request)};
  PlanRequest& options = setup.request.options;
  if (!options.machine.empty() && purpose == Purpose::plan)
    return set_up_elsewhere(std::move(setup.request), cluster, activity, cached);
  if (!options.machine.empty()) {
    setup.notes.push_back(diagnose("machine-for-planning",
                                   "@machine {} is for planning. This runs on the devices here.", options.machine));
    options.machine.clear();
  }
  if (options.framework != Framework::stagecraft && purpose != Purpose::plan) {
    setup.notes.push_back(diagnose("framework-for-planning", "@framework {} is for planning. This runs in Stagecraft.",
                                   word_of(options.framework)));
    options.framework = Framework::stagecraft;
  }
  const auto choices = cluster->gather(choose_backend(options.backend.value_or("auto")));
  std::string backend = contains(choices, "cpu") ? "cpu" : "cuda";
  if (backend == "cpu" && contains(choices, "cuda"))
    setup.notes.emplace_back(diagnose("process-without-gpu", "This uses the CPU, since some process sees no GPU."));
  const int available = default_device_count(backend, *cluster);
  int devices = device_count(options, available);
  // Stages can share the GPUs that there are, unless replicas or streams fix their places.
  const bool may_share = backend == "cuda" && options.replicas.empty() && !options.stage_streams;
  if (!options.devices) devices = std::max(may_share ? std::min(devices, available) : devices, cluster->size());
  options.devices = devices;
  if (backend == "cuda" && devices > available && options.backend != "cuda") {
    backend = "cpu";
    setup.notes.push_back(diagnose(
        "fewer-gpus", "This uses the CPU, since there are fewer GPUs ({}) than devices ({}).", available, devices));
  }
  if (backend == "cpu" && setup.request.recipe.precision == Precision::tf32)
    setup.notes.emplace_back(diagnose("tf32-on-cpu", "@precision tf32 is for GPUs. The CPU computes in float32."));
  if (backend == "cpu" && options.cuda_graphs == true)
    setup.notes.emplace_back(diagnose("graphs-on-cpu", "@cuda-graphs is for GPUs, and has no effect on the CPU."));
  setup.job = open_job(setup.request, purpose, activity);
  setup.request.recipe = setup.job.recipe;
  if (Recipe& recipe = setup.request.recipe;
      backend == "cuda" && setup.job.record.began_in_version_2 && recipe.working_precision() == Precision::fp32)
    recipe.precision = Precision::strict_fp32;  // which is what fp32 meant when the run began
  std::ranges::copy(setup.job.model->graph.notes, std::back_inserter(setup.notes));
  // One GPU is enough to plan for many.
  if (backend == "cuda" && purpose == Purpose::plan) devices = std::min(devices, available);
  setup.backend = make_backend(backend, cluster, devices);
  setup.profile = profile_model(*setup.job.model, *setup.backend, options, as_profiling(activity), setup.request.recipe,
                                setup.job.data.get(), purpose == Purpose::plan ? Sizes::range : Sizes::needed, cached);
  return setup;
}

PlanResult plan_together(const Setup& setup) {
  const Settings& request = setup.request;
  Cluster& cluster = setup.backend->cluster();
  PlanResult result;
  std::string text;
  if (cluster.is_root()) {
    result = make_plan(setup.profile, request.options, request.recipe);
    text = format_plan(settled(request, result.plan, setup.profile.dag), "plan.json");
  }
  text = cluster.gather(text).front();
  if (cluster.is_root()) return result;
  const Settings chosen = parse_plan(text, "plan.json");
  return make_plan(setup.profile, chosen.options, chosen.recipe);
}

}  // namespace stagecraft
