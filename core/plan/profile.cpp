#include "core/plan/profile.h"

#include <fmt/format.h>

#include <algorithm>

namespace stagecraft {

Costs costs_at(const Profile& profile, int samples) {
  const auto& measured = profile.costs;
  const auto above = std::ranges::lower_bound(measured, samples, {}, &Costs::samples);
  if (measured.front().samples == 0) return measured.front();
  if (above != measured.end() && above->samples == samples) return *above;

  const bool between = above != measured.begin() && above != measured.end();
  const Costs& low = above == measured.begin() ? *above : *(above - 1);
  const Costs& high = between ? *above : low;
  const double share = between ? static_cast<double>(samples - low.samples) / (high.samples - low.samples) : 0;
  const auto estimate = [&](double a, double b) { return between ? a + share * (b - a) : a * samples / low.samples; };

  Costs costs{.samples = samples, .kernels = low.kernels};
  for (std::size_t i = 0; i < low.nodes.size(); ++i) {
    const NodeCost &a = low.nodes[i], &b = high.nodes[i];
    costs.nodes.push_back({estimate(a.forward, b.forward), estimate(a.input_grad, b.input_grad),
                           estimate(a.weight_grad, b.weight_grad), estimate(a.saved_bytes, b.saved_bytes),
                           estimate(a.scratch_bytes, b.scratch_bytes), a.packed_bytes, a.packing, a.launching,
                           estimate(a.filled, b.filled)});
  }
  for (std::size_t i = 0; i < low.tensor_bytes.size(); ++i) {
    costs.tensor_bytes.push_back(estimate(low.tensor_bytes[i], high.tensor_bytes[i]));
  }
  return costs;
}

Profile uniform_profile(int stages, const NodeCost& cost, double latency) {
  Profile profile{.model = "uniform", .machine = {.latency = latency}, .costs = {Costs{}}};
  for (int stage = 0; stage < stages; ++stage) {
    profile.dag.nodes.push_back({.name = fmt::format("stage{}", stage), .op = "stage"});
    profile.costs[0].nodes.push_back(cost);
    if (stage == 0) continue;
    profile.dag.tensors.push_back({.producer = stage - 1, .readers = {stage}});
    profile.costs[0].tensor_bytes.push_back(0);
  }
  return profile;
}

double summed_bytes(const Costs& costs, const std::vector<int>& tensors) {
  double bytes = 0;
  for (const int tensor : tensors) bytes += costs.tensor_bytes[tensor];
  return bytes;
}

}  // namespace stagecraft
