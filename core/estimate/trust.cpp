#include "core/estimate/trust.h"

#include <fmt/format.h>
#include <algorithm>
#include "core/base/indices.h"
#include "core/estimate/constants.h"
#include "core/plan/framework.h"

namespace stagecraft {
namespace {

bool is_launch_bound(const Profile& profile, const Plan& plan) {
  double host = 0, device = 0;
  for (const NodeCost& it : costs_at(profile, divide_up(plan.batch, plan.micro_batches)).nodes) {
    host += 3 * it.launching;
    device += it.total() / plan.tensor_parallel;
  }
  return host > device;
}

std::vector<Diagnostic> uncalibrated_parts(const Profile& profile, const Plan& plan) {
  constexpr double kSlowestNvLink = 100e9;
  const Machine& machine = profile.machine;
  std::vector<Diagnostic> parts;
  if (machine.basis == Basis::assumed) parts.push_back(diagnose("other-gpu", "this GPU in this precision"));
  if (plan.framework == Framework::stagecraft && machine.basis != Basis::corrected)
    parts.push_back(diagnose("own-kernels", "Stagecraft's own kernels, which are priced as PyTorch's"));
  if (plan.stage_streams > 1 || std::ranges::any_of(plan.stages, [](const auto& it) { return it.layer_streams > 1; }))
    parts.push_back(diagnose("several-streams", "several streams on a device"));
  if (plan.devices > 2 && plan.bandwidth.value_or(machine.bandwidth) < kSlowestNvLink)
    parts.push_back(diagnose("slow-links", "collectives without NVLink, which can be far slower"));
  if (plan.devices > 1 && plan.framework != Framework::megatron)
    parts.push_back(diagnose("other-clusters", "whole steps on several GPUs outside Megatron-LM"));
  if (std::ranges::any_of(profile.dag.nodes, [](const DagNode& it) {
        return it.op == "experts" || it.op.ends_with("grouped_mm") || it.op == "lstm" || it.op == "gru";
      }))
    parts.push_back(diagnose("other-layers", "experts and recurrent layers"));
  return parts;
}

}  // namespace

Diagnostic Trust::text() const {
  const Diagnostic figure = diagnose("mean-error", "All times are estimates. Their mean error on {} was {}.", kind,
                                     fmt::format("{:.0f}%", 100 * error));
  Diagnostic text =
      outside.empty() ? figure
                      : diagnose("uncalibrated", "{} Outside what was calibrated: {}.", figure, joined(outside, "; "));
  text.code = kTrustCode;
  return text;
}

std::optional<Trust> trust_in(const Profile& profile, const Plan& plan) {
  if (!profile.machine.estimated) return std::nullopt;
  const FitErrors& errors = fitted_constants().errors;
  std::vector<Diagnostic> outside = uncalibrated_parts(profile, plan);
  if (is_launch_bound(profile, plan))
    return Trust{errors.launch_bound, diagnose("launch-bound-steps", "published steps that wait for the host"),
                 std::move(outside)};
  if (plan.devices > 1)
    return Trust{errors.cluster, diagnose("cluster-steps", "published steps on clusters"), std::move(outside)};
  return Trust{errors.one_gpu, diagnose("one-gpu-steps", "published steps on one GPU"), std::move(outside)};
}

}  // namespace stagecraft
