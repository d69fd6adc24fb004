#include "core/device/cpu_backend.h"

#include <ATen/Parallel.h>
#include <fmt/ranges.h>
#include <sched.h>
#include <unistd.h>

#include <fstream>
#include <mutex>

#include "core/base/clock.h"
#include "core/base/indices.h"
#include "core/base/resources.h"
#include "core/device/host_memory.h"
#include "core/device/host_transport.h"
#include "core/device/transport.h"
#include "kernels/cpu/batch_norm.h"
#include "kernels/cpu/convolver.h"
#include "kernels/cpu/fused.h"
#include "kernels/cpu/kernels.h"
#include "kernels/cpu/work.h"

namespace stagecraft {
namespace {

using Cores = std::vector<int>;

Cores part_of(const Cores& cores, int part, int parts) {
  const int width = count_of(cores) / parts;
  if (width == 0) return {cores[part % count_of(cores)]};
  const auto first = cores.begin() + std::ptrdiff_t{part} * width;
  return {first, first + width};
}

std::string processor_name() {
  std::ifstream facts("/proc/cpuinfo");
  for (std::string line; std::getline(facts, line);) {
    if (line.starts_with("model name")) return line.substr(line.find(": ") + 2);
  }
  return "CPU";
}

/// LibTorch sets a thread's count from a global at its first use, which would undo ours.
void use_libtorch_once() {
  at::get_num_threads();
  at::internal::lazy_init_num_threads();  // inline, so our own parallel loops have a first use of their own
}

class CpuEvent : public Event {
 public:
  double seconds() const override { return seconds_; }

 private:
  double seconds_ = clock_seconds();
};

/// An operator has ended when its call returns, so an event has been reached once it is recorded.
class CpuStream : public Stream {
 public:
  CpuStream(int device, Cores cores)
      : device_(device),
        cores_(std::move(cores)),
        convolver_(kernels::cpu::make_convolver(processor_name(), {count_of(cores_)})) {}

  void enter() override {
    charge_tensors_to(device_);
    cpu_set_t set;
    CPU_ZERO(&set);
    for (const int core : cores_) CPU_SET(core, &set);
    sched_setaffinity(0, sizeof(set), &set);
    // Setting the count rebuilds a pool that all threads share.
    static std::mutex shared_pool;
    const std::scoped_lock lock(shared_pool);
    use_libtorch_once();
    at::set_num_threads(count_of(cores_));
  }

  c10::Device device() const override { return c10::kCPU; }
  EventPtr record() override { return std::make_shared<CpuEvent>(); }
  void wait(const Event&, Site) override {}
  at::Tensor adopt(const at::Tensor& tensor, const Event*, Site) override {
    charge_tensor_to(device_, tensor);
    return tensor;
  }
  void run(const kernels::Update& update) override { in_parallel(update); }
  void run(const kernels::DropoutMask& dropout) override { in_parallel(dropout); }
  void run(const kernels::Fused& pass) override { kernels::cpu::run({team_size()}, pass); }
  void run(const kernels::NormForward& pass) override {
    kernels::cpu::run_forward({team_size()}, pass.norm, pass.residual, pass.output, pass.log);
  }
  void run(const kernels::NormBackward& pass) override {
    kernels::cpu::run_backward({team_size()}, pass.norm, pass.gradients);
  }
  int team_size() const override { return count_of(cores_); }
  void run_on_team(const std::function<void(int)>& work) override {
    kernels::cpu::in_parallel(team_size(), [&](int member) {
      charge_tensors_to(device_);
      use_libtorch_once();
      kernels::cpu::keep_to_one_thread();
      work(member);
    });
  }
  const kernels::Convolver* convolver() const override { return convolver_.get(); }

 private:
  template <typename Kernel>
  static void in_parallel(const Kernel& kernel) {
    constexpr std::int64_t kGrain = 1 << 15;
    at::parallel_for(0, kernel.count, kGrain,
                     [&](std::int64_t begin, std::int64_t end) { kernels::cpu::run(kernel, begin, end); });
  }

  int device_;
  Cores cores_;
  std::unique_ptr<kernels::Convolver> convolver_;
};

class CpuBackend : public Backend {
 public:
  CpuBackend(std::shared_ptr<Cluster> processes, int devices)
      : Backend(std::move(processes), devices), cores_(usable_cores()) {
    const ResourceShare share = share_of(cluster(), fmt::format("{}", cores_), count_of(cores_));
    total_cores_ = share.total;
    for (int device = 0; device < devices; ++device) {
      if (contains(share.ranks, process_of(device))) sharing_.push_back(device);
    }
  }

  Machine machine() const override {
    return {.backend = "cpu",
            .device = processor_name(),
            .cores = total_cores_,
            .device_cores = count_of(cores_of(sharing_.front()))};
  }

  double take_peak_bytes(int device) const override { return take_peak_charge(device); }

  std::unique_ptr<Stream> make_stream(int device, const Share& share) const override {
    return std::make_unique<CpuStream>(
        device, part_of(part_of(cores_of(device), share.lane, share.lanes), share.part, share.parts));
  }

  std::unique_ptr<Transport> make_transport(const std::vector<Team>& teams) const override {
    return make_host_transport(*this, teams);
  }

 private:
  Cores cores_of(int device) const {
    return part_of(cores_, static_cast<int>(std::ranges::find(sharing_, device) - sharing_.begin()),
                   count_of(sharing_));
  }

  Cores cores_;
  int total_cores_ = 0;
  std::vector<int> sharing_;  ///< the devices, of any process, that run on these cores
};

}  // namespace

int core_count() { return count_of(usable_cores()); }

std::shared_ptr<Backend> make_cpu_backend(std::shared_ptr<Cluster> cluster, int devices) {
  return std::make_shared<CpuBackend>(std::move(cluster), devices);
}

}  // namespace stagecraft
