#include <c10/util/Exception.h>
#include <gmock/gmock.h>

#include <thread>

#include "core/device/backend.h"
#include "core/device/warnings.h"
#include "tests/support/rejects.h"

namespace stagecraft::testing {
namespace {

TEST(Backends, TheCpuStandsInOnlyWhereNoGpuWasMeant) {
  EXPECT_EQ(backend_without_gpu("auto", false, "no driver"), "cpu");
  EXPECT_THAT([] { backend_without_gpu("auto", true, "it is too old"); }, Rejects("it is too old"));
  EXPECT_THAT([] { backend_without_gpu("cuda", false, "no driver"); }, Rejects("no driver"));
}

TEST(Backends, AllLanesTogetherPrintAWarningOnce) {
  ::testing::internal::CaptureStderr();
  for (int lane = 0; lane < 2; ++lane) {
    std::thread([] {
      report_warnings_once();
      for (int pass = 0; pass < 2; ++pass) {
        TORCH_WARN("in pass ", pass);
      }
      TORCH_WARN("another");
    }).join();
  }
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "warning: LibTorch: in pass 0\nwarning: LibTorch: another\n");
}

}  // namespace
}  // namespace stagecraft::testing
