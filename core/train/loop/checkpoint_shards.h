#pragma once

#include <optional>
#include <string>
#include <vector>
#include "core/base/open_folder.h"
#include "core/device/cluster.h"

namespace stagecraft {

class RunFolder;

/// Where the processes other than the root write their shards of checkpoints: a folder beside the checkpoints, whose
/// name is new for each start of the run. A process that finds it therefore sees the root's own disk.
class CheckpointShards {
 public:
  /// All processes make one together. The root gives the folder, and the others its name.
  CheckpointShards(Cluster& cluster, bool wanted, const RunFolder* folder, const std::filesystem::path& name);

  bool in_use() const { return !name_.empty(); }
  /// As in Progress::shards.
  std::vector<std::string> names(std::int64_t step) const;
  /// Of a process other than the root.
  std::filesystem::path own_file(std::int64_t step) const;
  /// On the root, after a checkpoint: removes the shards that no checkpoint in the run's folder has.
  void prune(const std::filesystem::path& run) const;

 private:
  Cluster& cluster_;
  std::string name_;
  std::optional<OpenFolder> opened_;
};

}  // namespace stagecraft
