#pragma once

#include <map>

#include "core/device/stream.h"
#include "core/engine/ops/call.h"
#include "core/engine/state/statistics.h"
#include "core/engine/state/tuned_weight.h"
#include "core/plan/plan.h"
#include "core/schedule/program.h"

namespace stagecraft {

/// Which of the equal parts of a bucket's flat buffers a worker keeps.
struct Shard {
  int index = 0;
  int count = 1;
};

/// Some elements of a tensor, from `first` on, in the order in which they lie in memory.
struct StatePiece {
  std::int64_t first = 0;
  at::Tensor values;
};

/// Whether that tensor of the model's state is kept as channels_last.
bool uses_channels_last(const Model& model, ValueId id);

/// The weights, gradients and optimizer state of one worker, and nobody else's. Each bucket has one flat buffer of
/// each.
class StageState {
 public:
  /// Loads the tensors that nodes of `stage` read, on the calling thread's stream. `shards` are by bucket.
  StageState(const Model& model, const Plan& plan, const std::vector<Bucket>& buckets, int stage, const Recipe& recipe,
             const std::vector<StageBlock>& blocks = {}, const std::map<int, Shard>& shards = {});

  const Model& model() const { return model_; }
  c10::Device device() const { return device_; }
  /// For the operators that set none of their own.
  Autocast autocast() const {
    return {uses_autocast(precision_), precision_ == Precision::fp16 ? DType::float16 : DType::bfloat16};
  }
  int micro_batches() const { return micro_batches_; }

  /// A frame with the state in it, for a new pass. A parameter of another type than float32 is converted once a step.
  Frame frame() { return frame(ids_); }
  /// With only these, which it must hold.
  Frame frame(const std::vector<ValueId>& ids);
  /// The value of a tensor that it holds, in the model's type.
  at::Tensor value(ValueId id) const;
  /// As it is kept, which for trained tensors and statistics is float32. Undefined if it has no such tensor.
  at::Tensor kept(ValueId id, Slot slot) const;
  /// What it has of that, also if it is sharded.
  StatePiece piece(ValueId id, Slot slot) const;
  bool has(ValueId id, Slot slot) const;
  /// Takes what it keeps from the rank's whole tensor.
  void assign(ValueId id, Slot slot, const at::Tensor& tensor) const;
  /// Later frames have this for the buffer. Earlier ones keep theirs, which their backward passes need.
  void store(ValueId id, const at::Tensor& value);

  /// Scales those rows of an embedding's weight that are over the limit, if it holds it. No pass may be under way.
  void limit_rows(ValueId id, const at::Tensor& rows, const NormLimit& limit);
  /// Whether it holds the tensor as float32, and only the optimizer changes it.
  bool is_stable_float32(ValueId id) const;
  bool uses_channels_last(ValueId id) const { return stagecraft::uses_channels_last(model_, id); }
  /// Without history; converted once per step.
  at::Tensor cast(ValueId id, at::ScalarType type);
  /// For the layers that have this weight.
  TunedWeight& tuned(ValueId id);
  /// Its slice of the flat buffer; undefined if it is not trained.
  at::Tensor gradient(ValueId id) const;
  /// -1 if it is not trained.
  int bucket_of(ValueId id) const;
  /// Per micro-batch; none if the call logs no running statistics.
  std::vector<Statistics::Entry> statistics_entries(const Operation& call) const;

  /// What the holders of a bucket must sum: its gradients, then its log of statistics. The step's last weight gradient
  /// must have been added, since this and the next take in what kernels have summed in their own forms.
  const at::Tensor& sums(int bucket);
  /// Those of its own shard.
  const at::Tensor& gradients(int bucket);
  /// After `sums` of a gathered bucket have been reduced: adds its own part to its shard's, and clears their room.
  void keep_own_sums(int bucket);
  /// The bucket's weights, with its own shard in its place.
  const at::Tensor& weights_to_gather(int bucket);
  /// At the end of a gathered bucket's use: takes in the kernels' sums, and drops the copies of its weights.
  void release(int bucket);
  /// Fills in the buffers of `update`, and runs it.
  void update(int bucket, const kernels::Update& update);

 private:
  /// Neighbours in the flat buffers that one call of the optimizer's kernel updates.
  struct Range {
    bool orthogonalised = false;
    double rate_scale = 1;
    bool decays = true;
    std::int64_t first = 0, end = 0;
    std::vector<ValueId> members;

    auto group() const { return std::tuple(orthogonalised, rate_scale, decays); }
  };
  struct Flat {
    at::Tensor weights, sums;
    std::vector<at::Tensor> slots;  ///< the optimizer's state
    std::optional<Statistics> statistics;
    std::vector<Range> ranges;
    Sharding sharding = Sharding::none;
    /// Its shard, from the element `first` on. The slots are as long. Unless the bucket is gathered, these are views.
    at::Tensor own_weights, own_sums;
    std::int64_t first = 0;
  };
  /// Where gathered buckets lie, one after another.
  struct Room {
    at::Tensor weights, sums;
  };
  struct Held {
    at::Tensor tensor;
    int bucket = -1;
    bool stable = true;
    at::Tensor cast;
    std::vector<at::Tensor> slots;  ///< its slices of the bucket's
    std::optional<TunedWeight> tuned;
    const Flat* flat = nullptr;  ///< if it lies in one, from `offset` on
    std::int64_t offset = 0;
  };

  std::int64_t flat_size(const Bucket& bucket, Shard shard) const;
  /// By gathered bucket.
  std::map<int, Room> make_rooms(const std::vector<Bucket>& buckets, const std::vector<StageBlock>& blocks,
                                 const std::map<int, Shard>& shards) const;
  void add_bucket(int index, const Bucket& bucket, const Recipe& recipe, Shard shard, Room room);
  void unpack_sums(const Flat& flat);
  void forget_weights(const Flat& flat);
  void update_range(const Flat& flat, const Range& range, kernels::Update update);

  const Model& model_;
  c10::Device device_;
  Precision precision_;
  int micro_batches_;
  std::map<int, Flat> buckets_;
  std::vector<ValueId> ids_;  ///< of what it holds
  std::vector<Held> held_;    ///< by ValueId
};

}  // namespace stagecraft
