#pragma once

#include <filesystem>
#include <fstream>
#include <functional>
#include <memory>

#include "core/plan/plan_file.h"
#include "core/plan/profile.h"
#include "core/run/run_control.h"

namespace stagecraft {

/// Throws InputError unless a run can be written there without touching another's files.
void check_run_folder(const std::filesystem::path& folder);

/// Writes the files that others follow a run by, and holds the folder's lock. It writes only into the folder that it
/// opened, wherever that is moved, and nowhere once that is gone.
class RunFolder {
 public:
  /// Creates the folder, with the plan, the profile and the status in it. Given its lock, it instead takes the folder
  /// back to `status.resumed_step`.
  RunFolder(const std::filesystem::path& folder, const Settings& plan, RunStatus status,
            const Profile* profile = nullptr, std::shared_ptr<RunLock> lock = nullptr);

  /// Where it is now, for messages.
  std::filesystem::path name() const { return lock_->folder().name(); }
  /// Calls `use` with a path that leads into it, from any thread. Once a run has begun, a folder that is gone or a file
  /// that cannot be written is its failure, and no fault in the input.
  void visit(const std::function<void(const std::filesystem::path&)>& use) const;

  /// Without names, a run that goes on keeps those that it has.
  void set_classes(const std::vector<std::string>& names) const;
  /// Makes the checkpoint of that step the best too.
  void keep_as_best(std::int64_t step) const;
  void add(const StepMetrics& metrics);
  /// From any thread; the next two likewise. A line that cannot be written is dropped.
  void log(const std::string& line) const;
  void set_state(RunState state, const std::string& error = "") const;
  /// Sets the state, and logs it.
  void end(RunState state, const std::string& error = "") const;

 private:
  void create(const std::filesystem::path& folder);
  void rewind();
  const std::filesystem::path& path() const { return lock_->folder().path(); }

  RunStatus status_;
  std::shared_ptr<RunLock> lock_;
  std::ofstream metrics_, events_;
};

}  // namespace stagecraft
