// Stands in for NVIDIA's library, with the same calls and layouts. It knows four GPUs that do not exist.
#include <array>
#include <cstring>

namespace {

constexpr int kUninitialized = 1;
constexpr int kNotSupported = 3;
constexpr int kNoPermission = 4;
constexpr int kNotFound = 6;
constexpr unsigned long long kGiB = 1ULL << 30;

struct Gpu {
  const char* uuid;
  std::array<unsigned, 2> percent;          // of the time in kernels, and in memory transfers
  std::array<unsigned long long, 3> bytes;  // total, free, used
  int percent_error = 0;
  int bytes_error = 0;
};

std::array<Gpu, 4> gpus{{{"GPU-fake-a", {35, 5}, {16 * kGiB, 15 * kGiB, kGiB}},
                         {"GPU-fake-b", {100, 60}, {16 * kGiB, 4 * kGiB, 12 * kGiB}},
                         {"GPU-fake-mig", {}, {8 * kGiB, 6 * kGiB, 2 * kGiB}, kNotSupported},
                         {"GPU-fake-closed", {50, 5}, {}, 0, kNoPermission}}};
int users = 0;

}  // namespace

extern "C" {

int nvmlInit_v2() {
  ++users;
  return 0;
}

int nvmlShutdown() {
  --users;
  return 0;
}

int nvmlDeviceGetHandleByUUID(const char* uuid, void** device) {
  if (users == 0) return kUninitialized;
  for (Gpu& gpu : gpus) {
    *device = &gpu;
    if (std::strcmp(uuid, gpu.uuid) == 0) return 0;
  }
  return kNotFound;
}

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = gpus.size();
  return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void** device) {
  *device = &gpus.at(index);
  return 0;
}

int nvmlDeviceGetUtilizationRates(void* device, void* percent) {
  std::memcpy(percent, &static_cast<Gpu*>(device)->percent, sizeof(Gpu::percent));
  return static_cast<Gpu*>(device)->percent_error;
}

int nvmlDeviceGetMemoryInfo(void* device, void* bytes) {
  std::memcpy(bytes, &static_cast<Gpu*>(device)->bytes, sizeof(Gpu::bytes));
  return static_cast<Gpu*>(device)->bytes_error;
}
}
