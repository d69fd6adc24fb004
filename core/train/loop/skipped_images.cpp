#include "core/train/loop/skipped_images.h"

#include <algorithm>
#include <vector>

#include <array>
#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/indices.h"

namespace stagecraft {

SkippedImages::SkippedImages(Cluster& cluster, const DataSpec& spec, std::function<void(const std::string&)> warn)
    : cluster_(cluster), may_skip_(spec.may_skip), warn_(std::move(warn)) {}

void SkippedImages::settle(Batch& batch, const Loader& loader) {
  if (may_skip_ && cluster_.size() > 1) {
    std::array skipped{static_cast<double>(batch.skipped.size())};
    cluster_.sum(skipped);
    if (skipped[0] > 0) check_agreement(batch = loader.last_again_whole());
  }
  for (const SkippedSample& sample : batch.skipped) {
    if (seen_.insert(hash_text(sample.message)).second) warn_("Skipped " + sample.message);
  }
}

void SkippedImages::check_agreement(const Batch& batch) const {
  // By index, since the paths may differ between machines.
  std::uint64_t hash = 0;
  std::string messages;
  for (const SkippedSample& sample : batch.skipped) {
    hash = hash_numbers({hash, static_cast<std::uint64_t>(sample.index)});
    messages += "\n    " + sample.message;
  }
  std::vector<double> marks(cluster_.size());
  marks[cluster_.rank()] = static_cast<double>(hash >> 11);  // exact as a double
  cluster_.sum(marks);
  if (all_equal(marks)) return;
  const auto all = cluster_.gather(messages.empty() ? " nothing." : messages);
  const auto other = std::ranges::find_if(marks, [&](double mark) { return mark != marks[0]; }) - marks.begin();
  refuse("images-differ",
         "@data: the processes cannot read the same images. Give each the same copy of the data.\n  Process 0 "
         "skips{}\n  Process {} skips{}",
         all[0], other, all[other]);
}

}  // namespace stagecraft
