#include "core/device/host_transport.h"

#include <deque>

#include "core/base/indices.h"
#include "core/device/meeting.h"

namespace stagecraft {
namespace {

std::span<std::byte> memory_of(const at::Tensor& tensor) {
  return {static_cast<std::byte*>(tensor.data_ptr()), tensor.nbytes()};
}

/// MPI sums float32.
void as_floats(const at::Tensor& values, const std::function<void(std::span<float>)>& sum) {
  const at::Tensor floats = values.to(at::kFloat);
  sum({floats.data_ptr<float>(), static_cast<std::size_t>(floats.numel())});
  if (!floats.is_same(values)) values.copy_(floats);
}

class HostTransport : public Transport {
 public:
  HostTransport(const Backend& backend, const std::vector<Team>& teams) : Transport(backend) {
    for (const Team& team : teams) {
      LocalTeam& local = teams_.emplace_back();
      std::vector<int> ranks;
      for (const int device : team.devices) {
        if (!contains(ranks, backend.process_of(device))) {
          ranks.push_back(backend.process_of(device));
          local.starts.push_back(local.size);
        }
        if (backend.is_local(device) && local.devices.empty()) local.first = local.size;
        if (backend.is_local(device)) local.devices.push_back(device);
        ++local.size;
      }
      local.starts.push_back(local.size);
      local.values.resize(local.devices.size());
      if (ranks.size() > 1) local.processes = backend.cluster().make_group(ranks);
    }
  }

  // Each local member sums one slice of all the members' tensors, always in the same order, and hands it to them all.
  void all_reduce(int team, int device, const at::Tensor& values, Stream&) override {
    LocalTeam& local = teams_[team];
    const int me = local.arrive(device, values);
    const at::Tensor sum = local.sum_slice(me);
    local.between_processes(me, [&] { as_floats(values, [&](std::span<float> it) { local.processes->sum(it); }); });
    for (int member = 1; member < local.members(); ++member) local.slice(member, me).copy_(sum);
    local.leave(me);
  }

  void reduce_scatter(int team, int device, const at::Tensor& values, Stream&) override {
    LocalTeam& local = teams_[team];
    const int me = local.arrive(device, values);
    const at::Tensor own = local.parts(me, local.first + me);
    if (local.processes) local.sum_slice(me);
    local.between_processes(me, [&] {
      for (int process = 0; process + 1 < count_of(local.starts); ++process)
        as_floats(local.parts_of(process), [&](std::span<float> it) { local.processes->sum_in(process, it); });
    });
    if (local.processes && me > 0) own.copy_(local.parts(0, local.first + me));
    for (int member = 0; member < local.members() && !local.processes; ++member) {
      if (member != me) own.add_(local.parts(member, me));
    }
    local.leave(me);
  }

  void all_gather(int team, int device, const at::Tensor& values, Stream&) override {
    LocalTeam& local = teams_[team];
    const int me = local.arrive(device, values);
    for (int member = 0; member < local.members(); ++member) {
      if (member != me) local.parts(me, local.first + member).copy_(local.parts(member, local.first + member));
    }
    local.between_processes(me, [&] {
      for (int process = 0; process + 1 < count_of(local.starts); ++process)
        local.processes->broadcast(process, memory_of(local.parts_of(process)));
    });
    if (local.processes && me > 0) values.copy_(local.values[0]);
    local.leave(me);
  }

  bool needs_turns() const override { return false; }

  void abort() override {
    for (LocalTeam& team : teams_) team.meeting.abort();
  }

 private:
  struct LocalTeam {
    std::vector<int> devices;
    std::vector<at::Tensor> values;
    Meeting meeting;
    std::unique_ptr<ProcessGroup> processes;
    int size = 0, first = 0;  ///< the team's devices, and the place among them of the first local one
    std::vector<int> starts;  ///< that place for each of its processes, and then the size

    int members() const { return count_of(devices); }
    /// Returns the device's place among the local members.
    int arrive(int device, const at::Tensor& given) {
      const auto me = static_cast<int>(std::ranges::find(devices, device) - devices.begin());
      values[me] = given;
      meeting.wait_for(members());
      return me;
    }
    void leave(int me) {
      meeting.wait_for(members());
      values[me].reset();
    }
    at::Tensor slice(int member, int which) const {
      const std::int64_t count = values[member].numel();
      return values[member].slice(0, count * which / members(), count * (which + 1) / members());
    }
    /// In the first member's tensor.
    at::Tensor sum_slice(int which) const {
      at::Tensor sum = slice(0, which);
      for (int member = 1; member < members(); ++member) sum.add_(slice(member, which));
      return sum;
    }
    at::Tensor parts(int member, int place, int count = 1) const {
      const std::int64_t part = values[member].numel() / size;
      return values[member].narrow(0, place * part, count * part);
    }
    at::Tensor parts_of(int process) const { return parts(0, starts[process], starts[process + 1] - starts[process]); }
    /// The first member does it for all, while the others wait.
    void between_processes(int me, const std::function<void()>& exchange) {
      if (!processes) return;
      meeting.wait_for(members());
      if (me == 0) exchange();
      meeting.wait_for(members());
    }
  };

  void send_memory(const at::Tensor& tensor, int from, int to, Stream&) override {
    backend_.cluster().send(memory_of(tensor), backend_.process_of(to), channel_of(from, to));
  }

  void receive_memory(const at::Tensor& tensor, int from, int to, Stream&) override {
    backend_.cluster().receive(memory_of(tensor), backend_.process_of(from), channel_of(from, to));
  }

  std::deque<LocalTeam> teams_;
};

}  // namespace

std::unique_ptr<Transport> make_host_transport(const Backend& backend, const std::vector<Team>& teams) {
  return std::make_unique<HostTransport>(backend, teams);
}

}  // namespace stagecraft
