#pragma once

// A BatchNorm in training with the residual add and the clamp after it, as the CPU's and the GPU's kernels take it.

#include <cstdint>
#include <limits>

namespace stagecraft::kernels {

/// output = clamp(batch_norm(input) + residual), with the statistics of the input. Tensors are [row][channel].
struct BatchNorm {
  std::int64_t rows = 0;
  int channels = 0;
  const void* input = nullptr;
  const float* weight = nullptr;  ///< may be null, like the next
  const float* bias = nullptr;
  double epsilon = 0;
  /// 0 and infinity for a ReLU. NaN for no bound, since no value reaches that.
  float low = std::numeric_limits<float>::quiet_NaN();
  float high = std::numeric_limits<float>::quiet_NaN();
  /// Per channel. The forward pass writes them, and the backward pass reads them. The variance is the biased one.
  float* mean = nullptr;
  float* variance = nullptr;
  bool bf16 = false;  ///< the type of the tensors, if not float32; the arithmetic stays that
  bool silu = false;  ///< in place of the clamp, and without a residual
};

/// Where a forward pass notes what it saw, for the running statistics. All are null if it notes nothing.
struct NormLog {
  float* mean = nullptr;
  float* variance = nullptr;       ///< the unbiased one
  float* mean_momentum = nullptr;  ///< gets `momentum` for each channel, like the next
  float* variance_momentum = nullptr;
  float* count = nullptr;  ///< one float, which is set to 1; may be null
  float momentum = 0;
};

struct NormForward {
  BatchNorm norm;
  const void* residual = nullptr;  ///< may be null
  void* output = nullptr;
  NormLog log;
};

struct NormGradients {
  const void* output = nullptr;    ///< needed only if there was both a residual and a clamp
  const void* gradient = nullptr;  ///< of the output
  /// Gets what passes the clamp, which is the residual's gradient. Null if there is no clamp or SiLU; may be
  /// `gradient`. A GPU needs it only with `output` or SiLU.
  void* passed = nullptr;
  void* input_gradient = nullptr;  ///< may be either of the last two, or null
  float* weight_sum = nullptr;     ///< is added to, like the next; either may be null
  float* bias_sum = nullptr;
};

struct NormBackward {
  BatchNorm norm;
  NormGradients gradients;
};

}  // namespace stagecraft::kernels
