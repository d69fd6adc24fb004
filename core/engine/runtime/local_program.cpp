#include "core/engine/runtime/local_program.h"

#include <map>

#include "core/base/indices.h"

namespace stagecraft {
namespace {

using Task = LocalProgram::Task;

void add_messages(const Program& program, const Backend& backend, std::vector<Task>& tasks) {
  // Gradients are made with the input gradient, even where the schedule sends them after the weight gradients.
  std::map<std::tuple<int, int, int>, int> input_gradients;
  for (int index = 0; index < count_of(tasks); ++index) {
    const Instruction& it = program.instructions[index];
    if (it.action == Action::backward || it.action == Action::input_grad)
      input_gradients[{it.lane, it.stage, it.micro_batch}] = index;
  }
  for (int index = 0; index < count_of(program.messages); ++index) {
    const Message& message = program.messages[index];
    const Instruction& from = program.instructions[message.from];
    tasks[message.gradient ? input_gradients.at({from.lane, from.stage, message.micro_batch}) : message.from]
        .makes.push_back(index);
    tasks[message.to].takes.push_back(index);
    if (backend.is_local(program.device_of(message.from))) tasks[message.to].after.push_back(message.from);
  }
}

/// Turns are kept over all devices of the process. Then a call that has been launched never waits for one that this
/// process has yet to launch, so the driver may wait for all its GPUs at any time, as it does to free memory.
void add_turns(const Program& program, const Backend& backend, const std::vector<bool>& left_out,
               std::vector<Task>& tasks) {
  std::map<int, std::vector<int>> by_turn;
  for (int index = 0; index < count_of(tasks); ++index) {
    const Instruction& it = program.instructions[index];
    if (is_communication(it.action) && !left_out[index] && backend.is_local(program.device_of(index)))
      by_turn[it.turn].push_back(index);
  }
  std::vector<int> previous, previous_in_evaluation;
  for (const auto& [turn, instructions] : by_turn) {
    for (const int index : instructions) {
      tasks[index].turn_after = previous;
      tasks[index].evaluation_turn_after = previous_in_evaluation;
    }
    previous = instructions;
    if (tasks[instructions.front()].in_evaluation) previous_in_evaluation = instructions;
  }
}

}  // namespace

LocalProgram localise(const Program& program, const Plan& plan, const Backend& backend, bool keep_turns) {
  LocalProgram local;
  std::vector<Task> tasks(program.instructions.size());
  std::vector<bool> left_out(tasks.size());
  for (int index = 0; index < count_of(tasks); ++index) {
    const Instruction& it = program.instructions[index];
    const Message* message = it.message >= 0 ? &program.messages[it.message] : nullptr;
    tasks[index].instruction = index;
    tasks[index].in_evaluation = program.goes_forward(it);
    left_out[index] = message != nullptr && backend.is_local(program.device_of(message->from)) &&
                      backend.is_local(program.device_of(message->to));
    if (left_out[index]) local.handed_over.push_back(index);
  }
  for (const Wait& wait : program.waits) {
    if (!left_out[wait.before]) tasks[wait.after].after.push_back(wait.before);
  }
  add_messages(program, backend, tasks);
  if (keep_turns) add_turns(program, backend, left_out, tasks);

  for (int index = 0; index < count_of(program.lanes); ++index) {
    const Lane& lane = program.lanes[index];
    if (!backend.is_local(lane.id.device)) continue;
    const int lanes = lane.id.role == LaneRole::sync ? plan.sync_streams : plan.stage_streams;
    LocalProgram::LaneTasks own{index, {lane.id.stream % lanes, lanes}};
    own.share.urgent = lane.id.role != LaneRole::compute;
    for (const int instruction : lane.instructions) {
      if (!left_out[instruction]) own.tasks.push_back(std::move(tasks[instruction]));
    }
    if (!own.tasks.empty() || lane.id.role == LaneRole::compute) local.lanes.push_back(std::move(own));
  }
  return local;
}

}  // namespace stagecraft
