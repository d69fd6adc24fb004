#pragma once

#include "kernels/cpu/work.h"
#include "kernels/fused.h"

namespace stagecraft::kernels::cpu {

/// One thread's view of runs of tensors as float32: in place, or for bf16 in numbered slots of its scratch memory.
class Staging {
 public:
  /// No run is longer than `most`.
  Staging(const Routines& routines, Index most)
      : routines_(routines), slots_{scratch(Buffer::sums, kSlots * spread(most)), spread(most)} {}

  float* slot(int number) const { return slots_[number]; }

  const float* read(Elements tensor, Index first, Index count, int number) const {
    if (!tensor.bf16) return static_cast<const float*>(tensor.data) + first;
    routines_.widen(static_cast<const std::uint16_t*>(tensor.data) + first, slot(number), count);
    return slot(number);
  }

  /// Where to compute what `write` then stores.
  float* room(Elements tensor, Index first, int number) const {
    return tensor.bf16 ? slot(number) : static_cast<float*>(tensor.data) + first;
  }

  void write(Elements tensor, Index first, Index count, const float* values) const {
    if (tensor.bf16) return routines_.narrow(values, static_cast<std::uint16_t*>(tensor.data) + first, count);
    float* const target = static_cast<float*>(tensor.data) + first;
    if (values != target) routines_.copy({values}, {target}, 1, count);
  }

 private:
  static constexpr Index kSlots = 5;
  const Routines& routines_;
  Rows<float> slots_;
};

}  // namespace stagecraft::kernels::cpu
