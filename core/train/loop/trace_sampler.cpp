#include "core/train/loop/trace_sampler.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

#include "core/base/clock.h"
#include "core/run/run_folder.h"
#include "core/simulate/chrome_trace.h"

namespace stagecraft {
namespace {

constexpr std::size_t kNewestSamples = 3;
constexpr double kSecondsBetweenSamples = 5;
/// A step of very many instructions is sampled less often, so that writing stays a small share of a core.
constexpr double kSecondsPerSpan = 5e-3;

}  // namespace

bool TraceSampler::is_due() const {
  return cluster_.is_root() && (samples_.size() < kFirstSteps || clock_seconds() >= next_sample_);
}

void TraceSampler::add(const Trace& step, double origin) {
  const auto mine = std::as_bytes(std::span(step.spans));
  const auto all = cluster_.gather(std::string(reinterpret_cast<const char*>(mine.data()), mine.size()));
  if (!cluster_.is_root()) return;
  if (samples_.size() == kFirstSteps + kNewestSamples) samples_.erase(samples_.begin() + kFirstSteps);
  lanes_ = step.lanes;
  std::vector<Span>& spans = samples_.emplace_back();
  for (const std::string& bytes : all) {
    for (std::size_t at = 0; at < bytes.size(); at += sizeof(Span)) {
      Span& span = spans.emplace_back();
      std::memcpy(&span, bytes.data() + at, sizeof(Span));
      span.start -= origin;
      span.end -= origin;
    }
  }
  next_sample_ =
      clock_seconds() + std::max(kSecondsBetweenSamples, kSecondsPerSpan * static_cast<double>(spans.size()));
  written_ = !writing_.valid() || writing_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  if (!written_) return;
  if (writing_.valid()) writing_.get();
  writing_ = std::async(std::launch::async, [this, trace = whole()] { write(trace); });
}

void TraceSampler::finish() {
  if (writing_.valid()) writing_.get();
  if (!std::exchange(written_, true)) write(whole());
}

void TraceSampler::write(const Trace& trace) const {
  folder_->visit([&](const std::filesystem::path& place) { write_chrome_trace(place / kTraceFile, trace); });
}

Trace TraceSampler::whole() const {
  Trace trace{.lanes = lanes_};
  for (const std::vector<Span>& spans : samples_) trace.spans.insert(trace.spans.end(), spans.begin(), spans.end());
  return trace;
}

}  // namespace stagecraft
