#pragma once

#include "core/base/activity.h"
#include "core/remote/remote_run.h"
#include "core/remote/server.h"
#include "core/run/run_control.h"

namespace stagecraft {

/// A folder here that holds a copy of the small files of a job and its run. Several processes may keep it up at once.
class Mirror {
 public:
  Mirror(std::filesystem::path folder, Server& server) : folder_(std::move(folder)), server_(server) {}

  /// The job is written down before it is sent, so that a lost answer can be asked for again. `previous` is the name of
  /// the ended job that it follows, if any. If the target refuses it, all stays as it was.
  void submit(const RemoteRun& run, const std::string& script, const std::string& previous);
  /// Fetches what is new. If the target is unreachable, that is written down, and thrown.
  RemoteRun update();
  /// Stopping a job that does not train yet cancels it.
  void steer(RunRequest request);
  /// The weights and the model's folders, or else the checkpoints. Returns the names of what it has.
  std::vector<std::string> fetch_results(const Activity& activity);

  const std::filesystem::path& folder() const { return folder_; }

 private:
  void copy_changed(const std::string& remote, const Json& files, const std::vector<std::string>& names,
                    RemoteRun& run);
  void take(const Json& seen, RemoteRun& run);

  std::filesystem::path folder_;
  Server& server_;
};

}  // namespace stagecraft
