#pragma once

#include <span>
#include <vector>
#include "core/engine/runtime/executor.h"

namespace stagecraft {

/// Finds the tensors of the model's state among the workers, whole or in pieces, and puts pieces together.
class StatePieces {
 public:
  explicit StatePieces(const Executor& executor);

  bool is_in_pieces(int index) const;
  /// The workers that together have its newest value once. Empty if no node reads it.
  std::vector<Worker> holders_of(int index) const;
  /// Those of this process, each with a header.
  void pack(int index, Slot slot, DType type, std::vector<std::byte>& out) const;
  /// The whole tensor, row-major, from all processes' packs.
  void join(int index, DType type, std::span<const std::span<const std::byte>> packs,
            std::vector<std::byte>& out) const;

 private:
  bool is_sharded(int index) const { return buckets_[index] != nullptr && buckets_[index]->sharding != Sharding::none; }

  const Executor& executor_;
  std::vector<const Bucket*> buckets_;  ///< per state
};

}  // namespace stagecraft
