#include <ATen/ops/empty.h>
#include <ATen/ops/zeros.h>

#include <algorithm>
#include <limits>

#include "core/base/clock.h"
#include "core/engine/probes/links.h"
#include "core/engine/probes/profiler.h"
#include "core/engine/runtime/lane_threads.h"
#include "core/engine/runtime/layer_streams.h"

namespace stagecraft {
namespace {

constexpr double kFewestBytes = 1 << 20, kMostBytes = 24 << 20;
constexpr int kRepeats = 3;

/// The best of a few runs, to the end of the work on the calling thread's stream.
double seconds_for(const std::function<void()>& work) {
  double best = std::numeric_limits<double>::infinity();
  for (int i = 0; i < kRepeats; ++i) best = std::min(best, stream_seconds(work));
  return std::max(best, 1e-9);
}

void measure_device(const Backend& backend, double bytes, Machine& machine) {
  const auto floats = static_cast<std::int64_t>(bytes / sizeof(float));
  const std::vector<int> devices = backend.local_devices();
  const c10::Device own = this_stream().device();
  const auto zeros = [&] { return at::zeros({floats}, at::TensorOptions(own)); };
  const at::Tensor a = zeros(), b = zeros(), c = zeros();
  machine.copy_rate = bytes / seconds_for([&] { a.copy_(b); });
  const kernels::Update update{.weights = a.data_ptr<float>(),
                               .gradients = b.data_ptr<float>(),
                               .first = c.data_ptr<float>(),
                               .count = floats,
                               .rule = kernels::Rule::sgd_with_momentum};
  machine.update_rate = bytes / seconds_for([&] { this_stream().run(update); });
  LayerStreams streams(backend, devices.front(), {}, 2);
  machine.fork_seconds = seconds_for([&] { streams.run({[] {}, [] {}}); }) / 2;
  machine.latency = machine.fork_seconds;
  // CPU devices share their memory, so nothing is copied between them.
  if (const c10::Device peer = backend.make_stream(devices.back())->device(); peer != own) {
    const at::Tensor far = at::empty({floats}, at::TensorOptions(peer));
    machine.bandwidth = bytes / seconds_for([&] { this_stream().adopt(far); });
  }
}

}  // namespace

Machine measure_machine(const Backend& backend, double bytes) {
  bytes = std::clamp(bytes, kFewestBytes, kMostBytes);
  Machine machine = backend.machine();
  if (backend.cluster().is_root()) {
    std::vector<std::unique_ptr<Stream>> streams;
    streams.push_back(backend.make_stream(backend.local_devices().front()));
    LaneThreads lane(std::move(streams));
    lane.run([&](int) { measure_device(backend, bytes, machine); });
    // A step wakes the lanes, and they wake the trainer.
    const double start = clock_seconds();
    for (int i = 0; i < kRepeats; ++i) lane.run([](int) {});
    machine.step_overhead = (clock_seconds() - start) / kRepeats;
  }
  if (backend.cluster().size() > 1) {
    const auto seconds = message_seconds(backend, {1, bytes});
    machine.latency = std::max(machine.latency, seconds[0]);
    machine.bandwidth = std::min(machine.bandwidth, bytes / seconds[1]);
  }
  for (const int device : backend.local_devices()) backend.take_peak_bytes(device);
  return machine;
}

}  // namespace stagecraft
