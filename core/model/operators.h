#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/model/graph.h"

namespace stagecraft {

/// What an operator's schema says about memory, by argument name.
struct Aliasing {
  std::vector<std::string> written;
  std::string viewed;       ///< the argument that the results may be views of
  bool incidental = false;  ///< they are new tensors, unless there is nothing to do, as for a dropout that is off
};

/// Throws InputError for an operator that cannot run. Only LibTorch knows the schemas, so the caller brings this.
using AliasingOf = std::function<Aliasing(const Operation&)>;

/// The name of the flag that makes an operator train (BatchNorm, dropout, recurrent layers) if it is set, else null.
const char* training_flag(const Operation& operation);

/// As an evaluation runs it: without dropout, and with its running statistics if it has any.
Operation switched_off(Operation operation);
/// Whether it trains and keeps running statistics, in `running_mean` and `running_var`.
bool tracks_statistics(const Operation& operation);

/// Whether its results tell only the size of a tensor.
bool is_size_query(const Operation& operation);

/// Whether a gradient can pass from its results to its arguments.
bool passes_gradient(const Operation& operation);

inline constexpr const char* kAttention = "aten::scaled_dot_product_attention";

/// The probability of a dropout that is on, whether it is the operator's whole job or a part of it.
double dropout_of(const Operation& operation, const char* argument);

/// Whether it is a dropout that is on, or an attention with dropout over a short sequence. That is where launches can
/// take longer than the work. Longer ones keep the library's fused kernel, which never stores the scores.
bool has_own_mask(const Graph& graph, const Operation& operation);

/// A convolution or linear layer.
struct Layer {
  enum class Kind { convolution, linear, addmm };  ///< addmm is a linear layer whose weight is stored transposed
  Kind kind = Kind::linear;
  ValueId input = kNoValue;
  ValueId weight = kNoValue;
  ValueId bias = kNoValue;
  Shape stride, padding, dilation, output_padding;
  bool transposed = false;
  std::int64_t groups = 1;
};

std::optional<Layer> layer_of(const Graph& graph, const Operation& operation);

/// Per value: whether it goes into a later product with a weight. A model's head is the layer whose result does not.
std::vector<bool> feeds_a_layer(const Graph& graph);

/// Whether some operator reads strides, so that the layout of tensors must stay as exported.
bool depends_on_layout(const Graph& graph);

/// Of a model exported with a fixed batch size: whether some argument may stand for that size.
bool may_have_batch_size_baked_in(const Graph& graph);

}  // namespace stagecraft
