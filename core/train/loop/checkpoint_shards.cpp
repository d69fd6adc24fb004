#include "core/train/loop/checkpoint_shards.h"

#include <random>
#include <set>
#include "core/base/files.h"
#include "core/base/indices.h"
#include "core/run/checkpoint.h"
#include "core/run/run_folder.h"

namespace stagecraft {
namespace {

constexpr std::string_view kShardsPrefix = "shards-";

std::string shard_name(std::int64_t step, int process) { return fmt::format("{}-{}.safetensors", step, process); }

}  // namespace

CheckpointShards::CheckpointShards(Cluster& cluster, bool wanted, const RunFolder* folder,
                                   const std::filesystem::path& name)
    : cluster_(cluster) {
  if (!wanted || cluster.size() == 1) return;
  const std::string own = cluster.gather(fmt::format("{}{:08x}", kShardsPrefix, std::random_device()())).front();
  std::error_code error;
  if (folder != nullptr)
    folder->visit([&](const auto& run) { std::filesystem::create_directories(run / kCheckpointFolder / own, error); });
  cluster.gather("");
  const std::filesystem::path place = name / kCheckpointFolder / own;
  const bool sees = folder != nullptr ? !error : std::filesystem::is_directory(place, error);
  if (contains(cluster.gather(sees ? "yes" : "no"), "no")) return;
  name_ = own;
  if (folder == nullptr) opened_.emplace(place);
}

std::vector<std::string> CheckpointShards::names(std::int64_t step) const {
  std::vector<std::string> all;
  for (int process = 1; in_use() && process < cluster_.size(); ++process)
    all.push_back(name_ + "/" + shard_name(step, process));
  return all;
}

std::filesystem::path CheckpointShards::own_file(std::int64_t step) const {
  return opened_->path() / shard_name(step, cluster_.rank());
}

void CheckpointShards::prune(const std::filesystem::path& run) const {
  std::vector<std::filesystem::path> checkpoints;
  for (const auto& [step, file] : list_checkpoints(run)) checkpoints.push_back(file);
  if (is_file(run / kBestFile)) checkpoints.push_back(run / kBestFile);
  std::set<std::filesystem::path> needed;
  try {
    for (const auto& file : checkpoints) {
      for (const std::string& shard : read_checkpoint_unchecked(file).progress.shards)
        needed.insert(run / kCheckpointFolder / shard);
    }
  } catch (const InputError&) {
    return;  // it is not known what a damaged one needs, until that has been pruned itself
  }
  std::error_code ignored;
  for (const auto& folder : std::filesystem::directory_iterator(run / kCheckpointFolder, ignored)) {
    if (!folder.path().filename().string().starts_with(kShardsPrefix) || folder.is_symlink(ignored)) continue;
    for (const auto& file : std::filesystem::directory_iterator(folder, ignored)) {
      if (!needed.contains(file.path())) std::filesystem::remove(file, ignored);
    }
    if (folder.path().filename() != name_) std::filesystem::remove(folder, ignored);
  }
}

}  // namespace stagecraft
