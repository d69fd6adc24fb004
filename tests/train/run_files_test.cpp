#include <gmock/gmock.h>

#include <array>
#include <fstream>
#include <optional>

#include "core/base/files.h"
#include "core/run/checkpoint.h"
#include "core/run/run_folder.h"
#include "core/simulate/chrome_trace.h"
#include "tests/support/rejects.h"
#include "tests/support/scratch.h"

namespace stagecraft::testing {
namespace {

const Progress kProgress{7, 0.25, 1.5, Optimizer::adamw, 16, 100, ~std::uint64_t{0}, "{}\n"};

void write_example(const std::filesystem::path& path) {
  const std::array values{1.0F, 2.0F};
  write_checkpoint(path, kProgress, {{"weight", {DType::float32, {2}}}, {"empty", {DType::float32, {0}}}},
                   [&](std::size_t i) { return std::as_bytes(std::span(values).first(i == 0 ? 2 : 0)); });
}

TEST(Checkpoint, NoFlippedBitChangesWhatIsRead) {
  const Scratch scratch;
  write_example(scratch / "whole");
  EXPECT_EQ(read_checkpoint(scratch / "whole").progress, kProgress);
  const std::string whole = read_file(scratch / "whole");
  // What safetensors files say of themselves is the one part that nothing reads.
  const std::size_t metadata = whole.find(R"("format":"pt")");
  for (std::size_t at = 0; at < whole.size(); ++at) {
    if (at >= metadata && at < metadata + 13) continue;
    std::string damaged = whole;
    damaged[at] ^= 1;
    std::ofstream(scratch / "damaged") << damaged;
    EXPECT_THROW(read_checkpoint(scratch / "damaged"), DamagedCheckpoint) << at;
  }
}

TEST(Checkpoint, ANewerVersionSaysSo) {
  const Scratch scratch;
  write_example(scratch / "file");
  std::string content = read_file(scratch / "file");
  content.replace(content.find(R"("version":1)"), 11, R"("version":9)");
  write_file(scratch / "file", content);
  EXPECT_THAT([&] { read_checkpoint_unchecked(scratch / "file"); }, Rejects("Use a newer Stagecraft"));
}

TEST(RunControl, TheLockTellsALiveRunFromAKilledOne) {
  const Scratch scratch;
  std::optional<RunFolder> run(std::in_place, scratch.path(), Settings{"resnet20"}, RunStatus{});
  EXPECT_EQ(observe_run(scratch.path()).state, RunState::running);
  EXPECT_THAT([&] { RunLock(scratch.path()); }, Rejects("another trainer"));
  for (const RunRequest request : {RunRequest::pause, RunRequest::proceed, RunRequest::pause, RunRequest::stop}) {
    ask_run(scratch.path(), request);
    EXPECT_EQ(pending_request(scratch.path()), request);
  }
  run.reset();
  EXPECT_EQ(observe_run(scratch.path()).state, RunState::killed);
  EXPECT_EQ(why_not_resumable(scratch.path()), std::nullopt);
}

TEST(ChromeTrace, ReadsWhatItWrote) {
  const Scratch scratch;
  const Trace trace{
      .lanes = {{0, LaneRole::compute, 0}, {0, LaneRole::transfer}, {1, LaneRole::compute, 2}, {1, LaneRole::sync, 1}},
      .spans = {{0, Action::forward, 0, 3, -1, 5, 1, 1.5},
                {1, Action::send, 0, 3, -1, 5, 1.5, 2},
                {1, Action::receive, 0, 3, -1, 5, 1.5, 2},
                {2, Action::weight_grad, 1, 3, 4, 5, 2, 2.25, 1},
                {3, Action::step, 1, -1, 4, 6, 3, 4}}};
  write_chrome_trace(scratch / "trace", trace);
  const Trace read = read_chrome_trace(scratch / "trace");
  EXPECT_EQ(read.lanes, trace.lanes);
  const auto fields = [](const Span& it) {
    return std::tuple(it.lane, it.action, it.stage, it.micro_batch, it.bucket, it.step, it.start, it.end,
                      it.layer_stream);
  };
  ASSERT_EQ(read.spans.size(), trace.spans.size());
  for (std::size_t i = 0; i < read.spans.size(); ++i) EXPECT_EQ(fields(read.spans[i]), fields(trace.spans[i]));
}

}  // namespace
}  // namespace stagecraft::testing
