#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include "core/io/json.h"

namespace stagecraft {

struct JobView {
  std::string state = "ended";  ///< or "queued" or "running"
  std::string number;           ///< Slurm's, or the process's
  std::string reason;           ///< why it is queued, or why it never ran
  std::optional<int> exit_status;
  bool cancelled = false;
};
OrderedJson job_json(const JobView& job);

/// On the target: a job, known by its folder. Whoever makes that folder has the right to submit it, so none runs twice.
class HostedJob {
 public:
  HostedJob(std::filesystem::path folder, bool slurm) : folder_(std::move(folder)), slurm_(slurm) {}

  /// Does nothing if it has been done. Throws InputError if the job is refused.
  void submit(const std::string& script);
  /// A job that has not come yet is shut out for good. `has_trainer` says whether its run is live.
  JobView look(bool has_trainer);
  void cancel();

 private:
  std::string start();
  std::string slurm_name() const { return "stagecraft-" + folder_.filename().string(); }
  /// Nothing if Slurm does not answer.
  std::optional<JobView> in_queue() const;
  JobView of_process(const Json& answer) const;
  bool is_its_process(const std::string& number) const;
  bool claim() const;
  void answer(const OrderedJson& json) const;

  std::filesystem::path folder_;
  bool slurm_;
  // Slurm is asked when something has changed, and ever more rarely while nothing does.
  JobView queued_{.state = "queued"};
  std::string signs_;
  double changed_at_ = 0, asked_at_ = 0;
};

}  // namespace stagecraft
