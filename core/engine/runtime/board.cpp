#include "core/engine/runtime/board.h"

#include <fmt/ranges.h>

#include "core/device/transport.h"

namespace stagecraft {

Board::Board(const Program& program)
    : program_(program), entries_(program.instructions.size()), lanes_(program.lanes.size()) {}

void Board::clear() {
  for (Entry& entry : entries_) {
    entry.status = kPending;
    entry.start = entry.end = nullptr;
  }
}

void Board::begin(int instruction, EventPtr start) {
  entries_[instruction].start = std::move(start);
  Activity& lane = lanes_[program_.instructions[instruction].lane];
  lane.instruction = instruction;
  lane.waits_for = -1;
}

void Board::end(int instruction, EventPtr end) {
  Entry& entry = entries_[instruction];
  entry.end = std::move(end);
  int pending = kPending;
  if (!entry.status.compare_exchange_strong(pending, kEnded)) throw Aborted();
  entry.status.notify_all();
  lanes_[program_.instructions[instruction].lane].instruction = -1;
  ++progress_;
}

const Event& Board::wait_for(int instruction, int waiter) {
  Activity& lane = lanes_[program_.instructions[waiter].lane];
  lane.waits_for = instruction;
  lane.instruction = waiter;
  Entry& entry = entries_[instruction];
  entry.status.wait(kPending);
  if (entry.status == kAborted) throw Aborted();
  return *entry.end;
}

void Board::abort() {
  for (Entry& entry : entries_) {
    entry.status = kAborted;
    entry.status.notify_all();
  }
}

std::string Board::who_waits() const {
  std::string lines;
  for (const Activity& lane : lanes_) {
    const int instruction = lane.instruction, awaited = lane.waits_for;
    if (instruction < 0) continue;
    const Instruction& it = program_.instructions[instruction];
    std::string activity = "has not ended";
    if (awaited >= 0) {
      activity = "waits for the " + describe(program_, awaited);
    } else if (it.message >= 0) {
      const Message& message = program_.messages[it.message];
      activity =
          fmt::format("waits for device {}", program_.device_of(it.action == Action::send ? message.to : message.from));
    } else if (is_communication(it.action)) {
      activity = fmt::format("waits for all of devices {}", fmt::join(program_.teams[it.team].devices, ", "));
    }
    lines += fmt::format("\n  the {} {}", describe(program_, instruction), activity);
  }
  return lines;
}

}  // namespace stagecraft
