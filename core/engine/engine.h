#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "core/data/dataset.h"
#include "core/data/loader.h"
#include "core/device/backend.h"
#include "core/engine/model.h"
#include "core/plan/plan.h"
#include "core/settings/loss_scale.h"
#include "core/simulate/trace.h"

namespace stagecraft {

class BatchSplitter;
class Executor;
class LaneThreads;
class StatePieces;
struct IssuedStep;
struct SentPeaks;
struct StepInput;

/// With CUDA graphs: the steps that run without them first.
inline constexpr int kStepsBeforeCapture = 2;

struct EngineOptions {
  /// A step in which no instruction of this process ends for so long has stalled.
  double stall_seconds = 60;
  /// Called on its lane. Tests delay and break instructions with it.
  std::function<void(const Instruction&)> before_instruction;
  LossScale loss_scale;  ///< to start with, in fp16
  std::optional<int> loader_threads;
};

/// Summed over all processes.
struct Score {
  double loss_sum = 0;
  double count = 0;       ///< what that is divided by
  double classified = 0;  ///< targets, of which the next two are right
  double correct = 0;
  double in_top5 = 0;

  void add(const Score& other);
};

/// What a model's own loss must know of all the samples that it is taken over.
struct BatchTotals {
  double samples = 0;
  std::vector<std::vector<double>> sums;  ///< as in LossSpec::factors
};

/// What the model says to one sample.
struct SampleOutput {
  std::size_t width = 0;           ///< the classes, or all of its outputs under a loss without a class axis
  std::vector<float> predictions;  ///< `width` for each position
  std::vector<float> targets;      ///< under a class axis, a class for each position; empty without targets
};

struct StepResult {
  double loss = 0;
  std::optional<double> gradient_norm;
  std::vector<double> busy_seconds;  ///< per device
  Trace trace;                       ///< of this process, on the root's clock
  std::vector<double> memory_bytes;  ///< per device: the most that its tensors took since the step before
  std::optional<double> loss_scale;  ///< that the step had
};

/// Trains a model by executing a Program, step by step. All processes make the same calls, with the same batches.
/// After a call has thrown, the engine is of no more use.
class Engine {
 public:
  Engine(const std::shared_ptr<const Model>& model, const Plan& plan, const Program& program, const Recipe& recipe,
         const std::shared_ptr<Backend>& backend, const EngineOptions& options = {});
  ~Engine();

  /// Hands a step to the devices; `step` counts from 0. GPUs only queue it, so starting the next before finishing this
  /// one keeps them busy while the host reads losses and times.
  void start(Batch batch, std::int64_t step, double learning_rate);
  /// Waits for the oldest step that was started.
  StepResult finish();
  StepResult train(Batch batch, std::int64_t step, double learning_rate);

  /// Whether a step may start before the last is finished. Under loss scaling it needs to know how that one went.
  bool runs_ahead() const;
  const LossScale& loss_scale() const { return loss_scale_; }
  /// The options with what suits the devices: the threads, the form of images, and the samples that this process reads.
  /// The loader must not outlive the engine.
  LoaderOptions feeding(LoaderOptions options, bool for_training) const;

  // Only `explain_bad_loss` may be called while a step is unfinished.
  /// The model's own loss is that of `whole`, if the batch is a part of that.
  /// `outputs`, if given, gets one for each sample, in every process.
  Score evaluate(Batch batch, const BatchTotals* whole = nullptr, std::vector<SampleOutput>* outputs = nullptr);
  void add_to(BatchTotals& totals, Batch batch);
  /// The row-major bytes of `graph.state[index]` on the root, and nothing on the other processes. A slot is float32.
  std::vector<std::byte> read_state(int index, Slot slot = kValueSlot);
  /// After a step whose loss is not finite: a sentence on where that began.
  Diagnostic explain_bad_loss();
  /// Overwrites each tensor for which `saved` gives one. It is called on the lanes, at the same time.
  void restore(const std::function<std::optional<HostTensor>(int index, Slot)>& saved);

  // Any process may call these on its own, between steps.
  /// The processes that have the newest value of `graph.state[index]`, or pieces of it.
  std::vector<int> holders_of(int index) const;
  bool is_in_pieces(int index) const;
  /// In one of those: what it has, converted to `type`. A tensor that is not in pieces is row-major.
  void copy_state(int index, Slot slot, DType type, std::vector<std::byte>& out) const;
  /// From any thread, and called by the holders and the `taker` together: gives that process the whole tensor, made of
  /// the copies. It is `own`, or lies in `room`.
  std::span<const std::byte> bring_state(int index, DType type, const std::vector<std::byte>& own, int taker,
                                         std::vector<std::byte>& room) const;

 private:
  bool scales_loss() const;
  bool may_replay(const StepInput& step);
  void issue(StepInput step);
  std::shared_ptr<const IssuedStep> wait_for_oldest();
  void run_lanes(const std::function<void(int lane)>& job);

  Recipe recipe_;
  LossScale loss_scale_;
  bool uses_graphs_;
  double stall_seconds_;
  std::optional<int> loader_threads_;
  std::shared_ptr<Executor> executor_;
  std::unique_ptr<BatchSplitter> splitter_;
  std::unique_ptr<StatePieces> pieces_;
  std::unique_ptr<LaneThreads> lanes_;
  std::deque<std::shared_ptr<const IssuedStep>> unfinished_;
  std::shared_ptr<const IssuedStep> last_;  ///< the training step that was finished last
  std::vector<SentPeaks> earlier_peaks_;    ///< of the one before that
  std::vector<std::int64_t> recent_sizes_, captured_sizes_;
  int steps_alike_ = 0;  ///< training steps in a row with the recent sizes
};

/// The row-major bytes that `graph.state[index]` starts with.
std::vector<std::byte> initial_state(const Model& model, int index, std::optional<DType> type = {});

std::vector<double> numbers_in(std::vector<std::byte> bytes, DType type);

}  // namespace stagecraft
