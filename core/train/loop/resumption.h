#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "core/run/checkpoint.h"
#include "core/run/run_control.h"
#include "core/train/setup.h"

namespace stagecraft {

/// The newest checkpoint that is whole, or an empty path if the run has none. Throws InputError if all are damaged.
std::filesystem::path newest_whole_checkpoint(const std::filesystem::path& folder,
                                              const std::function<void(const std::string&)>& warn);

/// A run's folder, claimed to go on with. Nothing in it changes before the training starts.
class Resumption {
 public:
  /// All processes make one together. Throws InputError if the run cannot be resumed.
  Resumption(std::filesystem::path folder, Cluster& cluster, const std::function<void(const std::string&)>& warn);

  /// What the run was last started with.
  const Settings& saved() const { return saved_; }
  /// Nothing if the run ended before its first, and so starts over.
  const std::optional<Checkpoint>& checkpoint() const { return checkpoint_; }
  /// On the root.
  const std::shared_ptr<RunLock>& lock() const { return lock_; }

  /// The run's plan with `given` over it. For another number of devices, its layout is left open again.
  PlanRequest overridden_plan(const PlanRequest& given) const;
  /// Another plan, with the micro-batches and the settings of the run itself as they were, if it leaves them open.
  PlanRequest completed_plan(PlanRequest other) const;

  /// Calls `open` for the request, with the checkpoint as its weights. Throws InputError if the request would not go on
  /// from where the checkpoint is.
  Setup set_up(Settings request, bool accepts_changed_data, const std::function<Setup(const Settings&)>& open) const;

  /// Whether the request lays the work out in another way than the run did.
  bool changes_plan(const Settings& request) const;

 private:
  void check_request(const Settings& request) const;
  void check_job(const Job& job) const;
  void reuse_profile(Setup& setup) const;
  [[noreturn]] void reject_change(const Diagnostic& change) const;

  std::filesystem::path folder_;
  int processes_;
  std::shared_ptr<RunLock> lock_;
  Settings saved_;
  std::filesystem::path file_;  ///< the checkpoint's
  std::optional<Checkpoint> checkpoint_;
};

}  // namespace stagecraft
