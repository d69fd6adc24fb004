#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <unordered_set>

#include "core/data/dataset.h"
#include "core/data/loader.h"
#include "core/device/cluster.h"

namespace stagecraft {

/// Names and counts the images that a run leaves out because it cannot read them.
class SkippedImages {
 public:
  SkippedImages(Cluster& cluster, const DataSpec& spec, std::function<void(const std::string&)> warn);

  /// Every process calls this with the batch that the loader gave last, which is loaded again whole if any process
  /// could not read its part. Warns once of each image, however often it comes round. Throws
  /// InputError if the processes did not leave out the same ones, since their stages would then pair the wrong samples.
  void settle(Batch& batch, const Loader& loader);
  std::int64_t count() const { return std::ssize(seen_); }

 private:
  void check_agreement(const Batch& batch) const;

  Cluster& cluster_;
  bool may_skip_;
  std::function<void(const std::string&)> warn_;
  std::unordered_set<std::uint64_t> seen_;  ///< hashes of the messages
};

}  // namespace stagecraft
