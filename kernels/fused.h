#pragma once

// What transformers and modern image models do between their products, each as one pass over memory. The CPU and the
// GPU have a kernel for each.

#include <cstdint>
#include <variant>

#include "kernels/elements.h"

namespace stagecraft::kernels {

/// A tensor of float32 or bfloat16. The arithmetic is float32 in either case.
struct Elements {
  void* data = nullptr;  ///< null for one that is absent
  bool bf16 = false;

  STAGECRAFT_ANYWHERE explicit operator bool() const { return data != nullptr; }
  STAGECRAFT_ANYWHERE float as_stored(float value) const { return bf16 ? rounded_to_bf16(value) : value; }
};

/// output = activation(input) factor. With a factor it is a gate, such as SwiGLU.
struct Activate {
  Activation kind = Activation::gelu;
  std::int64_t count = 0;
  Elements input, factor, output;
  /// With the output's gradient it is the backward pass, which writes the other two.
  Elements gradient, input_gradient, factor_gradient;
};

/// output = input mask. The backward pass is the same, so the mask is never stored.
struct Drop {
  DropoutMask draw;
  Elements input, output;
};

/// LayerNorm or RMSNorm over each row of input + residual.
struct NormaliseRows {
  std::int64_t rows = 0;
  int columns = 0;
  bool centres = true;  ///< false for RMSNorm
  float epsilon = 0;
  const float *weight = nullptr, *bias = nullptr;  ///< the bias may be null
  Elements input, residual, sum, output;           ///< `sum` is written if there is a residual
  float* moments = nullptr;                        ///< for each row, its mean and its inverse deviation
};

struct NormaliseRowsBack {
  std::int64_t rows = 0;
  int columns = 0;
  bool centres = true;
  const float *weight = nullptr, *moments = nullptr;
  Elements sum, gradient;
  Elements sum_gradient;                       ///< from the sum's other readers, if any
  Elements input_gradient, residual_gradient;  ///< both get the same, in their own types
  /// [part][weight or bias][column], which it overwrites with the gradients of `parts` shares of the rows.
  float* partial_sums = nullptr;
  int parts = 1;
};

/// Rows by sample, head and token, each of whose elements lie side by side.
struct HeadRows {
  Elements elements;
  std::int64_t sample = 0, head = 0, token = 0;  ///< strides

  STAGECRAFT_ANYWHERE std::int64_t start(std::int64_t s, std::int64_t h, std::int64_t t) const {
    return s * sample + h * head + t * token;
  }
};

/// Rotary embeddings: output = input cosines + (sign second half, first half) sines.
struct Rotate {
  std::int64_t samples = 0, heads = 0, tokens = 0;
  int half = 0;  ///< of a row
  float sign = -1;
  bool backward = false;  ///< the input is the gradient
  HeadRows input, cosines, sines, output;
};

/// output = input scale, for images with channels last and a scale for each sample and channel: the last step of
/// squeeze-and-excitation.
struct ScaleChannels {
  std::int64_t samples = 0, pixels = 0;
  int channels = 0;
  Elements input, scale, output;
  /// With the output's gradient it is the backward pass, in which `output` gets the input's.
  Elements gradient, scale_gradient;
};

/// The cross-entropy of each row of logits. A target that is neither a class nor ignored gives NaN.
struct CrossEntropyRows {
  std::int64_t rows = 0;
  int classes = 0;
  Elements logits;
  const std::int64_t* targets = nullptr;
  std::int64_t ignored = -1;
  float smoothing = 0;
  float* losses = nullptr;
  float* log_sums = nullptr;  ///< of each row's exponentials, as two summands: the highest logit, and the rest
  /// With the gradient of the losses' sum it is the backward pass, which writes the logits' gradient over them.
  const float* gradient = nullptr;

  STAGECRAFT_ANYWHERE bool is_class(std::int64_t target) const { return target >= 0 && target < classes; }
  /// From a row's logits less its highest: the target's, the sum of all, and the logarithm of their exponentials' sum.
  STAGECRAFT_ANYWHERE float loss_of(float own, float all, float log_sum) const {
    return smoothing > 0 ? log_sum - (1 - smoothing) * own - smoothing * all / static_cast<float>(classes)
                         : log_sum - own;
  }
};

using Fused = std::variant<Activate, Drop, NormaliseRows, NormaliseRowsBack, Rotate, ScaleChannels, CrossEntropyRows>;

}  // namespace stagecraft::kernels
