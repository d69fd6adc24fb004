#pragma once

#include "kernels/cpu/routines.h"
#include "kernels/fused.h"

namespace stagecraft::kernels::cpu {

/// output = dropout(softmax(scale query key' + mask)) value. It holds the scores of a few queries at a time, and the
/// backward pass works them out again. A query that may see no key gives zeros.
struct Attention {
  Index samples = 0, heads = 0, queries = 0, keys = 0;
  Index group = 1;  ///< neighbouring heads that share a head of keys and values
  int size = 0, value_size = 0;
  float scale = 1;
  bool causal = false;
  HeadRows query, key, value, output;
  HeadRows mask;                 ///< may be absent
  bool mask_is_boolean = false;  ///< a byte for each key, which is 0 if it may not be seen

  float dropout = 0;
  std::uint64_t seed = 0;
  /// Where each sample's heads begin in the dropout's mask, which may be of more heads than these.
  Index mask_heads = 0, first_head = 0;

  /// With the output's gradient it is the backward pass, which writes the other three. Those have all heads.
  HeadRows gradient, query_gradient, key_gradient, value_gradient;
};

void run(const Cores& cores, const Attention& attention);

}  // namespace stagecraft::kernels::cpu
