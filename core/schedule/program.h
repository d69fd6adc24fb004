#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/schedule/action.h"
#include "core/schedule/script.h"

namespace stagecraft {

/// One copy of one stage.
struct Worker {
  int stage = 0;
  int replica = 0;
  int lane = 0;
  int device = 0;
  int rank = 0;   ///< in its tensor-parallel group
  int team = -1;  ///< that group
};

/// The tensors that one stage hands to another for one micro-batch, or their gradients on the way back.
struct Message {
  int boundary = 0;  ///< an index into Program::boundaries
  int micro_batch = 0;
  bool gradient = false;
  int from = 0;  ///< the instruction that makes it
  int to = 0;    ///< the instruction that uses it
};

/// What crosses from one stage to a later one, which need not be the next.
struct Boundary {
  int from = 0;
  int to = 0;
  std::vector<int> tensors;  ///< indices into Dag::tensors
  bool gradient = false;     ///< whether any of them has one
};

/// A slice of a flat gradient buffer: the unit of reduction and of the optimizer's update.
struct Bucket {
  std::vector<int> stages;  ///< those that hold it: several for tied weights
  std::vector<int> state;   ///< indices into Dag::state
  double bytes = 0;
  int team = -1;  ///< who reduces or gathers it, on rank 0; -1 if it has one holder
  Sharding sharding = Sharding::none;
  bool frozen = false;  ///< it has no gradients, and is only there to be gathered
  /// All ranks have it whole, and sum their gradients. Otherwise each rank has a bucket of its own under this number.
  bool across_ranks = false;
};

/// The devices that reduce together on one of their sync lanes.
struct Team {
  std::vector<int> devices;
  int stream = 0;             ///< or, for a tensor-parallel group, -1 minus its compute lanes' stream
  bool across_ranks = false;  ///< until the ranks are written out: whether they join it, or each has one like it

  auto operator<=>(const Team&) const = default;
};

struct Instruction {
  Action action = Action::forward;
  int lane = 0;
  int stage = -1;  ///< -1 where it has none; the rest likewise
  int micro_batch = -1;
  int bucket = -1;   ///< a weight gradient that has one computes only that bucket's share
  int message = -1;  ///< of a send or receive
  /// Of communication: every device issues its own in ascending turns, which the two ends or the team share.
  int turn = -1;
  int team = -1;  ///< of communication that is no message
  int step = -1;  ///< in the stage's script, if it is only that step of a pass, or serves that step
};

/// An event: `after` starts only when `before`, on another lane of the same device, has ended.
struct Wait {
  int before = 0;
  int after = 0;
};

struct Lane {
  LaneId id;
  std::vector<int> instructions;  ///< indices into Program::instructions, in running order
};

/// One training step. The simulator and the trainer both execute it.
struct Program {
  int devices = 0;  ///< up to the last one in use
  std::vector<Worker> workers;
  std::vector<Lane> lanes;
  std::vector<Instruction> instructions;
  std::vector<Wait> waits;
  std::vector<Boundary> boundaries;
  std::vector<Message> messages;
  std::vector<Bucket> buckets;
  std::vector<Team> teams;
  std::vector<StageScript> scripts;  ///< per stage
  int norm_team = -1;                ///< all devices, if the step clips, or looks for overflow

  int device_of(int instruction) const { return lanes[instructions[instruction].lane].id.device; }
  /// The index of the team, which is added if it is new.
  int team_for(const Team& team);
  /// Whether an evaluation runs it too.
  bool goes_forward(const Instruction& it) const;

  /// The index of the lane, which is added if it is new.
  int lane_for(const LaneId& id);
  /// Adds an instruction to the end of its lane, and returns its index.
  int append(const Instruction& instruction);

 private:
  std::map<LaneId, int> lane_index_;
  std::map<Team, int> team_index_;
};

/// "device 1", "device 1 stream 2", "device 0 transfers", "device 0 sync 1"
std::string describe(const LaneId& lane);
/// "forward of stage 2, micro-batch 0 on device 1"
std::string describe(const Program& program, int instruction);

}  // namespace stagecraft
