#include "core/schedule/program.h"

#include <fmt/format.h>

#include <array>

#include "core/base/indices.h"

namespace stagecraft {

std::string_view name_of(Action action) {
  constexpr std::array<std::string_view, 11> kNames{"forward", "backward", "input gradient", "weight gradient", "send",
                                                    "receive", "reduce",   "gather",         "collective",      "norm",
                                                    "step"};
  return kNames[static_cast<std::size_t>(action)];
}

int Program::lane_for(const LaneId& id) {
  const auto [entry, added] = lane_index_.try_emplace(id, count_of(lanes));
  if (added) lanes.push_back({id, {}});
  return entry->second;
}

int Program::team_for(const Team& team) {
  const auto [entry, added] = team_index_.try_emplace(team, count_of(teams));
  if (added) teams.push_back(team);
  return entry->second;
}

bool Program::goes_forward(const Instruction& it) const {
  if (it.message >= 0) return !messages[it.message].gradient;
  return it.step >= 0 ? it.step < scripts[it.stage].forward_steps : it.action == Action::forward;
}

int Program::append(const Instruction& instruction) {
  lanes[instruction.lane].instructions.push_back(count_of(instructions));
  instructions.push_back(instruction);
  return count_of(instructions) - 1;
}

std::string describe(const LaneId& lane) {
  if (lane.role == LaneRole::transfer) return fmt::format("device {} transfers", lane.device);
  if (lane.role == LaneRole::sync) return fmt::format("device {} sync {}", lane.device, lane.stream);
  if (lane.role == LaneRole::group) return fmt::format("device {} collectives {}", lane.device, lane.stream);
  if (lane.stream == 0) return fmt::format("device {}", lane.device);
  return fmt::format("device {} stream {}", lane.device, lane.stream);
}

std::string describe(const Program& program, int instruction) {
  const Instruction& it = program.instructions[instruction];
  std::string text(name_of(it.action));
  if (it.message >= 0) {
    const Message& message = program.messages[it.message];
    text += fmt::format(" of {} from stage {} to stage {}, micro-batch {}",
                        message.gradient ? "gradients" : "activations", program.instructions[message.from].stage,
                        program.instructions[message.to].stage, message.micro_batch);
  } else if (it.micro_batch >= 0) {
    text += fmt::format(" of stage {}, micro-batch {}", it.stage, it.micro_batch);
    if (it.step >= 0) text += fmt::format(", block {}", program.scripts[it.stage].steps[it.step].block);
  } else if (it.bucket >= 0) {
    text += fmt::format(" of bucket {} of stage {}", it.bucket, it.stage);
  }
  return fmt::format("{} on {}", text, describe(program.lanes[it.lane].id));
}

}  // namespace stagecraft
