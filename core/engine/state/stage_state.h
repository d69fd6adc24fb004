#pragma once

#include <map>

#include "core/device/stream.h"
#include "core/engine/ops/call.h"
#include "core/engine/state/statistics.h"
#include "core/engine/state/tuned_weight.h"
#include "core/plan/plan.h"
#include "core/schedule/program.h"

namespace stagecraft {

/// The weights, gradients and optimizer state of one worker, and nobody else's. Each bucket has one flat buffer of
/// each.
class StageState {
 public:
  /// Loads the tensors that nodes of `stage` read, on the calling thread's stream.
  StageState(const Model& model, const Plan& plan, const std::vector<Bucket>& buckets, int stage, const Recipe& recipe);

  const Model& model() const { return model_; }
  c10::Device device() const { return device_; }
  /// For the operators that set none of their own.
  Autocast autocast() const {
    return {uses_autocast(precision_), precision_ == Precision::fp16 ? DType::float16 : DType::bfloat16};
  }
  int micro_batches() const { return micro_batches_; }

  /// A frame with the state in it, for a new pass. A parameter of another type than float32 is converted once a step.
  Frame frame();
  /// The value of a tensor that it holds, in the model's type.
  at::Tensor value(ValueId id) const;
  /// As it is kept, which for trained tensors and statistics is float32. Undefined if it has no such tensor.
  at::Tensor kept(ValueId id, Slot slot) const;
  /// Later frames have this for the buffer. Earlier ones keep theirs, which their backward passes need.
  void store(ValueId id, const at::Tensor& value);

  /// Whether it holds the tensor as float32, and only the optimizer changes it.
  bool is_stable_float32(ValueId id) const;
  bool uses_channels_last(ValueId id) const;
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
  at::Tensor gradients(int bucket) { return sums(bucket).narrow(0, 0, buckets_.at(bucket).weights.numel()); }
  /// Fills in the buffers of `update`, and runs it.
  void update(int bucket, kernels::Update update);

 private:
  struct Flat {
    at::Tensor weights, sums;
    std::vector<at::Tensor> slots;  ///< the optimizer's state
    std::optional<Statistics> statistics;
  };
  struct Held {
    at::Tensor tensor;
    int bucket = -1;
    bool stable = true;
    at::Tensor cast;
    std::vector<at::Tensor> slots;  ///< its slices of the bucket's
    std::optional<TunedWeight> tuned;
  };

  void add_bucket(int index, const Bucket& bucket, const Recipe& recipe);

  const Model& model_;
  c10::Device device_;
  Precision precision_;
  int micro_batches_;
  std::map<int, Flat> buckets_;
  std::vector<ValueId> ids_;  ///< of what it holds
  std::vector<Held> held_;    ///< by ValueId
};

}  // namespace stagecraft
