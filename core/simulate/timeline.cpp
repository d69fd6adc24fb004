#include "core/simulate/timeline.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <queue>
#include <utility>

#include "core/base/indices.h"
#include "core/schedule/precedence.h"

namespace stagecraft {
namespace {

/// A receive is the moment of arrival, so it follows its send alone, and a send follows only the lane's earlier sends.
/// A pass then follows its message through those two, and directly only if both ends are on one device.
std::vector<Wait> timing_edges(const Program& program) {
  std::vector<Wait> edges;
  edges.reserve(program.waits.size() + program.instructions.size() + program.messages.size());
  edges = program.waits;
  std::vector<int> send_of(program.messages.size(), -1), last(program.lanes.size(), -1);
  for (int index = 0; index < count_of(program.instructions); ++index) {
    const Instruction& it = program.instructions[index];
    if (it.action == Action::send) send_of[it.message] = index;
    const int before = it.action == Action::receive ? send_of[it.message] : std::exchange(last[it.lane], index);
    if (before >= 0) edges.push_back({before, index});
  }
  for (int index = 0; index < count_of(program.messages); ++index) {
    if (send_of[index] < 0) edges.push_back({program.messages[index].from, program.messages[index].to});
  }
  return edges;
}

class Player {
 public:
  Player(const Program& program, CostModel& costs, std::optional<double> latency)
      : program_(program),
        costs_(costs),
        latency_(latency),
        precedence_(count_of(program.instructions), timing_edges(program)),
        waiting_(precedence_.waiting()),
        causes_(waiting_.size(), -1),
        resources_(3 * static_cast<std::size_t>(program.devices)) {
    trace_.simulated = true;
    for (const Lane& lane : program.lanes) trace_.lanes.push_back(lane.id);
    trace_.spans.reserve(program.instructions.size());
    for (const Instruction& it : program.instructions) {
      trace_.spans.push_back({it.lane, it.action, it.stage, it.micro_batch, it.bucket});
      if (it.team >= 0) ++members_[it.turn];
    }
  }

  Timeline run() {
    start_loading();
    for (int index = 0; index < count_of(waiting_); ++index) {
      if (precedence_.waiting()[index] == 0) ready(index);
    }
    while (!events_.empty() || !instant_.empty()) {
      if (!instant_.empty()) {
        const int index = instant_.back();
        instant_.pop_back();
        trace_.spans[index].start = now_;
        finish(index);
        continue;
      }
      const Event event = events_.top();
      events_.pop();
      now_ = event.time;
      if (event.resource < 0) {
        instant_.push_back(event.subject);
      } else if (event.subject == resources_[event.resource].version) {
        finish_first(event.resource);
      }
    }
    Timeline timeline{.seconds = last_ >= 0 ? trace_.spans[last_].end : 0};
    for (int index = last_; index >= 0; index = causes_[index]) timeline.critical_path.push_back(index);
    std::ranges::reverse(timeline.critical_path);
    timeline.trace = std::move(trace_);
    return timeline;
  }

 private:
  static constexpr int kLoading = -1;

  struct Job {
    int instruction;
    Work left;
  };
  struct Resource {
    std::vector<Job> jobs;
    double updated = 0;
    double slowdown = 1;
    int version = 0;  ///< events from before the last change are void
  };
  /// A resource's first job ends (`subject` is its version), or, without one, the receive `subject` happens.
  struct Event {
    double time;
    int resource;
    int subject;

    bool operator>(const Event& other) const { return time > other.time; }
  };

  /// The system gives the loader a core that is idle, and the last device is idle longest when a step begins.
  void start_loading() {
    const Work work = costs_.loading();
    const Machine& machine = costs_.machine();
    if (work.seconds > 0 && work.demand > 0 && program_.devices >= machine.cores * work.demand)
      add_job(costs_.processor_of(program_.devices - 1), {kLoading, work});
  }

  void ready(int index) {
    const Instruction& it = program_.instructions[index];
    if (it.action == Action::receive) {
      const double latency = latency_ ? *latency_ : costs_.latency_of(program_, program_.messages[it.message]);
      return latency > 0 ? events_.push({now_ + latency, -1, index}) : instant_.push_back(index);
    }
    if (it.team < 0) return start(index);
    auto& arrived = arrived_[it.turn];
    arrived.push_back(index);
    if (count_of(arrived) < members_[it.turn]) return;
    for (const int member : arrived) {
      causes_[member] = causes_[index];
      start(member);
    }
  }

  void start(int index) {
    const Work work = costs_.work_of(program_, program_.instructions[index]);
    if (work.seconds == 0) return instant_.push_back(index);
    const int device = program_.device_of(index), devices = program_.devices;
    trace_.spans[index].start = now_;
    add_job(work.between_nodes ? 2 * devices + costs_.node_of(device)
            : work.on_link     ? devices + device
                               : costs_.processor_of(device),
            {index, work});
  }

  void add_job(int index, const Job& job) {
    Resource& resource = resources_[index];
    catch_up(resource);
    resource.jobs.push_back(job);
    changed(index, resource.jobs.size() == 1 ? 1 : 0);
  }

  void catch_up(Resource& resource) const {
    for (Job& job : resource.jobs) job.left.seconds -= (now_ - resource.updated) / resource.slowdown;
    resource.updated = now_;
  }

  static auto first_job(Resource& resource) {
    return std::ranges::min_element(resource.jobs, {}, [](const Job& job) { return job.left.seconds; });
  }

  /// CPU devices share caches and memory, so one that starts or ends its work changes the pace of the others.
  void changed(int index, int newly_busy) {
    const Machine& machine = costs_.machine();
    if (index >= program_.devices || newly_busy == 0 || machine.cores <= machine.device_cores ||
        machine.solo_share == 1 || costs_.has_ranks())
      return reschedule(index);
    busy_processors_ += newly_busy;
    const double others = (busy_processors_ - 1.0) * machine.device_cores / (machine.cores - machine.device_cores);
    pace_ = std::lerp(machine.solo_share, 1.0, std::clamp(others, 0.0, 1.0));
    for (int processor = 0; processor < std::min(program_.devices, machine.cores); ++processor) {
      catch_up(resources_[processor]);
      reschedule(processor);
    }
  }

  void reschedule(int index) {
    Resource& resource = resources_[index];
    ++resource.version;
    if (resource.jobs.empty()) return;
    double demand = 0;
    for (const Job& job : resource.jobs) demand += job.left.demand;
    resource.slowdown = std::max(1.0, demand) * (index < program_.devices ? pace_ : 1);
    events_.push(
        {now_ + std::max(0.0, first_job(resource)->left.seconds) * resource.slowdown, index, resource.version});
  }

  void finish_first(int index) {
    Resource& resource = resources_[index];
    catch_up(resource);
    const auto job = first_job(resource);
    const int instruction = job->instruction;
    resource.jobs.erase(job);
    changed(index, resource.jobs.empty() ? -1 : 0);
    if (instruction != kLoading) finish(instruction);
  }

  void finish(int index) {
    trace_.spans[index].end = now_;
    last_ = index;
    for (const int follower : precedence_.followers(index)) {
      if (--waiting_[follower] > 0) continue;
      causes_[follower] = index;
      ready(follower);
    }
  }

  const Program& program_;
  CostModel& costs_;
  std::optional<double> latency_;
  Precedence precedence_;
  std::vector<int> waiting_;
  std::vector<int> causes_;          ///< per instruction: the last to end of those that it waited for
  std::vector<Resource> resources_;  ///< the processors, the devices' links, the nodes' links
  std::map<int, int> members_;       ///< by turn, like the next
  std::map<int, std::vector<int>> arrived_;
  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
  std::vector<int> instant_;  ///< instructions that start and end now
  double now_ = 0;
  double pace_ = 1;  ///< of the processors: the seconds that one measured second takes
  int busy_processors_ = 0;
  int last_ = -1;
  Trace trace_;
};

}  // namespace

Timeline time_program(const Program& program, CostModel& costs) { return Player(program, costs, std::nullopt).run(); }

Trace play(const Program& program, CostModel& costs, double latency) {
  return Player(program, costs, latency).run().trace;
}

}  // namespace stagecraft
