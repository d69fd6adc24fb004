#include "core/remote/remote_run.h"

#include <random>
#include "core/base/files.h"
#include "core/base/run_layout.h"
#include "core/io/diagnostic_json.h"
#include "core/remote/protocol.h"
#include "core/settings/choices.h"

namespace stagecraft {
namespace {

constexpr int kRemoteVersion = 1;

}  // namespace

Words words_for(RemoteState) {
  return {"queued", "starting", "running", "paused", "finished", "stopped", "failed", "killed", "cancelled"};
}

std::string_view name_of(RemoteState state) { return word_of(state); }

std::string RemoteRun::job_folder() const { return fmt::format("{}/{}/jobs/{}", runs, kOwnFolder, job); }

bool is_remote_run(const std::filesystem::path& folder) { return !folder.empty() && has_entry(folder, kRemoteFile); }

RemoteRun read_remote_run(const std::filesystem::path& folder) {
  const std::string file = folder / kRemoteFile;
  const Json json = parse_json(read_file(file), file);
  check_header(json, "remote-run", kRemoteVersion, file);
  const Members members(json, file);
  const auto text = [&](const char* key) { return members.required<std::string>(key); };
  RemoteRun run{.target = text("target"),
                .runs = text("runs"),
                .name = text("name"),
                .job = text("job"),
                .slurm = members.required<bool>("slurm"),
                .attempts_before = members.required<int>("attempts_before"),
                .state = choice_of<RemoteState>(text("state"), plain_text(file)),
                .number = text("number"),
                .reason = text("reason"),
                .error = text("error"),
                .resumable = members.required<bool>("resumable")};
  if (run.job.empty() || run.job.find_first_not_of("0123456789abcdef") != std::string::npos)
    members.reject_value("job", run.job);
  members.read("exit_status", run.exit_status);
  members.read("sbatch_options", run.sbatch_options);
  members.read("fetched_step", run.fetched_step);
  members.read("checkpoint_step", run.checkpoint_step);
  if (const Json* cause = members.find("unreachable")) run.unreachable = read_diagnostic(*cause);
  for (const Members& copy : members.objects("copied"))
    run.stamps[copy.required<std::string>("name")] = copy.required<std::string>("stamp");
  return run;
}

void write_remote_run(const std::filesystem::path& folder, const RemoteRun& run) {
  OrderedJson json = format_header("remote-run", kRemoteVersion);
  json.update({{"target", run.target},
               {"runs", run.runs},
               {"name", run.name},
               {"job", run.job},
               {"slurm", run.slurm},
               {"attempts_before", run.attempts_before},
               {"state", name_of(run.state)},
               {"number", run.number},
               {"reason", run.reason},
               {"error", run.error},
               {"resumable", run.resumable}});
  put(json, "exit_status", run.exit_status);
  json["sbatch_options"] = run.sbatch_options;
  put(json, "fetched_step", run.fetched_step);
  put(json, "checkpoint_step", run.checkpoint_step);
  if (!run.unreachable.empty()) json["unreachable"] = diagnostic_json(run.unreachable);
  for (const auto& [name, stamp] : run.stamps) json["copied"].push_back({{"name", name}, {"stamp", stamp}});
  write_file(folder / kRemoteFile, dump_json(json, 2) + "\n");
}

std::string new_job_name() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

}  // namespace stagecraft
