#include "core/elsewhere/on_machine.h"

#include <algorithm>
#include <cctype>
#include <sstream>
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/indices.h"
#include "core/base/text.h"
#include "core/base/words.h"
#include "core/estimate/machine_file.h"
#include "core/plan/plan_file.h"
#include "core/plan/profile_file.h"
#include "core/planner/correction.h"
#include "core/run/run_files.h"
#include "core/settings/choices.h"
#include "core/simulate/chrome_trace.h"

namespace stagecraft {
namespace {

/// A run's profile is corrected by its measured steps.
Profile read_measurement(const std::filesystem::path& path) {
  if (is_file(path)) return read_profile(path);
  if (!is_file(path / kProfileFile) || !is_file(path / kTraceFile))
    refuse("no-calibration", "@calibration: {} is neither a profile nor a run with a measured step.", path.string());
  const Settings run = read_plan(path / kPlanFile);
  Profile profile = read_profile(path / kProfileFile);
  profile.machine.precision = word_of(run.recipe.working_precision());
  return corrected_profile(profile, make_plan(profile, run.options, run.recipe).plan, run.recipe,
                           read_chrome_trace(path / kTraceFile));
}

/// "h100" of "NVIDIA H100 SXM" and of "NVIDIA H100-PCIE-80GB": the first word with a digit.
std::string gpu_model(std::string name) {
  std::ranges::replace(name, '-', ' ');
  std::istringstream words(lower_case(name));
  for (std::string word; words >> word;) {
    if (std::ranges::any_of(word, [](unsigned char it) { return std::isdigit(it) != 0; })) return word;
  }
  return {};
}

/// Measured over estimated seconds: for the nodes that are no products, and for the products.
std::array<double, 2> slowdowns_in(const Profile& measured, const DataSheet& device, Precision precision) {
  // A node that is timed alone takes at least as long as its launch, which says nothing of larger jobs.
  constexpr double kLaunchesOutlasted = 2, kLeastShare = 0.3;
  const Costs& found = measured.costs.back();
  const Costs expected =
      estimated_costs(measured.dag, device, {precision}, fitted_constants(), {found.samples}).front();
  std::array<double, 2> sums{}, expected_sums{};
  double all = 0;
  for (int node = 0; node < count_of(found.nodes); ++node) {
    all += found.nodes[node].total();
    if (expected.nodes[node].forward <= kLaunchesOutlasted * expected.nodes[node].launching) continue;
    const std::size_t kind = measured.dag.nodes[node].product.kind != ProductShape::Kind::none ? 1 : 0;
    sums.at(kind) += found.nodes[node].total();
    expected_sums.at(kind) += expected.nodes[node].total();
  }
  if (sums[1] == 0 || sums[0] + sums[1] < kLeastShare * all)
    refuse(
        "small-calibration",
        "@calibration: its kernels are too short to tell the GPU's speed. Profile a larger model, or a larger @batch.");
  return {sums[0] > 0 ? sums[0] / expected_sums[0] : 1, sums[1] / expected_sums[1]};
}

void calibrate(Profile& profile, const Hardware& hardware, const Settings& settings) {
  if (!hardware.device)
    refuse("calibration-without-estimate",
           "@calibration corrects an estimate, but @machine {} keeps the profile's times. Leave one out.",
           hardware.name);
  const Profile measured = read_measurement(settings.options.calibration);
  const Machine& machine = measured.machine;
  const std::string wanted = gpu_model(hardware.device->name);
  if (machine.backend != "cuda" || machine.estimated || (!wanted.empty() && gpu_model(machine.device) != wanted))
    refuse("calibration-elsewhere",
           "@calibration was not measured on the machine's GPU, {}. Profile there, without @machine.",
           hardware.device->name);
  const Precision precision = settings.recipe.working_precision();
  if (machine.precision != word_of(precision))
    refuse("calibration-precision", "@calibration was not measured in {}. Profile again with that @precision.",
           word_of(precision));
  const std::array<double, 2> slowdowns = slowdowns_in(measured, *hardware.device, precision);
  for (Costs& costs : profile.costs) {
    for (int node = 0; node < count_of(costs.nodes); ++node) {
      const double slowdown = slowdowns.at(profile.dag.nodes[node].product.kind != ProductShape::Kind::none ? 1 : 0);
      for (const auto part : {&NodeCost::forward, &NodeCost::input_grad, &NodeCost::weight_grad, &NodeCost::filled})
        costs.nodes[node].*part *= slowdown;
    }
  }
  profile.machine.basis = Basis::corrected;
}

}  // namespace

Profile on_machine(Profile profile, const Settings& settings) {
  const PlanRequest& options = settings.options;
  if (options.machine.empty()) return profile;
  const Hardware hardware = load_machine(options.machine);
  profile = on_machine(std::move(profile), hardware,
                       {settings.recipe.working_precision(), options.framework, options.channels_last});
  if (!options.calibration.empty()) calibrate(profile, hardware, settings);
  return profile;
}

}  // namespace stagecraft
