#include "core/engine/runtime/state_pieces.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <cstring>
#include "core/engine/ops/divisions.h"
#include "core/engine/ops/tensors.h"

namespace stagecraft {
namespace {

struct PieceHeader {
  std::int64_t rank = 0, first = 0, count = 0;
};

/// With padding, so that the next header is aligned.
std::size_t bytes_after(const PieceHeader& header, DType type) { return (header.count * size_of(type) + 7) / 8 * 8; }

}  // namespace

StatePieces::StatePieces(const Executor& executor)
    : executor_(executor), buckets_(executor.model().graph.state.size()) {
  for (const Bucket& bucket : executor.program().buckets) {
    for (const int index : bucket.state) buckets_[index] = &bucket;
  }
}

bool StatePieces::is_in_pieces(int index) const { return is_sharded(index) || executor_.division_of(index, 0); }

std::vector<Worker> StatePieces::holders_of(int index) const {
  const DagState& facts = executor_.model().nodes.dag.state[index];
  const bool all_ranks = executor_.division_of(index, 0) || (is_sharded(index) && buckets_[index]->across_ranks);
  std::vector<Worker> holders;
  for (const Worker& it : executor_.program().workers) {
    // Of a buffer that changes, the last reader has the newest value.
    if (!facts.readers.empty() && it.stage == executor_.plan().stage_of[facts.readers.back()] &&
        (it.replica == 0 || is_sharded(index)) && (it.rank == 0 || all_ranks))
      holders.push_back(it);
  }
  return holders;
}

void StatePieces::pack(int index, Slot slot, DType type, std::vector<std::byte>& out) const {
  out.clear();
  for (const Worker& holder : holders_of(index)) {
    if (executor_.worker(holder) == nullptr) continue;
    const auto [first, values] =
        executor_.worker(holder)->state().piece(executor_.model().graph.state[index].value, slot);
    const PieceHeader header{executor_.division_of(index, 0) ? holder.rank : 0, first, values.numel()};
    if (header.count == 0) continue;
    const std::size_t at = out.size();
    out.resize(at + sizeof header + bytes_after(header, type));
    std::memcpy(out.data() + at, &header, sizeof header);
    at::from_blob(out.data() + at + sizeof header, {header.count}, at::dtype(scalar_type_of(type))).copy_(values);
  }
}

void StatePieces::join(int index, DType type, std::span<const std::span<const std::byte>> packs,
                       std::vector<std::byte>& out) const {
  const ValueId id = executor_.model().graph.state[index].value;
  const TensorType whole_type{type, executor_.model().graph.values[id].type.shape};
  out.resize(whole_type.bytes());
  const at::Tensor whole = at::from_blob(out.data(), whole_type.shape, at::dtype(scalar_type_of(type)));
  for (int rank = 0; rank < (executor_.division_of(index, 0) ? executor_.plan().tensor_parallel : 1); ++rank) {
    const auto division = executor_.division_of(index, rank);
    const at::Tensor place = division                                    ? own_runs(whole, *division)
                             : uses_channels_last(executor_.model(), id) ? whole.permute({0, 2, 3, 1})
                                                                         : whole;
    const at::Tensor flat = place.is_contiguous() ? place.view(-1) : at::empty({place.numel()}, whole.options());
    for (const std::span<const std::byte> pack : packs) {
      PieceHeader header;
      for (std::size_t at = 0; at < pack.size(); at += sizeof header + bytes_after(header, type)) {
        std::memcpy(&header, pack.data() + at, sizeof header);
        if (header.rank != rank) continue;
        const auto target = bytes_of(flat.narrow(0, header.first, header.count));
        std::memcpy(target.data(), pack.data() + at + sizeof header, target.size());
      }
    }
    if (!place.is_contiguous()) place.copy_(flat.view(place.sizes()));
  }
}

}  // namespace stagecraft
