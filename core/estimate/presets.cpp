#include "core/estimate/presets.h"

#include <cmath>

namespace stagecraft {
namespace {

enum class Fitted { neither, fp32, narrow, both };

struct PresetRow {
  const char *name, *device;
  Architecture architecture;
  int multiprocessors;
  double fp32, bf16, fp16;         ///< TFLOP/s; the T4 and V100 have no units for bfloat16
  double memory, bandwidth, link;  ///< GiB, and GB/s one way
  int devices, cards;
  double card;  ///< Gb/s
  Fitted fitted;
};

Hardware hardware_of(const PresetRow& row) {
  constexpr double kNetworkLatency = 10e-6;
  const double start = fitted_constants().peaks.at(static_cast<std::size_t>(row.architecture)).collective_start;
  return {.name = row.name,
          .device = DataSheet{.name = row.device,
                              .fp32_flops = row.fp32 * 1e12,
                              .bf16_flops = row.bf16 * 1e12,
                              .memory_bandwidth = row.bandwidth * 1e9,
                              .fp16_flops = row.fp16 > 0 ? std::optional(row.fp16 * 1e12) : std::nullopt,
                              .architecture = row.architecture,
                              .multiprocessors = row.multiprocessors,
                              .fitted_fp32 = row.fitted == Fitted::fp32 || row.fitted == Fitted::both,
                              .fitted_narrow = row.fitted >= Fitted::narrow},
          .devices = row.devices,
          .node_devices = row.devices,
          .memory = std::ldexp(row.memory, 30),
          .link = Link{row.link * 1e9, start},
          .network = Link{row.cards * row.card * 1e9 / 8, kNetworkLatency},
          .network_cards = row.cards};
}

}  // namespace

const std::vector<Hardware>& machine_presets() {
  using enum Architecture;
  using enum Fitted;
  static const std::vector<Hardware> presets{
      hardware_of({"t4", "NVIDIA T4", turing, 40, 8.1, 8.1, 65, 16, 320, 16, 4, 1, 100, both}),
      hardware_of({"v100", "NVIDIA V100 SXM2 32GB", volta, 80, 15.7, 15.7, 125, 32, 900, 150, 8, 4, 100, both}),
      hardware_of({"v100-pcie", "NVIDIA V100 PCIe 32GB", volta, 80, 14, 14, 112, 32, 900, 16, 4, 1, 100, both}),
      hardware_of({"a100-40gb", "NVIDIA A100 SXM 40GB", ampere, 108, 19.5, 312, 0, 40, 1555, 300, 8, 8, 200, both}),
      hardware_of({"a100-80gb", "NVIDIA A100 SXM 80GB", ampere, 108, 19.5, 312, 0, 80, 2039, 300, 8, 8, 200, both}),
      hardware_of(
          {"a100-80gb-pcie", "NVIDIA A100 PCIe 80GB", ampere, 108, 19.5, 312, 0, 80, 1935, 32, 4, 1, 200, both}),
      hardware_of({"h100", "NVIDIA H100 SXM", hopper, 132, 67, 989, 0, 80, 3350, 450, 8, 8, 400, both}),
      hardware_of({"h200", "NVIDIA H200 SXM", hopper, 132, 67, 989, 0, 140, 4800, 450, 8, 8, 400, both}),
      hardware_of({"b200", "NVIDIA B200", hopper, 148, 75, 2250, 0, 179, 8000, 900, 8, 8, 400, neither}),
      hardware_of({"l4", "NVIDIA L4", ada, 58, 30.3, 121, 0, 24, 300, 32, 4, 1, 100, fp32}),
      hardware_of({"l40s", "NVIDIA L40S", ada, 142, 91.6, 362, 0, 48, 864, 32, 8, 1, 200, narrow}),
      hardware_of({"rtx-3090", "NVIDIA GeForce RTX 3090", geforce, 82, 35.6, 71, 0, 24, 936, 32, 2, 1, 10, narrow}),
      hardware_of({"rtx-4090", "NVIDIA GeForce RTX 4090", geforce, 128, 82.6, 165, 0, 24, 1008, 32, 2, 1, 10, neither}),
      hardware_of(
          {"rtx-5090", "NVIDIA GeForce RTX 5090", geforce, 170, 104.8, 209.5, 0, 32, 1792, 64, 2, 1, 10, neither}),
  };
  return presets;
}

}  // namespace stagecraft
