#include "core/schedule/check.h"

#include <map>
#include <numeric>

#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/schedule/precedence.h"

namespace stagecraft {
namespace {

constexpr int kMaxCycleLines = 24;

/// Per device, its communication in the order of issue.
std::vector<std::vector<int>> issue_order(const Program& program) {
  std::vector<std::vector<int>> issued(program.devices);
  for (int index = 0; index < count_of(program.instructions); ++index) {
    if (is_communication(program.instructions[index].action)) issued[program.device_of(index)].push_back(index);
  }
  for (auto& device : issued) {
    std::ranges::stable_sort(device, {}, [&](int index) { return program.instructions[index].turn; });
  }
  return issued;
}

/// For each instruction, the first of those that it meets. Instructions that meet end together.
std::vector<int> meetings(const Program& program, const std::vector<std::vector<int>>& issued) {
  // A channel is a pair of devices or a team; each of its members has a queue.
  std::map<std::pair<int, int>, std::map<int, std::vector<int>>> channels;
  for (int device = 0; device < program.devices; ++device) {
    for (const int index : issued[device]) {
      const Instruction& it = program.instructions[index];
      if (it.message >= 0) {
        const Message& message = program.messages[it.message];
        channels[{program.device_of(message.from), program.device_of(message.to)}][device].push_back(index);
      } else {
        channels[{-1, it.team}][device].push_back(index);
      }
    }
  }
  std::vector<int> meeting(program.instructions.size());
  std::iota(meeting.begin(), meeting.end(), 0);
  for (auto& [channel, queues] : channels) {
    const auto members =
        channel.first < 0 ? program.teams[channel.second].devices : std::vector<int>{channel.first, channel.second};
    const std::vector<int>& first = queues[members.front()];
    for (const int device : members) {
      const std::vector<int>& queue = queues[device];
      for (std::size_t i = 0; i < std::max(first.size(), queue.size()); ++i) {
        if (i >= first.size() || i >= queue.size()) {
          reject("The schedule would hang: nothing meets the {}.",
                 describe(program, (i < first.size() ? first : queue)[i]));
        }
        const Instruction &a = program.instructions[first[i]], &b = program.instructions[queue[i]];
        if (a.message != b.message || a.bucket != b.bucket || a.step != b.step) {
          reject("The schedule would swap messages: the {} meets the {}.", describe(program, first[i]),
                 describe(program, queue[i]));
        }
        meeting[queue[i]] = first[i];
      }
    }
  }
  return meeting;
}

[[noreturn]] void reject_cycle(const Program& program, const std::vector<Wait>& edges, const std::vector<int>& order) {
  std::vector<bool> runs(program.instructions.size());
  for (const int index : order) runs[index] = true;
  // Whatever cannot run waits for something else that cannot, so following those waits must come round.
  std::vector<int> blocker(runs.size(), -1);
  int at = -1;
  for (const Wait& edge : edges) {
    if (!runs[edge.before]) blocker[at = edge.after] = edge.before;
  }
  for (std::vector<bool> seen(runs.size()); !seen[at]; at = blocker[at]) seen[at] = true;

  std::string cycle = "  " + describe(program, at);
  int lines = 0;
  for (int next = blocker[at];; next = blocker[next]) {
    if (++lines < kMaxCycleLines || next == at) cycle += "\n  waits for " + describe(program, next);
    if (lines == kMaxCycleLines && next != at) cycle += "\n  ...";
    if (next == at) break;
  }
  refuse("deadlock", "@schedule: it would deadlock. Reorder a pass of this cycle:\n{}", cycle);
}

}  // namespace

void check_order(const Program& program, const std::vector<Wait>& edges) {
  const std::vector<int> order = Precedence(count_of(program.instructions), edges).order();
  if (order.size() != program.instructions.size()) reject_cycle(program, edges, order);
}

void check_program(const Program& program) {
  std::vector<Wait> edges = dependencies(program);
  const auto issued = issue_order(program);
  for (const auto& device : issued) {
    for (std::size_t i = 1; i < device.size(); ++i) edges.push_back({device[i - 1], device[i]});
  }
  const std::vector<int> meeting = meetings(program, issued);
  for (Wait& edge : edges) edge = {meeting[edge.before], meeting[edge.after]};
  check_order(program, edges);
}

}  // namespace stagecraft
