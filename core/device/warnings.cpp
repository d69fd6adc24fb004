#include "core/device/warnings.h"

#include <c10/util/Exception.h>
#include <fmt/format.h>

#include <mutex>
#include <set>

namespace stagecraft {
namespace {

class WarnOnce : public c10::WarningHandler {
 public:
  void process(const c10::Warning& warning) override {
    // Weights lie in their bucket's buffer, so cuDNN must gather a recurrent layer's. No user can change that.
    if (warning.msg().starts_with("RNN module weights are not part of single contiguous chunk")) return;
    const std::scoped_lock lock(mutex_);
    // By place, since the text may hold sizes or counts that change.
    const c10::SourceLocation& place = warning.source_location();
    if (told_.emplace(place.file, place.line).second) fmt::print(stderr, "warning: LibTorch: {}\n", warning.msg());
  }

 private:
  std::mutex mutex_;
  std::set<std::pair<std::string, std::uint32_t>> told_;
};

}  // namespace

void report_warnings_once() {
  static auto* const handler = new WarnOnce;  // a lane that is stuck outlives `main`
  c10::WarningUtils::set_warning_handler(handler);
}

}  // namespace stagecraft
