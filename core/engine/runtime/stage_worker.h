#pragma once

#include <map>

#include "core/engine/ops/loss.h"
#include "core/engine/runtime/captured_pass.h"
#include "core/engine/runtime/layer_streams.h"
#include "core/engine/runtime/micro_batch.h"
#include "core/engine/runtime/segments.h"
#include "core/engine/runtime/tape.h"
#include "core/engine/state/stage_state.h"

namespace stagecraft {

/// What all lanes need to know about the step in hand.
struct StepInput {
  Mode mode = Mode::train;
  std::int64_t step = 0;
  SplitBatch batch;
  kernels::Update update;
  bool replays = false;  ///< whether its passes run as graphs, which the first such step captures
  bool keeps_predictions = false;
};

/// The largest element of each tensor that a worker has sent. NaN and overflow show in it, but a mask's -inf does not.
/// They stay on the device, and are read only once the loss has gone wrong.
struct SentPeaks {
  std::vector<at::Tensor> activations, gradients;
};

/// Runs the passes of one copy of one stage. It is made and used on its lane's thread.
class StageWorker {
 public:
  /// The model and the plan are the rank's, and `node_of` is as in RankModel.
  StageWorker(const Model& model, const Plan& plan, const std::vector<int>& node_of, const Program& program,
              const Worker& worker, const Recipe& recipe, const Backend& backend, Transport& transport,
              const Share& share);

  // With `only`, each runs just that step of the script. The first step takes the parcels, and the last gives them.
  Parcels forward(const StepInput& step, int micro_batch, Parcels received, int only);
  /// With `defer`, the layers' weight gradients wait for `weight_gradient`.
  Parcels backward(const StepInput& step, int micro_batch, const Parcels& gradients, bool defer, int only);
  /// Those of one bucket, or all for -1.
  void weight_gradient(const StepInput& step, int micro_batch, int bucket);

  bool reads_inputs() const { return !used_inputs_.empty(); }
  StageState& state() { return state_; }
  LayerStreams& streams() { return streams_; }
  /// Since the last call.
  SentPeaks take_peaks() { return std::exchange(peaks_, {}); }
  /// The loss of each micro-batch since the last call, if this stage has the loss or the scores.
  std::vector<LossTerms> take_losses() { return std::exchange(losses_, {}); }

 private:
  struct Crossing {
    int boundary;
    std::vector<ValueId> values;
  };
  /// A micro-batch between its forward pass and the end of its backward pass.
  struct Flight {
    Parcels data;                             ///< of the batch
    std::map<ValueId, c10::IValue> values;    ///< between the segments of the pass in hand
    std::map<ValueId, at::Tensor> gradients;  ///< likewise
    std::map<int, Tape> tapes;                ///< by segment
    Parcel loss_terms;
    // Kept only for recomputation.
    std::map<int, std::map<ValueId, c10::IValue>> checkpoints;  ///< by block: its inputs
    std::map<ValueId, at::Tensor> buffers;                      ///< as they were before the pass changed them
    std::vector<KeptProduct> products;
    at::Tensor loss_gradient;
    std::shared_ptr<WeightQueue> weight_queue;
  };

  void add_data(const StepInput& step, int micro_batch, Parcels& parcels);
  at::Tensor normalised(const at::Tensor& bytes, const PixelScale& pixels);
  Parcels issue(const StepInput& step, const std::tuple<Action, int, int>& pass, const Parcels& inputs,
                const PassBody& body);
  void unpack_in_graph(const StepInput& step, int bucket);
  Parcels go_forward(const StepInput& step, int micro_batch, const Parcels& received, int only);
  Parcels go_back(const StepInput& step, int micro_batch, const Parcels& gradients, bool defer, int only);
  void run_step(const StepInput& step, int micro_batch, int index, Flight& flight);
  void run_segment(const StepInput& step, int micro_batch, const PassStep& what, Flight& flight);
  void run_back(int segment, Flight& flight) const;
  Frame frame_for(const Segment& segment, Flight& flight, Tape& tape, bool repeats);
  at::Tensor add_loss(const StepInput& step, int micro_batch, Mode mode, const Frame& frame, Flight& flight) const;

  const Model& model_;
  const StageScript& script_;
  GroupLink group_;
  int rank_, ranks_;
  bool selective_;
  bool has_loss_;
  double label_smoothing_;
  bool has_backward_ = false;
  std::vector<Crossing> inbound_, outbound_;
  std::vector<int> used_inputs_, used_factors_;
  std::vector<int> buckets_;
  std::vector<const Operation*> dropouts_;
  StageState state_;
  LayerStreams streams_;
  std::vector<Segment> segments_;
  std::vector<std::vector<ValueId>> block_inputs_;
  std::vector<ValueId> changing_;                                ///< the buffers that its passes replace
  std::vector<Flight> flights_;                                  ///< per micro-batch
  std::map<std::tuple<Action, int, int>, CapturedPass> graphs_;  ///< by action, micro-batch and bucket
  std::vector<LossTerms> losses_;
  SentPeaks peaks_;
  at::Tensor pixel_scale_;  ///< on the device: the factors, then the offsets
};

}  // namespace stagecraft
