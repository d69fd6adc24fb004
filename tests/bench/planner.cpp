// How long planning and simulating take, with the estimated costs of a preset. The exit status is 1 if a
// target is missed.
#include <fmt/format.h>

#include <functional>

#include "core/base/clock.h"
#include "core/base/indices.h"
#include "core/estimate/machine_file.h"
#include "core/plan/profile_file.h"
#include "core/planner/planner.h"

namespace stagecraft {
namespace {

bool within(double target, const char* what, int repeats, const std::function<void()>& work) {
  std::vector<double> seconds;
  for (int i = 0; i < repeats; ++i) {
    const double start = clock_seconds();
    work();
    seconds.push_back(clock_seconds() - start);
  }
  const double taken = median(seconds);
  fmt::print("{:<68}{:9.1f} ms of {:5.0f}: {}\n", what, 1e3 * taken, 1e3 * target, taken <= target ? "met" : "MISSED");
  return taken <= target;
}

/// A chain with a skip connection around every third node, and uneven costs.
Profile long_graph(int nodes) {
  Profile profile = uniform_profile(nodes, {}, 0);
  for (int node = 0; node < nodes; ++node) {
    const double seconds = 1e-5 * (1 + node * 7919 % 13);
    profile.costs[0].nodes[node] = {seconds, seconds, seconds, 1e6};
    profile.dag.state.push_back({.bytes = 1 << 20, .readers = {node}});
    if (node % 3 == 0 && node + 3 < nodes) profile.dag.tensors[node].readers.push_back(node + 3);
  }
  profile.costs[0].tensor_bytes.assign(nodes - 1, 1e6);
  profile.machine.bandwidth = 1e10;
  return profile;
}

bool run(const Profile& model) {
  const Profile profile = on_machine(model, load_machine("a100-80gb"));
  const auto search = [&](const PlanRequest& options, const Recipe& recipe = {}) {
    return [&profile, options, recipe] { make_plan(profile, options, recipe); };
  };
  bool met = within(5, "Search on 64 devices, batch 128", 3, search({.devices = 64}));
  met &= within(5, "Search on 64 devices, batch 16,384", 3, search({.devices = 64}, {.batch = 16'384}));
  met &= within(5, "The same within 512 MiB, on slow links", 3,
                search({.devices = 64, .micro_batches = 1024, .bandwidth = 1e9, .memory = 1 << 29}, {.batch = 16'384}));

  const auto simulation = [&](const Profile& costs, const PlanRequest& options, const Recipe& recipe = {}) {
    return [&costs, plan = make_plan(costs, options, recipe).plan] { simulate(costs, plan); };
  };
  for (const char* schedule : {"1f1b", "zb-v"}) {
    const PlanRequest options{.stages = 8, .replicas = {1}, .micro_batches = 64, .schedule = schedule};
    met &= within(0.01, fmt::format("Simulating 8 stages and 64 micro-batches, {}", schedule).c_str(), 21,
                  simulation(profile, options, {.batch = 1024}));
  }
  met &= within(
      2, "Simulating 1,024 devices: 16 stages, 64 replicas, 4,096 micro-batches", 3,
      simulation(profile, {.devices = 1024, .stages = 16, .replicas = {64}, .micro_batches = 4096, .schedule = "zb-h1"},
                 {.batch = 65'536}));
  const Profile deep = uniform_profile(1024, {1e-3, 1e-3, 1e-3}, 1e-5), large = long_graph(20'000);
  for (const int count : {256, 1024}) {
    met &= within(2, fmt::format("Simulating 1,024 devices: 1,024 stages, {} micro-batches", count).c_str(), 3,
                  simulation(deep, {.stages = 1024, .replicas = {1}, .micro_batches = count, .schedule = "1f1b"}));
  }
  return within(10, "Search on 16 devices, for a graph of 20,000 nodes", 1,
                [&] { make_plan(large, {.devices = 16}); }) &&
         met;
}

bool simulates_again(const char* path, const PlanRequest& options, int batch) {
  const Profile profile = read_profile(path);
  const Recipe recipe{.optimizer = Optimizer::adamw, .batch = batch, .precision = Precision::bf16};
  const Plan plan = make_plan(profile, options, recipe).plan;
  return within(0.1, fmt::format("Simulating the plan for {} on {} devices", profile.model, plan.devices).c_str(), 5,
                [&] { simulate(profile, plan, recipe); });
}

}  // namespace
}  // namespace stagecraft

int main(int count, char** words) try {
  if (count != 4) throw std::runtime_error("usage: bench_planner RESNET50.json LLAMA3-70B.json GPT3-175B.json");
  bool met = stagecraft::run(stagecraft::read_profile(words[1]));
  met &= stagecraft::simulates_again(words[2], {.devices = 64}, 1024);
  met &= stagecraft::simulates_again(words[3], {.devices = 3072}, 1536);
  return met ? 0 : 1;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 2;
}
