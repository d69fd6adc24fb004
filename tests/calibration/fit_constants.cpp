// Fits the constants of the estimates, kind by kind, and prints core/estimate/fitted.cpp. fit.py calls it.
#include <fmt/ranges.h>

#include <cmath>

#include "tests/calibration/least_squares.h"
#include "tests/calibration/rows.h"

namespace stagecraft::calibration {
namespace {

/// Where the search starts. A share that no table has rows for keeps this value.
Constants first_guess() {
  Constants it{
      .kernel_start = 3e-6,
      .layer_launch = 50e-6,
      .products = {.half_side = {20, 40},
                   .ramp_depth = {30, 100},
                   .wave_share = 0.5,
                   .overlap = 2,
                   .unaligned = 1.5,
                   .operand_copies = 1,
                   .attention_ramp = 150},
      .layers = {.winograd = 0.7,
                 .convolution = 1,
                 .strided_gradient = 1.3,
                 .weight_gradient = 1,
                 .transposes = 1,
                 .merged_groups = {1, 1},
                 .single_groups = {1, 1},
                 .depthwise_passes = {1.5, 1.5},
                 .depthwise_arithmetic = {5, 5},
                 .batch_norm = {1.2, 1.2},
                 .pooling = {1.5, 1.5},
                 .softmax = 1.2,
                 .layer_norm = 1.3,
                 .layer_norm_gradient = 2.5,
                 .copy = 1.3,
                 .broadcast = 1.3},
      .links = {.share = 0.75, .hop = 1e-6, .ramp = 20e-6, .network_share = 0.8},
      .megatron = {.scores = 1, .products = 1, .others = 1, .launch = 50e-6, .message = 0.5e-3, .update_passes = 12}};
  it.peaks.fill({.fp32 = 0.7, .tensor = 0.8, .attention = 0.6, .memory = 0.88, .collective_start = 8e-6});
  return it;
}

Residuals residuals_of(const std::vector<const Row*>& rows) {
  Residuals residuals;
  for (const Row* it : rows) residuals.push_back(std::log(it->estimate() / it->seconds));
  return residuals;
}

/// Fits on at most a few thousand of the rows, and returns the mean error of those that are held out.
double fit_on(const char* title, const std::vector<Row>& rows, const std::vector<double*>& constants) {
  constexpr std::size_t kMostRows = 4000;
  std::vector<const Row*> seen, held_out;
  std::map<std::string, std::vector<const Row*>> groups;
  std::size_t count = 0;
  for (const Row& it : rows) {
    if (it.held_out) groups[it.group].push_back(&it);
    if (it.held_out) held_out.push_back(&it);
    if (!it.held_out && count++ % (1 + rows.size() / 2 / kMostRows) == 0) seen.push_back(&it);
  }
  fit(constants, [&] { return residuals_of(seen); });
  const double error = mean_error(residuals_of(held_out));
  fmt::print(stderr, "{}: {:.1f}% on {} rows that are held out\n", title, 100 * error, held_out.size());
  for (const auto& [name, own] : groups)
    fmt::print(stderr, "  {:<28}{:5.1f}%\n", name, 100 * mean_error(residuals_of(own)));
  return error;
}

void fit_all(Tables& tables) {
  Constants& all = tables.constants;
  auto& [volta, turing, ampere, ada, hopper, geforce] = all.peaks;
  auto& products = all.products;
  auto& layers = all.layers;
  double* const waiting = &tables.overheads.neusight;
  fit_on("Elementwise kernels", tables.elementwise(),
         {&volta.memory, &turing.memory, &ampere.memory, &ada.memory, &layers.softmax, &layers.layer_norm});
  hopper.memory = ampere.memory;
  fit_on(
      "Matrix products", tables.products(),
      {&volta.fp32, &turing.fp32, &ampere.fp32, &ada.fp32, &hopper.fp32, &volta.tensor, &turing.tensor, &ampere.tensor,
       &ada.tensor, &hopper.tensor, &products.half_side[0], &products.half_side[1], &products.ramp_depth[0],
       &products.ramp_depth[1], &products.wave_share, &products.overlap, &all.kernel_start, waiting});
  fit_on("Fused attention", tables.attention(),
         {&ampere.attention, &ada.attention, &hopper.attention, &products.attention_ramp});
  fit_on("Convolutions", tables.convolutions(),
         {&layers.winograd, &layers.convolution, &layers.strided_gradient, &layers.weight_gradient});
  // DeepBench's cuDNN is older than that of the steps, so they have the last word on convolutions.
  all.errors.one_gpu = fit_on("Steps on one GPU", tables.steps("timm"),
                              {&geforce.tensor,
                               &products.unaligned,
                               &products.operand_copies,
                               &layers.transposes,
                               &layers.convolution,
                               &layers.strided_gradient,
                               &layers.weight_gradient,
                               &layers.merged_groups[0],
                               &layers.merged_groups[1],
                               &layers.single_groups[0],
                               &layers.single_groups[1],
                               &layers.depthwise_passes[0],
                               &layers.depthwise_passes[1],
                               &layers.depthwise_arithmetic[0],
                               &layers.depthwise_arithmetic[1],
                               &layers.batch_norm[0],
                               &layers.batch_norm[1],
                               &layers.pooling[0],
                               &layers.pooling[1],
                               &layers.layer_norm_gradient,
                               &layers.copy,
                               &layers.broadcast});
  all.errors.launch_bound = fit_on("Steps that wait for the host", tables.steps("gpu-benchmark"),
                                   {&all.layer_launch, &tables.overheads.copy});
  fit_on("Collectives in a node", tables.collectives(),
         {&all.links.share, &all.links.hop, &all.links.ramp, &ampere.collective_start, &hopper.collective_start});
  MegatronConstants& megatron = all.megatron;
  all.errors.cluster = fit_on("Steps on clusters", tables.clusters(),
                              {&megatron.scores, &megatron.products, &megatron.others, &megatron.launch,
                               &megatron.message, &megatron.update_passes, &all.links.network_share});
}

std::string text_of(double value) { return fmt::format("{:.3g}", value); }
std::string text_of(const std::array<double, 2>& pair) { return fmt::format("{{{:.3g}}}", fmt::join(pair, ", ")); }

/// A designated initialiser of the fields, which come as a name and a value each.
std::string fields() { return ""; }
std::string fields(const char* name, const auto& value, const auto&... rest) {
  return fmt::format(".{} = {}{}{}", name, text_of(value), sizeof...(rest) > 0 ? ", " : "", fields(rest...));
}

std::string source_of(const Constants& all) {
  std::vector<std::string> peaks;
  for (const PeakShares& it : all.peaks)
    peaks.push_back("{" +
                    fields("fp32", it.fp32, "tensor", it.tensor, "attention", it.attention, "memory", it.memory,
                           "collective_start", it.collective_start) +
                    "}");
  const auto& [half_side, ramp_depth, wave_share, overlap, unaligned, operand_copies, attention_ramp] = all.products;
  const LayerConstants& layers = all.layers;
  const MegatronConstants& megatron = all.megatron;
  return fmt::format(
      R"(// Written by `./run fit`, from the measurements that docs/hardware.md credits.
#include "core/estimate/constants.h"

namespace stagecraft {{

const Constants& fitted_constants() {{
static const Constants constants{{.peaks = {{{{{}}}}}, {}, .products = {{{}}}, .layers = {{{}}}, .links = {{{}}}, .megatron = {{{}}}, .errors = {{{}}}}};
return constants;
}}

}}  // namespace stagecraft
)",
      fmt::join(peaks, ", "), fields("kernel_start", all.kernel_start, "layer_launch", all.layer_launch),
      fields("half_side", half_side, "ramp_depth", ramp_depth, "wave_share", wave_share, "overlap", overlap,
             "unaligned", unaligned, "operand_copies", operand_copies, "attention_ramp", attention_ramp),
      fields("winograd", layers.winograd, "convolution", layers.convolution, "strided_gradient",
             layers.strided_gradient, "weight_gradient", layers.weight_gradient, "transposes", layers.transposes,
             "merged_groups", layers.merged_groups, "single_groups", layers.single_groups, "depthwise_passes",
             layers.depthwise_passes, "depthwise_arithmetic", layers.depthwise_arithmetic, "batch_norm",
             layers.batch_norm, "pooling", layers.pooling, "softmax", layers.softmax, "layer_norm", layers.layer_norm,
             "layer_norm_gradient", layers.layer_norm_gradient, "copy", layers.copy, "broadcast", layers.broadcast),
      fields("share", all.links.share, "hop", all.links.hop, "ramp", all.links.ramp, "network_share",
             all.links.network_share),
      fields("scores", megatron.scores, "products", megatron.products, "others", megatron.others, "launch",
             megatron.launch, "message", megatron.message, "update_passes", megatron.update_passes),
      fields("one_gpu", all.errors.one_gpu, "launch_bound", all.errors.launch_bound, "cluster", all.errors.cluster));
}

}  // namespace
}  // namespace stagecraft::calibration

int main(int count, char** words) try {
  using namespace stagecraft::calibration;
  if (count != 3) throw std::runtime_error("usage: fit_constants DATA PROFILES");
  Tables tables{words[1], words[2], first_guess()};
  fit_all(tables);
  std::fputs(source_of(tables.constants).c_str(), stdout);
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 2;
}
