#pragma once

#include <functional>

#include "core/engine/rank_model.h"
#include "core/engine/runtime/board.h"
#include "core/engine/runtime/issued_step.h"
#include "core/engine/runtime/local_program.h"

namespace stagecraft {

/// Carries out the instructions of one process. Lanes are numbered as in LocalProgram, and each has its own thread.
class Executor {
 public:
  Executor(std::shared_ptr<const Model> model, Plan plan, Program program, Recipe recipe,
           std::shared_ptr<Backend> backend, std::function<void(const Instruction&)> before_instruction);

  // On a lane's thread.
  void load(int lane);
  /// Queues the lane's part of the step, and waits for no device.
  void run(int lane);
  void restore(int lane, const std::function<std::optional<HostTensor>(int index, Slot)>& saved);

  // While no lane runs.
  void prepare(StepInput step);
  /// After all lanes have run.
  IssuedStep collect();
  /// Null unless it is in this process.
  StageWorker* worker(const Worker& it) const {
    return workers_[it.stage][it.replica * plan_.tensor_parallel + it.rank].get();
  }
  /// How tensor parallelism divides that entry of the state, for that rank.
  std::optional<Division> division_of(int index, int rank) const;

  /// From any thread: whether a stage of this process reads the model's inputs of that micro-batch.
  bool reads_inputs(int micro_batch) const;
  /// From any thread: makes the lanes that wait throw Aborted.
  void abort();

  const Model& model() const { return *model_; }
  const Plan& plan() const { return plan_; }
  const Program& program() const { return program_; }
  const Backend& backend() const { return *backend_; }
  const LocalProgram& local() const { return local_; }
  const Board& board() const { return board_; }
  const Transport& transport() const { return *transport_; }

 private:
  void execute(const LocalProgram::Task& task);
  void run_pass(const LocalProgram::Task& task);
  void reduce(const Instruction& it, int device);
  void sum_norm(int device);
  void update(int bucket, int device);
  std::vector<StageState*> holders(int bucket, int device) const;

  std::shared_ptr<const Model> model_;
  Plan plan_;
  Program program_;
  Recipe recipe_;
  std::shared_ptr<Backend> backend_;
  std::function<void(const Instruction&)> before_instruction_;
  std::unique_ptr<Transport> transport_;
  LocalProgram local_;
  Board board_;
  std::map<int, RankModel> ranks_;  ///< those of the local devices, under tensor parallelism
  std::vector<std::vector<std::unique_ptr<StageWorker>>> workers_;  ///< by stage, and by replica and rank
  StepInput step_;
  std::vector<EventPtr> ends_, earlier_ends_;                     ///< by lane: of this step, and of the one before
  std::vector<std::string> names_;                                ///< by instruction, where a profiler may show them
  std::vector<Parcel> parcels_;                                   ///< by message
  std::vector<at::Tensor> squared_norms_;                         ///< by device
  std::vector<std::vector<LayerStreams::Record>> layer_records_;  ///< by instruction
};

}  // namespace stagecraft
