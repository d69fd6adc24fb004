#pragma once

#include <array>
#include <vector>
#include "core/schedule/program.h"

namespace stagecraft {

/// Adds the communication of one worker's sharded weights, on a lane of its own. The worker has two rooms for weights
/// and two for gradients, and neighbouring blocks take different ones. So a block is gathered while the one before it
/// runs, and its gradients are reduced during the next:
///
///     compute:  .   B3  B2  B1  B0
///     gathers:  G3  G2  R3 G1  R2 G0  R1  R0
class GatherLane {
 public:
  GatherLane(Program& program, const Worker& worker, int lane) : program_(program), worker_(worker), lane_(lane) {}

  static int room_of(int block) { return block % 2; }

  /// Before the instructions of a block in a pass are appended. Returns what the first of them must wait for.
  std::vector<int> begin(int step, int micro_batch);
  /// With the last of them.
  void end(int instruction);
  /// After the last pass too.
  void flush();

 private:
  struct Room {
    int block = -1;
    int last_use = -1, last_forward_use = -1, last_reduction = -1;
  };

  int append(Action action, int bucket, const Instruction& use);

  Program& program_;
  Worker worker_;
  int lane_;
  std::array<Room, 2> rooms_;
  int unreduced_ = -1;  ///< the last instruction of a block whose gradients have yet to be
};

}  // namespace stagecraft
