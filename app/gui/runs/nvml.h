#pragma once

#include <QLibrary>
#include <optional>
#include <string>
#include <vector>

namespace stagecraft::gui {

/// Either part can be missing: under MIG, for one, NVML tells no utilization.
struct GpuReading {
  struct Memory {
    double used_bytes;  ///< by all processes, with what their allocators keep
    double total_bytes;
  };

  /// The share of the last moment in which any kernel ran. A GPU that waits in NCCL counts as busy.
  std::optional<double> utilization;
  std::optional<Memory> memory;
};

/// NVIDIA's management library, which comes with the driver and so is loaded at run time.
class Nvml {
 public:
  explicit Nvml(const QString& library = "libnvidia-ml.so.1");
  Nvml(const Nvml&) = delete;
  Nvml& operator=(const Nvml&) = delete;
  ~Nvml();

  /// Empty without the library, or for a GPU of another machine. NVML and CUDA number GPUs differently, so only the
  /// UUID identifies one.
  GpuReading read(const std::string& uuid);
  /// One for each GPU of this machine.
  std::vector<GpuReading> read_all();

 private:
  template <typename... Arguments>
  bool call(const char* name, Arguments... arguments);

  GpuReading read_device(void* device);

  QLibrary library_;
  bool ready_;
};

}  // namespace stagecraft::gui
