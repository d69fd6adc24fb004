#include <fmt/format.h>
#include <cstring>
#include <memory>
#include "core/base/files.h"
#include "core/base/hash.h"
#include "core/estimate/machine_file.h"
#include "core/plan/profile_file.h"
#include "core/planner/planner.h"
#include "core/simulate/cost_model.h"
#include "tests/calibration/rows.h"

namespace stagecraft::calibration {
namespace {

/// A job's profile under the constants as they are. Many rows share one.
class EstimatedJob {
 public:
  EstimatedJob(const std::filesystem::path& profile, double network_gbps)
      : blank_(read_profile(profile)), hardware_(load_machine("a100-80gb")) {
    hardware_.network->bandwidth = network_gbps * 1e9 / 8;
  }

  const Profile& profile(const Constants& constants) {
    const auto key = std::tuple(constants.megatron.scores, constants.megatron.products, constants.megatron.others,
                                constants.megatron.launch, constants.megatron.message, constants.megatron.update_passes,
                                constants.links.network_share);
    hardware_.link->latency = constants.peaks.at(static_cast<std::size_t>(Architecture::ampere)).collective_start;
    if (std::exchange(known_, key) != key)
      profile_ = on_machine(blank_, hardware_, {Precision::fp16, Framework::megatron}, constants);
    return profile_;
  }

 private:
  Profile blank_, profile_;
  Hardware hardware_;
  std::tuple<double, double, double, double, double, double, double> known_;
};

}  // namespace

// A third of the models is held out, with all their rows.
std::vector<Row> Tables::steps(const std::string& source) const {
  std::vector<Row> rows;
  for (const Cells& it : read_table(data / "calibration/training.tsv")) {
    const auto path = profiles / fmt::format("{}-{}-{}.json", it.at("library"), it.at("model"), it.at("image_size"));
    const std::string& gpu = it.at("gpu");
    if (it.at("source") != source || (gpu != "rtx-3090" && gpu != "a100-40gb") || !is_file(path)) continue;
    const Conditions conditions{it.at("precision").ends_with("fp16") ? Precision::fp16 : Precision::fp32,
                                Framework::pytorch, it.at("layout") == "nhwc"};
    const auto estimate = [this, dag = read_profile(path).dag, sheet = *load_machine(gpu).device, conditions,
                           batch = std::stoi(it.at("batch")), updates = it.at("timed") == "step"] {
      constexpr double kUpdateBytes = 24;  // for each parameter
      Costs costs = estimated_costs(dag, sheet, conditions, constants, {batch}).front();
      add_launch_waits(dag, costs);
      return total_seconds(costs) + (updates ? kUpdateBytes * static_cast<double>(parameter_count(dag)) /
                                                   KernelTimes(sheet, constants).bandwidth()
                                             : overheads.copy);
    };
    rows.push_back({source == "timm" ? it.at("layout") : gpu, number(it, "seconds_per_step"), estimate,
                    hash_text(it.at("model"), 0) % 3 == 0});
  }
  return rows;
}

std::vector<Row> Tables::clusters() const {
  constexpr int kShortStep = 256;
  const Recipe recipe{.optimizer = Optimizer::adamw, .precision = Precision::fp16};
  std::map<std::string, std::shared_ptr<EstimatedJob>> jobs;
  std::vector<Row> rows;
  for (const Cells& it : read_table(data / "clusters.tsv")) {
    const auto whole = [&](const char* column) { return std::stoi(it.at(column)); };
    const std::string name = fmt::format("gpt-{}-{}-{}-{}-{}.json", it.at("layers"), it.at("hidden"), it.at("heads"),
                                         it.at("vocab"), it.at("seq"));
    auto& job = jobs[name + it.at("network_gbps")];
    if (!job) job = std::make_shared<EstimatedJob>(profiles / name, number(it, "network_gbps"));
    Recipe own = recipe;
    own.batch = whole("global_batch");
    const PlanRequest request{.devices = whole("gpus"),
                              .stages = whole("pp") * whole("interleave"),
                              .replicas = {whole("dp")},
                              .recompute = {it.at("recompute") == "full"},
                              .micro_batches = whole("global_batch") / whole("micro_batch"),
                              .schedule = it.at("schedule"),
                              .memory = kUnlimited,
                              .tensor_parallel = whole("tp"),
                              .shard_optimizer = false,
                              .framework = Framework::megatron};
    const auto estimate = [this, job, own, plan = make_plan(job->profile(constants), request, own).plan] {
      return predict(job->profile(constants), plan, own, kShortStep).step_seconds;
    };
    rows.push_back({it.at("group"), number(it, "seconds"), estimate, rows.size() % 2 == 1});
  }
  return rows;
}

}  // namespace stagecraft::calibration
