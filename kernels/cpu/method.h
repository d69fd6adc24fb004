#pragma once

#include "kernels/convolution.h"
#include "kernels/cpu/routines.h"

namespace stagecraft::kernels::cpu {

/// One family of algorithms. The functions are those of a Convolver, and costs are in cycles of one core.
struct Method {
  void (*add_candidates)(const Cores&, const Convolution&, Product, std::vector<Candidate>&);
  void (*run)(const Cores&, const Kernel&, const Operands&);
  Index (*packed_floats)(const Kernel&);
  void (*pack)(const Cores&, const Kernel&, const float* weights, float* packed);
  void (*unpack)(const Cores&, const Kernel&, float* packed, float* weight_gradient);
};

extern const Method kMatrixMethod, kDenseMethod, kWinogradMethod, kDepthwiseMethod;

}  // namespace stagecraft::kernels::cpu
