#include "core/engine/probes/kernel_check.h"

#include <gmock/gmock.h>

#include "core/device/transport.h"
#include "tests/device/fake_backend.h"
#include "tests/device/fake_queues.h"

namespace stagecraft::testing {
namespace {

/// LibTorch's operators run on it, and the project's kernels do nothing.
struct StreamWithoutKernels : Stream {
  void enter() override {}
  c10::Device device() const override { return c10::kCPU; }
  EventPtr record() override { return nullptr; }
  void wait(const Event&, Site) override {}
  at::Tensor adopt(const at::Tensor& tensor, const Event*, Site) override { return tensor; }
  void run(const kernels::Update&) override {}
  void run(const kernels::DropoutMask&) override {}
  void run(const kernels::Fused&) override {}
  void run(const kernels::NormForward&) override {}
  void run(const kernels::NormBackward&) override {}
};

struct BackendWithoutKernels : Backend {
  using Backend::Backend;
  Machine machine() const override { return {}; }
  std::unique_ptr<Stream> make_stream(int, const Share&) const override {
    return std::make_unique<StreamWithoutKernels>();
  }
  std::unique_ptr<Transport> make_transport(const std::vector<Team>&) const override { return nullptr; }
};

TEST(KernelCheck, PassesOnDevicesThatRunThem) {
  on_fake_gpus(0, 2, 3, [](const std::shared_ptr<Backend>& backend) { check_own_kernels(*backend); });
  EXPECT_THAT(FakeQueues::get().tally().faults, ::testing::IsEmpty());
}

TEST(KernelCheck, NamesADeviceThatDoesNot) {
  const BackendWithoutKernels backend(single_process(), 1);
  EXPECT_THAT([&] { check_own_kernels(backend); },
              ::testing::ThrowsMessage<std::runtime_error>(::testing::HasSubstr("Device 0 cannot run")));
}

}  // namespace
}  // namespace stagecraft::testing
