#include <fmt/ranges.h>

#include "app/cli/engine/invocation.h"
#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/base/units.h"
#include "core/engine/state/kernel_choices.h"
#include "core/plan/profile_file.h"

namespace stagecraft::cli {
namespace {

std::string tuning_row(const std::string& layer, std::size_t width, const KernelChoice& it) {
  const auto tile = [&](const std::array<int, 3>& sides) {
    return it.algorithm == "library" ? "" : fmt::format("{}", fmt::join(sides, "x"));
  };
  const std::string thread = tile(it.thread) + (it.virtual_threads > 1 ? fmt::format(" /{}", it.virtual_threads) : "");
  return fmt::format("{:<{}}  {:<15}  {:<10}  {:<12}  {:<11}  {:>9}  {:>5.2f}x\n", layer, width, it.product,
                     it.algorithm, tile(it.block), thread, format_seconds(it.seconds), it.library_seconds / it.seconds);
}

}  // namespace

void run_tune_command(const Invocation& it) {
  if (it.request.file.options.kernels == false) reject("--no-kernels leaves nothing to tune. Leave it out.");
  if (!it.request.file.options.machine.empty())
    reject("--machine is for planning, and kernels are tuned on the devices here. Leave it out.");
  const Setup setup = it.measured(Purpose::plan);
  const Plan plan = it.planned(setup).plan;
  const int samples = divide_up(plan.batch, plan.micro_batches);
  Costs costs = costs_at(setup.profile, samples);
  std::vector<KernelChoice>& choices = costs.kernels;
  std::ranges::stable_sort(choices, {}, &KernelChoice::node);
  const auto layer_name = [&](const KernelChoice& choice) {
    const DagNode& node = setup.profile.dag.nodes[choice.node];
    return node.module.empty() ? node.name : node.module;
  };
  std::size_t width = 5;
  for (const KernelChoice& choice : choices) width = std::max(width, layer_name(choice).size());

  Report report{{{"micro_batch", samples}, {"kernels", OrderedJson::array()}},
                fmt::format("{:<{}}  {:<15}  {:<10}  {:<12}  {:<11}  {:>9}  {:>6}\n", "Layer", width, "Product",
                            "Kernel", "Block tile", "Thread tile", "Time", "Gain")};
  double own = 0, library = 0;
  for (const KernelChoice& choice : choices) {
    OrderedJson& row = report.json["kernels"].emplace_back(kernel_json(choice));
    row["node"] = setup.profile.dag.nodes[choice.node].name;
    row["module"] = setup.profile.dag.nodes[choice.node].module;
    row["gain"] = choice.library_seconds / choice.seconds;
    report.text += tuning_row(layer_name(choice), width, choice);
    // Layers are timed on different numbers of samples, so each counts by the time that it has in the profile.
    const NodeCost& cost = costs.nodes[choice.node];
    const double seconds = choice.product == "forward"          ? cost.forward
                           : choice.product == "input-gradient" ? cost.input_grad
                                                                : cost.weight_grad;
    own += seconds;
    library += seconds * choice.library_seconds / choice.seconds;
  }
  report.json["gain"] = own > 0 ? library / own : 1;
  report.json["tuning_seconds"] = setup.job.model->kernels->seconds();
  report.text = choices.empty()
                    ? "The project's kernels take none of this model's layers, so all use the library's.\n"
                    : report.text + fmt::format(
                                        "\nIn micro-batches of {}, these layers run {:.2f} times as fast as with "
                                        "the library's kernels.\n",
                                        samples, library / own);
  it.console.result(report);
}

}  // namespace stagecraft::cli
