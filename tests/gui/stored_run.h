#pragma once

#include <fstream>

#include <random>
#include "core/io/safetensors.h"
#include "core/plan/plan_file.h"
#include "core/planner/planner.h"
#include "core/run/run_files.h"
#include "core/simulate/chrome_trace.h"
#include "tests/gui/support.h"

namespace stagecraft::gui {

/// `branched_profile` in two stages of four nodes.
inline Settings even_plan() {
  return {"resnet20",
          {.devices = 2,
           .stage_nodes = {{"n0", "n1", "n2", "n3"}, {"n4", "n5", "n6", "n7"}},
           .replicas = {1},
           .micro_batches = 8,
           .schedule = "1f1b"},
          {.batch = 256}};
}

/// The same, but the last four nodes take so many times as long.
inline Profile slowed_profile(double forward, double input_grad, double weight_grad) {
  Profile profile = branched_profile();
  for (NodeCost& cost : std::span(profile.costs[0].nodes).last(4)) {
    cost.forward *= forward;
    cost.input_grad *= input_grad;
    cost.weight_grad *= weight_grad;
  }
  return profile;
}

/// The loss of step s is `loss / s`.
inline void add_steps(const std::filesystem::path& run, int first, int last, double loss = 8) {
  std::ofstream file(run / kMetricsFile, std::ios::app);
  for (int step = first; step <= last; ++step) {
    file << format_metrics({.step = step,
                            .epoch = 1,
                            .samples = 256,
                            .loss = loss / step,
                            .learning_rate = 0.01,
                            .step_seconds = 0.5,
                            .samples_per_second = 512,
                            .elapsed_seconds = 0.5 * step,
                            .utilization = {0.25, 0.75},
                            .memory_bytes = {1 << 20, 2 << 20}});
  }
}

/// A folder as a trainer leaves it after 4 of 20 steps, in which stage 1 took three times as long as predicted.
inline std::filesystem::path store_run(const std::filesystem::path& run, RunStatus status,
                                       const Settings& plan = even_plan(), double loss = 8) {
  std::filesystem::create_directories(run);
  write_plan(run / kPlanFile, plan);
  write_profile(run / kProfileFile, branched_profile());
  write_chrome_trace(run / kTraceFile, make_plan(slowed_profile(3, 3, 3), plan.options, plan.recipe).simulation.trace);
  add_steps(run, 1, 4, loss);
  status.total_steps = 20;
  status.predicted_step_seconds = 0.4;
  write_file(run / kStatusFile, format_status(status));
  return run;
}

/// ResNet-20 on 64 images of 3x8x8, whose class is their brightness.
inline QString write_tiny_plan(const testing::Scratch& folder, bool recompute = false) {
  std::mt19937 random(1);
  std::vector<std::int64_t> targets(64);
  std::vector<float> inputs;
  for (std::int64_t& target : targets) {
    target = static_cast<std::int64_t>(random() % 2);
    for (int i = 0; i < 192; ++i) inputs.push_back(std::normal_distribution<float>(static_cast<float>(target))(random));
  }
  const TensorType images{DType::float32, {64, 3, 8, 8}};
  const TensorType classes{DType::int64, {64}};
  write_safetensors(folder / "tiny.safetensors",
                    {{"inputs", images}, {"targets", classes}, {"test_inputs", images}, {"test_targets", classes}},
                    [&](std::size_t index) {
                      return index % 2 == 0 ? std::as_bytes(std::span(inputs)) : std::as_bytes(std::span(targets));
                    });
  write_plan(folder / "tiny.json",
             {"resnet20",
              {.devices = 2, .cut_after = {{"layer1.0"}}, .recompute = {recompute}, .micro_batches = 4},
              {.data = folder / "tiny.safetensors", .epochs = 10'000, .batch = 16}});
  return text_of(folder / "tiny.json");
}

}  // namespace stagecraft::gui
