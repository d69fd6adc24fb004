#include "core/engine/probes/links.h"

#include <ATen/ops/full.h>
#include <fmt/format.h>

#include <numeric>

#include "core/base/indices.h"
#include "core/device/transport.h"
#include "core/engine/runtime/lane_threads.h"
#include "core/engine/runtime/layer_streams.h"

namespace stagecraft {
namespace {

constexpr int kLinkRounds = 4;
constexpr double kLinkPatienceSeconds = 60;

at::Tensor filled(double bytes, double value, c10::Device device) {
  return at::full({std::max<std::int64_t>(1, static_cast<std::int64_t>(bytes / sizeof(float)))}, value,
                  at::TensorOptions(device).dtype(at::kFloat));
}

/// The best of a few rounds, to the end of the work on the calling thread's stream. `move` gives what has arrived.
double seconds_to_move(const std::string& what, double expected, const std::function<at::Tensor(int round)>& move) {
  double best = kUnlimited;
  at::Tensor arrived;
  for (int round = 0; round < kLinkRounds; ++round) {
    const double start = this_stream().record()->seconds();
    arrived = move(round);
    best = std::min(best, this_stream().record()->seconds() - start);
  }
  if (!arrived.eq(expected).all().item<bool>()) throw std::runtime_error(what + " has changed the data on its way.");
  return std::max(best, 1e-9);
}

/// A lane on each local device, and a transport between all devices.
class LinkBench {
 public:
  LinkBench(const Backend& backend, const std::vector<Team>& teams)
      : backend_(backend), devices_(backend.local_devices()), transport_(backend.make_transport(teams)) {
    std::vector<std::unique_ptr<Stream>> streams;
    for (const int device : devices_) streams.push_back(backend.make_stream(device));
    lanes_.emplace(std::move(streams));
  }

  double upload(int to, double bytes) {
    const at::Tensor source = filled(bytes, 1, c10::kCPU);
    return timed(fmt::format("The upload to device {}", to), to,
                 [source](int, const std::string& what) {
                   return seconds_to_move(what, 1, [&](int) { return this_stream().adopt(source); });
                 },
                 {to});
  }

  double copy(int from, int to, double bytes) {
    const auto source = std::make_shared<at::Tensor>();
    const std::string name = fmt::format("The copy from device {} to {}", from, to);
    timed(name, from,
          [=](int, const std::string&) {
            *source = filled(bytes, 2 + from, this_stream().device());
            return this_stream().record()->seconds();
          },
          {from});
    return timed(name, to,
                 [=](int, const std::string& what) {
                   return seconds_to_move(what, 2 + from, [&](int) { return this_stream().adopt(*source); });
                 },
                 {to});
  }

  /// Half the time there and back.
  double message(int from, int to, double bytes) {
    const auto bounce = [=, transport = transport_](int device, const std::string& what) {
      const at::Tensor source = filled(bytes, 1, this_stream().device());
      return seconds_to_move(what, 1, [&](int) {
        if (device == from) transport->send({source}, from, to, this_stream());
        const Parcel parcel = transport->receive(from + to - device, device, this_stream());
        if (device == to) transport->send(parcel, to, from, this_stream());
        return parcel.front().toTensor();
      });
    };
    return timed(fmt::format("The message between devices {} and {}", from, to), from, bounce, {from, to}) / 2;
  }

  double reduction(double bytes) {
    const auto sum = [=, transport = transport_, count = backend_.devices()](int device, const std::string& what) {
      std::vector<at::Tensor> values;
      for (int round = 0; round < kLinkRounds; ++round) values.push_back(filled(bytes, 1, this_stream().device()));
      return seconds_to_move(what, count, [&](int round) {
        transport->all_reduce(0, device, values[round], this_stream());
        return values[round];
      });
    };
    return timed("The reduction", 0, sum, devices_);
  }

 private:
  /// Runs `work` on those of the devices that are local, and gives all processes its result on the `judge`. A lane that
  /// is stuck outlives this object, so the work must own what it uses.
  double timed(const std::string& what, int judge, const std::function<double(int, const std::string&)>& work,
               const std::vector<int>& taking_part) {
    const auto seconds = std::make_shared<double>(0);
    const auto job = [=, devices = devices_](int lane) {
      const double result = contains(taking_part, devices[lane]) ? work(devices[lane], what) : 0;
      if (devices[lane] == judge) *seconds = result;
    };
    double waited = 0;
    try {
      lanes_->run(job, [&] {
        transport_->check();
        waited += LaneThreads::kTickSeconds;
        if (waited > kLinkPatienceSeconds)
          throw std::runtime_error(fmt::format("{} has not ended after {} s.", what, kLinkPatienceSeconds));
      });
    } catch (...) {
      transport_->abort();
      throw;
    }
    backend_.cluster().sum({seconds.get(), 1});
    return *seconds;
  }

  const Backend& backend_;
  std::vector<int> devices_;
  std::shared_ptr<Transport> transport_;
  std::optional<LaneThreads> lanes_;
};

}  // namespace

std::vector<LinkSpeed> measure_links(const Backend& backend, double bytes) {
  using enum LinkSpeed::Kind;
  const int devices = backend.devices();
  Team everyone{std::vector<int>(devices)};
  std::iota(everyone.devices.begin(), everyone.devices.end(), 0);
  LinkBench bench(backend, {everyone});
  std::vector<LinkSpeed> links;
  for (int to = 0; to < devices && backend.queues_work(); ++to) {
    links.push_back({upload, -1, to, bytes / bench.upload(to, bytes)});
    for (int from = 0; from < devices; ++from) {
      if (from != to && backend.process_of(from) == backend.process_of(to))
        links.push_back({copy, from, to, bytes / bench.copy(from, to, bytes)});
    }
  }
  for (int to = 1; to < devices; ++to) {
    if (backend.process_of(to) != backend.process_of(to - 1))
      links.push_back({message, 0, to, bytes / bench.message(0, to, bytes)});
  }
  if (devices > 1) links.push_back({reduction, -1, -1, bytes / bench.reduction(bytes)});
  return links;
}

std::vector<double> message_seconds(const Backend& backend, const std::vector<double>& bytes) {
  LinkBench bench(backend, {});
  std::vector<double> seconds;
  for (const double size : bytes) seconds.push_back(bench.message(0, backend.devices() - 1, size));
  return seconds;
}

}  // namespace stagecraft
