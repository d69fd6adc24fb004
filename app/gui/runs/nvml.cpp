#include "app/gui/runs/nvml.h"

#include <cstdint>

namespace stagecraft::gui {

// Every NVML function returns 0 for success.
template <typename... Arguments>
bool Nvml::call(const char* name, Arguments... arguments) {
  const auto function = reinterpret_cast<int (*)(Arguments...)>(library_.resolve(name));
  return function != nullptr && function(arguments...) == 0;
}

Nvml::Nvml(const QString& library) : library_(library), ready_(call("nvmlInit_v2")) {}

Nvml::~Nvml() {
  if (ready_) call("nvmlShutdown");
}

GpuReading Nvml::read(const std::string& uuid) {
  void* device = nullptr;
  return ready_ && call("nvmlDeviceGetHandleByUUID", uuid.c_str(), &device) ? read_device(device) : GpuReading();
}

std::vector<GpuReading> Nvml::read_all() {
  std::vector<GpuReading> readings;
  unsigned count = 0;
  if (!ready_ || !call("nvmlDeviceGetCount_v2", &count)) return readings;
  for (unsigned index = 0; index < count; ++index) {
    if (void* device = nullptr; call("nvmlDeviceGetHandleByIndex_v2", index, &device))
      readings.push_back(read_device(device));
  }
  return readings;
}

GpuReading Nvml::read_device(void* device) {
  // As nvmlUtilization_t and nvmlMemory_t.
  struct {
    unsigned gpu, memory;
  } percent{};
  struct {
    std::uint64_t total, free, used;
  } bytes{};
  GpuReading reading;
  if (call("nvmlDeviceGetUtilizationRates", device, static_cast<void*>(&percent))) {
    reading.utilization = percent.gpu / 100.0;
  }
  if (call("nvmlDeviceGetMemoryInfo", device, static_cast<void*>(&bytes))) {
    reading.memory = GpuReading::Memory{static_cast<double>(bytes.used), static_cast<double>(bytes.total)};
  }
  return reading;
}

}  // namespace stagecraft::gui
