#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/device/cluster.h"
#include "core/device/stream.h"
#include "core/plan/profile.h"
#include "core/schedule/program.h"
#include "core/settings/recipe.h"

namespace stagecraft {

class Transport;

/// A run's devices, numbered over all its processes. Each process has a block of neighbouring ones.
class Backend {
 public:
  Backend(std::shared_ptr<Cluster> cluster, int devices) : cluster_(std::move(cluster)), devices_(devices) {}
  virtual ~Backend() = default;

  Cluster& cluster() const { return *cluster_; }
  int devices() const { return devices_; }
  int process_of(int device) const;
  bool is_local(int device) const { return process_of(device) == cluster_->rank(); }
  std::vector<int> local_devices() const;

  /// What the devices are; its costs are left to the profiler.
  virtual Machine machine() const = 0;
  /// The most bytes of tensors that a local device has held since the last call, or since it was made.
  virtual double take_peak_bytes(int /*device*/) const { return 0; }
  /// The UUID of a local device, as NVML writes it; empty for CPU cores.
  virtual std::string gpu_of(int /*device*/) const { return {}; }
  /// Whether streams run their work later, so that the host can go ahead.
  virtual bool queues_work() const { return false; }
  /// Says which float32 products of this process may use TF32 from now on.
  virtual void use_precision(Precision /*precision*/) const {}
  /// Gives back what the allocator keeps for later tensors. It may wait for the devices.
  virtual void release_cached_memory() const {}
  /// For a local device.
  virtual std::unique_ptr<Stream> make_stream(int device, const Share& share = {}) const = 0;
  /// All processes call this together. The transport must not outlive the back end.
  virtual std::unique_ptr<Transport> make_transport(const std::vector<Team>& teams) const = 0;

 private:
  std::shared_ptr<Cluster> cluster_;
  int devices_;
};

/// "cpu" or "cuda" for "auto", "cpu" or "cuda". Throws InputError if CUDA is asked for and cannot be had.
std::string choose_backend(const std::string& wish);
/// Its decision where no GPU can be used. "auto" is refused if the driver fails, or a run meant for the GPU would
/// crawl along on the CPU unnoticed.
std::string backend_without_gpu(const std::string& wish, bool driver_fails, const std::string& cause);

/// What a run uses if the options do not say: every GPU, or two CPU devices, and at least one for each process.
/// All processes call this together, and the next too.
int default_device_count(const std::string& backend, Cluster& cluster);
std::shared_ptr<Backend> make_backend(const std::string& backend, std::shared_ptr<Cluster> cluster, int devices);

/// The UUID of every device, or nothing for CPU cores. All processes call this together.
std::vector<std::string> gpus_of(const Backend& backend);

std::string libtorch_version();

/// Sets up the allocator and OpenMP for training. Call it first in `main`.
void prepare_process();

}  // namespace stagecraft
