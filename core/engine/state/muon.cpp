#include "core/engine/state/muon.h"

#include <ATen/ops/addmm.h>
#include <algorithm>
#include <cmath>

namespace stagecraft {

void finish_muon_step(const at::Tensor& weight, const at::Tensor& direction, double rate) {
  constexpr int kIterations = 5;
  constexpr double kLinear = 3.4445, kCubic = -4.7750, kQuintic = 2.0315, kLeastNorm = 1e-7, kAdamRms = 0.2;
  const at::Tensor matrix = direction.flatten(1);
  const bool tall = matrix.size(0) > matrix.size(1);
  // Many processors are far slower in bfloat16.
  at::Tensor x = (tall ? matrix.t() : matrix)
                     .div(matrix.norm().clamp_min(kLeastNorm))
                     .to(weight.is_cpu() ? at::kFloat : at::kBFloat16);
  // Newton and Schulz's iteration takes all singular values near to 1.
  for (int i = 0; i < kIterations; ++i) {
    const at::Tensor gram = x.mm(x.t());
    x = at::addmm(x, at::addmm(gram, gram, gram, kCubic, kQuintic), x, kLinear);
  }
  weight.sub_((tall ? x.t() : x).reshape(weight.sizes()), rate * kAdamRms * std::sqrt(x.size(1)));
  direction.zero_();
}

}  // namespace stagecraft
