#pragma once

#include <optional>
#include <string>
#include "core/estimate/constants.h"

namespace stagecraft {

/// A device by its maker's peak figures.
struct DataSheet {
  std::string name;
  double fp32_flops = 0;  ///< per second, without TF32
  double bf16_flops = 0;  ///< dense
  double memory_bandwidth = 0;
  std::optional<double> fp16_flops;  ///< if it is not that of bf16
  Architecture architecture = Architecture::ampere;
  int multiprocessors = 108;
  std::optional<double> efficiency;                 ///< in place of the architecture's shares of the peaks
  std::optional<double> launch_seconds;             ///< in place of the host's for each pass of each node
  bool fitted_fp32 = false, fitted_narrow = false;  ///< whether the constants have seen it in those precisions
};

}  // namespace stagecraft
