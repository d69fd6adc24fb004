// Written by `./run fit`, from the measurements that docs/hardware.md credits.
#include "core/estimate/constants.h"

namespace stagecraft {

const Constants& fitted_constants() {
  static const Constants constants{
      .peaks = {{{.fp32 = 0.943, .tensor = 0.877, .attention = 0.6, .memory = 0.916, .collective_start = 8e-06},
                 {.fp32 = 0.492, .tensor = 0.745, .attention = 0.6, .memory = 0.753, .collective_start = 8e-06},
                 {.fp32 = 0.883, .tensor = 0.804, .attention = 0.681, .memory = 0.901, .collective_start = 9.04e-06},
                 {.fp32 = 0.291, .tensor = 0.626, .attention = 0.597, .memory = 0.802, .collective_start = 8e-06},
                 {.fp32 = 0.758, .tensor = 0.798, .attention = 0.591, .memory = 0.901, .collective_start = 4.26e-06},
                 {.fp32 = 0.7, .tensor = 1.09, .attention = 0.6, .memory = 0.88, .collective_start = 8e-06}}},
      .kernel_start = 3.67e-06,
      .layer_launch = 5.83e-05,
      .products = {.half_side = {33.8, 41.8},
                   .ramp_depth = {9.81, 112},
                   .wave_share = 0.25,
                   .overlap = 2.63,
                   .unaligned = 1.58,
                   .operand_copies = 0.971,
                   .attention_ramp = 449},
      .layers = {.winograd = 0.448,
                 .convolution = 1,
                 .strided_gradient = 1.94,
                 .weight_gradient = 1.2,
                 .transposes = 0.64,
                 .merged_groups = {0.486, 0.624},
                 .single_groups = {1.7, 13.8},
                 .depthwise_passes = {2.48, 3.49},
                 .depthwise_arithmetic = {9.22, 6.21},
                 .batch_norm = {1.83, 0.686},
                 .pooling = {1.08, 1.76},
                 .softmax = 1.26,
                 .layer_norm = 1.44,
                 .layer_norm_gradient = 3.75,
                 .copy = 2.16,
                 .broadcast = 0.747},
      .links = {.share = 0.76, .hop = 8.39e-07, .ramp = 1.46e-05, .network_share = 0.653},
      .megatron = {.scores = 1.34,
                   .products = 1.04,
                   .others = 0.724,
                   .launch = 8.26e-05,
                   .message = 0.000348,
                   .update_passes = 9.31},
      .errors = {.one_gpu = 0.15, .launch_bound = 0.0941, .cluster = 0.0705}};
  return constants;
}

}  // namespace stagecraft
