#pragma once

#include "core/base/activity.h"
#include "core/remote/server.h"

namespace stagecraft {

/// Gives what a command reads its names on a target. Models, plans and weights that are here are copied. Any other name
/// stays, and is taken to be one there, as is that of data unless it is to be copied.
class RemoteInputs {
 public:
  struct Options {
    bool copies_data = false;
    bool replaces_data = false;     ///< the command gives other data than a plan's
    std::filesystem::path resumed;  ///< the folder here of the run that a plan is to go on with
  };

  RemoteInputs(Server& server, Options options, Activity activity)
      : server_(server), options_(std::move(options)), activity_(std::move(activity)) {}

  /// Or a plan, or a run's folder.
  std::string model(const std::string& given);
  /// For the option of this name.
  std::string value(const std::string& option, const std::string& given);

 private:
  std::string named_there(const std::string& given);
  std::string copy(const std::filesystem::path& path);
  std::string copy_with_neighbours(const std::filesystem::path& file,
                                   const std::function<bool(const std::string&)>& belongs);
  std::string plan_text(const std::filesystem::path& file, bool keeps_record);
  std::string run(const std::filesystem::path& folder);
  std::string weights(const std::string& given);
  std::string data(const std::string& given);

  Server& server_;
  Options options_;
  Activity activity_;
};

}  // namespace stagecraft
