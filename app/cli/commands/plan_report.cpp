#include <fmt/ranges.h>

#include <array>
#include <cmath>

#include "app/cli/commands/plan_conditions.h"
#include "app/cli/commands/reports.h"
#include "core/api/plan_words.h"
#include "core/base/indices.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/estimate/trust.h"
#include "core/model/blocks.h"
#include "core/planner/headroom.h"
#include "core/schedule/placement.h"
#include "core/settings/choices.h"

namespace stagecraft::cli {
namespace {

// In the enums' orders.
constexpr std::array kKinds{"runner-up",        "one device", "data parallel",     "equal layers",
                            "equal parameters", "FSDP alone", "Megatron's layout", "plain pipeline"};
constexpr std::array kReasons{"none",   "memory",    "fewer-devices", "recomputation", "slower-passes", "imbalance",
                              "bubble", "transfers", "reduction",     "update",        "loading",       "collectives"};
constexpr auto kParts =
    std::to_array<std::pair<const char*, double Breakdown::*>>({{"work", &Breakdown::work},
                                                                {"imbalance", &Breakdown::imbalance},
                                                                {"bubble", &Breakdown::bubble},
                                                                {"transfers", &Breakdown::transfers},
                                                                {"reduction", &Breakdown::reduction},
                                                                {"update", &Breakdown::update},
                                                                {"loading", &Breakdown::loading},
                                                                {"collectives", &Breakdown::collectives}});
constexpr auto kMemoryParts =
    std::to_array<std::pair<const char*, double MemoryBreakdown::*>>({{"weights", &MemoryBreakdown::weights},
                                                                      {"gradients", &MemoryBreakdown::gradients},
                                                                      {"optimizer", &MemoryBreakdown::optimizer},
                                                                      {"activations", &MemoryBreakdown::activations},
                                                                      {"other", &MemoryBreakdown::other}});
// The critical path of a longer step is left out of the JSON.
constexpr std::size_t kLongestListedPath = 10'000;

std::string label_of(const DagNode& node) {
  return node.module.empty() ? node.name : fmt::format("{} ({})", node.name, node.module);
}

std::vector<int> replicas_of(const Plan& plan) {
  std::vector<int> replicas;
  for (const StageSettings& stage : plan.stages) replicas.push_back(stage.replicas);
  return replicas;
}

bool is_faster(const Alternative& it, const PlanResult& planned) {
  return it.step_seconds < planned.simulation.step_seconds * (1 - kTieMargin);
}

std::string reason_of(const Alternative& it, const Profile& profile, const PlanResult& planned) {
  if (it.reason != Alternative::Reason::none) return drawback_of(it, profile.machine).text();
  if (it.plan == planned.plan) return "is the choice";
  return is_faster(it, planned) ? "is faster, but the options rule it out" : "is as fast";
}

void add_alternatives(const Profile& profile, const PlanResult& planned, Report& report) {
  report.json["alternatives"] = OrderedJson::array();
  const Diagnostic why =
      why_chosen(planned.plan, planned.simulation.step_seconds, planned.alternatives, profile.machine);
  report.json["why"] = why.empty() ? OrderedJson() : OrderedJson(why.text());
  if (!why.empty()) report.text += fmt::format("\nwhy this plan          {}\n", why);
  std::size_t width = 0;
  for (const Alternative& it : planned.alternatives) width = std::max(width, outline_of(it.plan).text().size());
  if (width > 0)
    report.text += fmt::format("\n{:<17} {:<{}} {:>10}  why not\n", "compared with", "plan", width, "step");
  for (const Alternative& it : planned.alternatives) {
    const char* kind = kKinds[static_cast<int>(it.kind)];
    const std::string why_not = reason_of(it, profile, planned);
    report.json["alternatives"].push_back({{"kind", kind},
                                           {"summary", outline_of(it.plan).text()},
                                           {"replicas", replicas_of(it.plan)},
                                           {"micro_batches", it.plan.micro_batches},
                                           {"tensor_parallel", it.plan.tensor_parallel},
                                           {"schedule", it.plan.schedule},
                                           {"step_seconds", it.step_seconds},
                                           {"peak_memory_bytes", std::llround(it.peak_memory_bytes)},
                                           {"reason", kReasons.at(static_cast<std::size_t>(it.reason))},
                                           {"explanation", why_not}});
    report.text += fmt::format("{:<17} {:<{}} {:>10}  {}\n", kind, outline_of(it.plan).text(), width,
                               format_seconds(it.step_seconds), why_not);
  }
}

void add_stages(const Dag& dag, const PlanResult& planned, Report& report) {
  const Plan& plan = planned.plan;
  const auto names = options_of(plan, dag).stage_nodes;
  const auto lanes = place(plan).lanes;
  std::vector<int> last(names.size());
  for (int node = 0; node < count_of(dag.nodes); ++node) last[plan.stage_of[node]] = node;
  report.text += "stage  nodes  replicas        load      memory  last node\n";
  for (int stage = 0; stage < count_of(names); ++stage) {
    const StageSettings& settings = plan.stages[stage];
    const double load = planned.simulation.stage_loads[stage];
    std::vector<int> devices;
    for (const LaneId& lane : lanes[stage]) {
      for (int rank = 0; rank < plan.tensor_parallel; ++rank) devices.push_back(lane.device + rank);
    }
    const int blocks = blocks_in(dag, plan.stage_of, stage);
    const int recomputed = recomputed_count(settings, blocks);
    report.json["stages"].push_back({{"nodes", names[stage]},
                                     {"replicas", settings.replicas},
                                     {"layer_streams", settings.layer_streams},
                                     {"recompute", settings.recompute},
                                     {"blocks", blocks},
                                     {"recomputed_blocks", recomputed},
                                     {"load_seconds", load},
                                     {"devices", devices}});
    constexpr int kListedEnds = 8;
    const int hidden = count_of(names) - 2 * kListedEnds;
    if (hidden > kListedEnds && stage >= kListedEnds && stage < kListedEnds + hidden) {
      if (stage == kListedEnds) report.text += fmt::format("  ...  {} more, which --json lists\n", hidden);
      continue;
    }
    report.text +=
        fmt::format("{:>5}  {:>5}  {:>8}  {:>10}  {:>10}  {}{}\n", stage, names[stage].size(), settings.replicas,
                    format_seconds(load), format_bytes(planned.simulation.peak_memory_bytes[devices.front()]),
                    label_of(dag.nodes[last[stage]]),
                    recomputed > 0 ? fmt::format("; recomputes {} of {}", recomputed, counted(blocks, "block")) : "");
  }
}

/// Returns the parts of the step that are worth a mention.
std::string add_timeline(const Simulation& simulation, OrderedJson& json) {
  std::vector<std::string> parts;
  for (const auto& [name, part] : kParts) {
    const double seconds = simulation.breakdown.*part;
    json["breakdown_seconds"][name] = seconds;
    if (seconds > 0.005 * simulation.step_seconds)
      parts.push_back(fmt::format("{} {:.0f}%", part == &Breakdown::bubble ? "waiting for stages" : name,
                                  100 * seconds / simulation.step_seconds));
  }
  const Trace& trace = simulation.trace;
  for (int lane = 0; lane < count_of(trace.lanes); ++lane)
    json["lanes"].push_back({{"name", describe(trace.lanes[lane])}, {"busy_seconds", simulation.lane_seconds[lane]}});
  if (simulation.critical_path.size() <= kLongestListedPath) {
    for (const int index : simulation.critical_path) {
      const Span& it = trace.spans[index];
      json["critical_path"].push_back({{"lane", it.lane},
                                       {"action", name_of(it.action)},
                                       {"stage", it.stage},
                                       {"micro_batch", it.micro_batch},
                                       {"start_seconds", it.start},
                                       {"end_seconds", it.end}});
    }
  }
  return parts.empty() ? "" : fmt::format(" ({})", fmt::join(parts, ", "));
}

}  // namespace

/// The lines on throughput, and on what the fullest device's memory holds.
std::string add_use_of_devices(const Profile& profile, const PlanResult& planned, OrderedJson& json) {
  const auto& [plan, simulation] = std::tie(planned.plan, planned.simulation);
  const double tokens = static_cast<double>(profile.dag.tokens) * plan.batch / simulation.step_seconds;
  const auto mfu = flops_utilization(profile, plan, simulation.step_seconds);
  const double reserved = plan.memory ? 0 : reserved_memory(profile.machine);
  json["tokens_per_second"] = tokens > 0 ? OrderedJson(tokens) : OrderedJson();
  json["mfu"] = mfu ? OrderedJson(*mfu) : OrderedJson();
  json["reserved_memory_bytes"] = std::llround(reserved);
  for (const MemoryBreakdown& device : simulation.memory_breakdown) {
    OrderedJson& parts = json["memory_breakdown_bytes"].emplace_back();
    for (const auto& [name, part] : kMemoryParts) parts[name] = std::llround(device.*part);
  }
  const MemoryBreakdown fullest = std::ranges::max(simulation.memory_breakdown, {}, &MemoryBreakdown::total);
  std::vector<std::string> parts, rates;
  for (const auto& [name, part] : kMemoryParts) {
    if (fullest.*part > 0) parts.push_back(fmt::format("{} {}", name, format_bytes(fullest.*part)));
  }
  std::string text = parts.empty() ? "" : fmt::format("  of which             {}\n", fmt::join(parts, ", "));
  if (reserved > 0)
    text += fmt::format("  left free            {} of {}, for CUDA, NCCL and fragmentation\n", format_bytes(reserved),
                        format_bytes(profile.machine.memory));
  if (tokens > 0) rates.push_back(fmt::format("{:.0f} tokens/s, {:.0f} on each device", tokens, tokens / plan.devices));
  if (mfu) rates.push_back(fmt::format("{:.1f}% MFU", 100 * *mfu));
  return text + (rates.empty() ? "" : fmt::format("throughput             {}\n", fmt::join(rates, ", ")));
}

std::string summary_of(const Plan& plan) {
  std::string extras;
  for (const Diagnostic& extra : extras_of(plan)) extras += ", " + extra.text();
  return fmt::format("{}{} on {}, {}, batch {} in {}{}", counted(count_of(plan.stages), "stage"),
                     most_replicas(plan) > 1 ? fmt::format(" with {} replicas", replicas_text(plan)) : "",
                     counted(plan.devices, "device"), plan.schedule, plan.batch,
                     counted(plan.micro_batches, "micro-batch", "es"),
                     extras + (plan.cuda_graphs ? ", CUDA graphs" : ""));
}

Report plan_report(const Profile& profile, const Settings& settings, const PlanResult& planned) {
  const Plan& plan = planned.plan;
  const Simulation& simulation = planned.simulation;
  Report report{{{"step_seconds", simulation.step_seconds},
                 {"cuda_graphs", plan.cuda_graphs},
                 {"samples_per_second", plan.batch / simulation.step_seconds},
                 {"bubble_fraction", simulation.bubble_fraction},
                 {"peak_memory_bytes", OrderedJson::array()},
                 {"bottleneck_seconds", planned.bottleneck_seconds},
                 {"lower_bound_seconds", planned.lower_bound_seconds},
                 {"optimal", planned.optimal},
                 {"gap", planned.optimal ? 0 : 1 - planned.lower_bound_seconds / planned.bottleneck_seconds},
                 {"estimated", profile.machine.estimated},
                 {"unknown_costs", profile.machine.estimated ? profile.dag.unknown_costs : std::vector<std::string>()},
                 {"data_parallel", is_data_parallel(plan)},
                 {"devices", plan.devices},
                 {"tensor_parallel", plan.tensor_parallel},
                 {"shard_optimizer", plan.sharding != Sharding::none},
                 {"shard_weights", plan.sharding == Sharding::weights},
                 {"selective_recompute", plan.selective},
                 {"batch", plan.batch},
                 {"micro_batches", plan.micro_batches},
                 {"micro_batches_reason",
                  planned.count_reason.empty() ? OrderedJson() : OrderedJson(planned.count_reason.text())},
                 {"schedule", plan.schedule},
                 {"stage_streams", plan.stage_streams},
                 {"sync_streams", plan.sync_streams},
                 {"precision", word_of(plan.precision)}},
                summary_of(plan) + "\n"};
  if (!planned.count_reason.empty()) report.text += planned.count_reason.text() + "\n";
  const auto wins = [&](const Alternative& it) {
    return is_faster(it, planned) && it.reason != Alternative::Reason::memory;
  };
  if (is_data_parallel(plan) && !splits_passes(plan) && !planned.alternatives.empty() &&
      std::ranges::none_of(planned.alternatives, wins)) {
    report.text += "Plain data parallelism wins here: no pipeline that was tried is faster and fits.\n";
  }
  report.text += add_conditions(profile, settings.recipe, plan, report.json);
  report.text += "\n";
  for (const double bytes : simulation.peak_memory_bytes)
    report.json["peak_memory_bytes"].push_back(std::llround(bytes));
  add_stages(profile.dag, planned, report);
  const std::string parts = add_timeline(simulation, report.json);
  const char* label = profile.machine.estimated ? "estimated" : "predicted";
  report.text += fmt::format(
      "\nbottleneck             {1} ({2})\n{0} step         {3}{4}\n{0} bubble       {5:.1f}%\n{0} peak memory  {6} on "
      "a device\n",
      label, format_seconds(planned.bottleneck_seconds),
      planned.optimal
          ? "optimal"
          : fmt::format("no cuts give less than {}, a gap of {:.1f}%", format_seconds(planned.lower_bound_seconds),
                        100 * report.json["gap"].get<double>()),
      format_seconds(simulation.step_seconds), parts, 100 * simulation.bubble_fraction,
      format_bytes(std::ranges::max(simulation.peak_memory_bytes)));
  report.text += add_use_of_devices(profile, planned, report.json);
  const auto largest = largest_batch(profile, plan, settings.recipe);
  report.json["largest_batch"] = largest ? OrderedJson(*largest) : OrderedJson();
  if (largest)
    report.text += fmt::format("largest batch          {} fits in this layout and {}\n", *largest,
                               counted(plan.micro_batches, "micro-batch", "es"));
  report.text += add_totals(profile, settings, planned, report.json);
  add_alternatives(profile, planned, report);
  return report;
}

void add_problems(const std::vector<Problem>& problems, const PlanResult& planned, Report& report) {
  constexpr std::array kSeverities{"error", "warning", "limit", "note"};
  OrderedJson& list = report.json["problems"] = OrderedJson::array();
  std::string lines;
  for (const Problem& it : problems) {
    const char* severity = kSeverities.at(static_cast<std::size_t>(it.severity));
    list.push_back({{"severity", severity}, {"code", it.text.code}, {"text", it.text.text()}, {"fix", nullptr}});
    // The header has said how far an estimate holds.
    if (it.text.code != kTrustCode) lines += fmt::format("  {:<8} {}\n", severity, it.text);
    if (!it.fix) continue;
    const double gain =
        it.fix->plan.batch / it.fix->step_seconds / (planned.plan.batch / planned.simulation.step_seconds) - 1;
    list.back()["fix"] = {{"text", it.fix->text.text()},
                          {"summary", outline_of(it.fix->plan).text()},
                          {"step_seconds", it.fix->step_seconds},
                          {"peak_memory_bytes", std::llround(it.fix->peak_memory_bytes)},
                          {"gain", gain}};
    lines += fmt::format("  {:<8} Fix: {}. Speed {:+.0f}%, peak memory {}.\n", "", it.fix->text, 100 * gain,
                         format_bytes(it.fix->peak_memory_bytes));
  }
  if (!lines.empty()) report.text += "\nproblems\n" + lines;
}

}  // namespace stagecraft::cli
