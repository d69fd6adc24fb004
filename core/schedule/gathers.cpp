#include "core/schedule/gathers.h"

#include <utility>
#include "core/base/indices.h"

namespace stagecraft {

int GatherLane::append(Action action, int bucket, const Instruction& use) {
  // All replicas have the same instructions on this lane, and those in the same place meet.
  const int meeting = count_of(program_.lanes[lane_].instructions);
  return program_.append(
      {action, lane_, worker_.stage, use.micro_batch, bucket, -1, meeting, program_.buckets[bucket].team, use.step});
}

std::vector<int> GatherLane::begin(int step, int micro_batch) {
  const StageScript& script = program_.scripts[worker_.stage];
  const int block = script.steps[step].block;
  const bool goes_back = step >= script.forward_steps;
  if (script.blocks[block].buckets.empty()) return {};
  Room& room = rooms_[room_of(block)];
  std::vector<int> awaited;
  // An evaluation leaves the backward passes out, so a forward pass cannot count on what they have gathered.
  if (std::exchange(room.block, block) != block || !goes_back) {
    const int first = count_of(program_.instructions);
    for (const int bucket : script.blocks[block].buckets)
      awaited = {append(Action::gather, bucket, {.micro_batch = micro_batch, .step = step})};
    if (room.last_use >= 0) program_.waits.push_back({room.last_use, first});
    if (!goes_back && room.last_forward_use >= 0 && room.last_forward_use != room.last_use)
      program_.waits.push_back({room.last_forward_use, first});
  }
  flush();
  if (goes_back && room.last_reduction > (awaited.empty() ? -1 : awaited.front())) awaited = {room.last_reduction};
  return awaited;
}

void GatherLane::end(int instruction) {
  const Instruction& it = program_.instructions[instruction];
  const StageScript& script = program_.scripts[worker_.stage];
  const int block = script.steps[it.step].block;
  if (script.blocks[block].buckets.empty()) return;
  Room& room = rooms_[room_of(block)];
  room.last_use = instruction;
  (program_.goes_forward(it) ? room.last_forward_use : unreduced_) = instruction;
}

void GatherLane::flush() {
  if (unreduced_ < 0) return;
  const Instruction use = program_.instructions[unreduced_];
  const StageScript& script = program_.scripts[worker_.stage];
  const int block = script.steps[use.step].block;
  for (const int bucket : script.blocks[block].buckets) {
    if (program_.buckets[bucket].frozen) continue;
    rooms_[room_of(block)].last_reduction = append(Action::reduce, bucket, use);
    program_.waits.push_back({unreduced_, rooms_[room_of(block)].last_reduction});
  }
  unreduced_ = -1;
}

}  // namespace stagecraft
