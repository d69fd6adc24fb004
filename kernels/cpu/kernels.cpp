#include "kernels/cpu/kernels.h"

#include <algorithm>
#include "kernels/cpu/routines.h"

namespace stagecraft::kernels::cpu {

void run(const Update& update, std::int64_t begin, std::int64_t end) {
  if (skips(update)) return std::fill(update.gradients + begin, update.gradients + end, 0.0F);
  supported_routines().front().update(update, begin, end);
}

// The loop works on a copy of its argument, which no store can change, so the compiler vectorises it.
void run(const DropoutMask& dropout, std::int64_t begin, std::int64_t end) {
  const DropoutMask local = dropout;
#pragma omp simd
  for (std::int64_t i = begin; i < end; ++i) mask_element(local, i);
}

}  // namespace stagecraft::kernels::cpu
