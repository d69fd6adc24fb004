#include "app/cli/commands/plan_conditions.h"

#include <fmt/ranges.h>
#include "core/base/error.h"
#include "core/base/units.h"
#include "core/estimate/trust.h"
#include "core/planner/totals.h"
#include "core/settings/choices.h"

namespace stagecraft::cli {

std::string add_conditions(const Profile& profile, const Recipe& recipe, const Plan& plan, OrderedJson& json) {
  const Machine& machine = profile.machine;
  const Dag& dag = profile.dag;
  json["device"] = machine.device;
  json["optimizer"] = word_of(recipe.optimizer);
  json["framework"] = word_of(plan.framework);
  json["input_shape"] = dag.input_shape;
  const auto trust = trust_in(profile, plan);
  json["estimate"] = trust ? OrderedJson{{"mean_error", trust->error},
                                         {"corrected", machine.basis == Basis::corrected},
                                         {"outside_calibration", OrderedJson::array()}}
                           : OrderedJson();
  for (const Diagnostic& it : trust ? trust->outside : std::vector<Diagnostic>())
    json["estimate"]["outside_calibration"].push_back(it.text());
  if (machine.device.empty()) return "";

  std::vector<std::string> parts{machine.device, std::string(word_of(plan.precision)),
                                 std::string(word_of(recipe.optimizer)), "in " + std::string(word_of(plan.framework))};
  if (!dag.input_shape.empty())
    parts.push_back(dag.tokens > 0 ? fmt::format("samples of {} tokens", dag.tokens) : "samples of " + dag.input_shape);
  if (trust && std::ranges::any_of(
                   dag.nodes, [](const DagNode& it) { return it.product.kind == ProductShape::Kind::convolution; }))
    parts.emplace_back(machine.channels_last ? "channels-last" : "not channels-last");
  if (machine.basis == Basis::corrected) parts.emplace_back("corrected by a measurement");
  return fmt::format("For {}\n{}", fmt::join(parts, ", "), trust ? trust->text().text() + "\n" : "");
}

std::string add_totals(const Profile& profile, const Settings& settings, const PlanResult& planned, OrderedJson& json) {
  const auto totals = totals_of(profile, settings, planned.plan, planned.simulation.step_seconds);
  if (!totals && settings.options.total_tokens)
    reject("--total-tokens: this model takes no tokens. Give --steps, or --epochs and --epoch-samples.");
  if (!totals && settings.options.price)
    reject("--price needs the length of the run. Give --total-tokens, --steps, or --epochs and --epoch-samples.");
  json["total"] = nullptr;
  if (!totals) return "";
  json["total"] = {{"steps", totals->steps},
                   {"seconds", totals->seconds},
                   {"device_hours", totals->device_hours},
                   {"cost", totals->cost ? OrderedJson(*totals->cost) : OrderedJson()}};
  return fmt::format("whole run              {} for {:.0f} steps, {:.{}f} device-hours{}\n",
                     format_duration(totals->seconds), totals->steps, totals->device_hours,
                     totals->device_hours < 10 ? 2 : 0,
                     totals->cost ? fmt::format(", which cost {:.2f}", *totals->cost) : "");
}

}  // namespace stagecraft::cli
