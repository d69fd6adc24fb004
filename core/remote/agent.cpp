#include "core/remote/agent.h"

#include <sys/stat.h>
#include <unistd.h>
#include <csignal>
#include <fstream>
#include <map>
#include "core/base/child_process.h"
#include "core/base/files.h"
#include "core/base/places.h"
#include "core/base/resources.h"
#include "core/io/diagnostic_json.h"
#include "core/remote/hosted_job.h"
#include "core/remote/protocol.h"
#include "core/run/run_control.h"

namespace stagecraft {
namespace {

namespace fs = std::filesystem;

/// Null unless it is a file. The stamp changes whenever the content does.
Json file_facts(const fs::path& path) {
  struct stat found{};
  if (stat(path.c_str(), &found) != 0 || !S_ISREG(found.st_mode)) return nullptr;
  return {{"size", found.st_size},
          {"stamp", fmt::format("{}.{}-{}", found.st_mtim.tv_sec, found.st_mtim.tv_nsec, found.st_size)}};
}

fs::path path_in(const Json& question, const char* key = "path") { return question.at(key).get<std::string>(); }

Packet list_folder(const Json& question) {
  constexpr std::size_t kMostEntries = 10'000;
  const fs::path folder = fs::canonical(path_in(question));
  std::map<std::string, bool> entries;
  for (const auto& entry : fs::directory_iterator(folder)) {
    std::error_code ignored;
    if (entries.size() == kMostEntries) break;
    if (const std::string name = entry.path().filename(); !name.starts_with('.'))
      entries[name] = entry.is_directory(ignored);
  }
  Json listed = Json::array();
  for (const auto& [name, is_folder] : entries) listed.push_back({{"name", name}, {"folder", is_folder}});
  return {{{"path", folder.string()}, {"entries", listed}, {"complete", entries.size() < kMostEntries}}};
}

/// Those of the `names` that are files, and all files in those that are folders.
Packet list_files(const Json& question) {
  const fs::path folder = path_in(question);
  Json files = Json::object();
  for (const std::string name : question.at("names")) {
    if (is_file(folder / name)) files[name] = file_facts(folder / name);
    std::error_code ignored;
    for (const auto& entry : fs::recursive_directory_iterator(folder / name, ignored)) {
      if (is_file(entry.path())) files[entry.path().lexically_relative(folder).string()] = file_facts(entry.path());
    }
  }
  return {{{"files", files}}};
}

Packet read_part(const Json& question) {
  std::ifstream file(path_in(question), std::ios::binary);
  std::string bytes(kMostPayload, '\0');
  file.seekg(question.at("offset").get<std::streamoff>()).read(bytes.data(), std::ssize(bytes));
  bytes.resize(file.gcount());
  return {{{"file", file_facts(path_in(question))}}, std::move(bytes)};
}

class Agent {
 public:
  explicit Agent(const CommandCheck& check) : check_(check) {}
  Agent(const Agent&) = delete;
  ~Agent() { drop_draft(); }

  Packet answer(const Packet& question) try {
    const Json& values = question.json;
    const std::string kind = values.at("question");
    if (kind == "open") return open(values);
    if (kind == "list") return list_folder(values);
    if (kind == "files") return list_files(values);
    if (kind == "read") return read_part(values);
    if (kind == "has") return {{{"has", fs::exists(own_ / "files" / path_in(values, "hash"))}}};
    if (kind == "look") return look(values);
    if (kind == "write") {
      write_parts(question);
    } else if (kind == "keep") {
      keep_draft(own_ / "files" / path_in(values, "hash"));
    } else if (kind == "check") {
      check_(values.at("words"));
    } else if (kind == "submit") {
      job_of(values).submit(question.payload);
    } else if (kind == "steer") {
      steer(values);
    } else {
      reject("This version does not know the question '{}'.", kind);
    }
    return {};
  } catch (const std::exception& error) {
    drop_draft();
    const auto* of_file = dynamic_cast<const fs::filesystem_error*>(&error);
    return {{{"error", diagnostic_json(of_file != nullptr ? plain_text(fmt::format("{}: {}.", of_file->path1().string(),
                                                                                   of_file->code().message()))
                                                          : diagnostic_of(error))}}};
  }

 private:
  Packet open(const Json& values) {
    const std::string home = fs::current_path();
    fs::create_directories(path_in(values, "runs"));
    const fs::path runs = fs::canonical(path_in(values, "runs")),
                   data = fs::canonical(fs::current_path() / path_in(values, "data"));
    own_ = runs / kOwnFolder;
    fs::current_path(data);
    return {{{"runs", runs.string()},
             {"data", data.string()},
             {"program", own_program().string()},
             {"home", home},
             {"host", host_name()},
             {"free_bytes", fs::space(runs).available},
             {"has_slurm", run_child({"sh", "-c", "command -v sbatch"}).status == 0}}};
  }

  fs::path draft() const { return own_ / "drafts" / fmt::format("{}-{}", host_name(), getpid()); }

  void drop_draft() const {
    std::error_code ignored;
    if (!own_.empty()) fs::remove_all(draft(), ignored);
  }

  /// Each of the `parts` is added to the file of its name in the draft.
  void write_parts(const Packet& question) const {
    // Other users of a cluster have no business with these.
    if (fs::create_directories(own_)) fs::permissions(own_, fs::perms::owner_all);
    std::string_view rest = question.payload;
    for (const Json& part : question.json.at("parts")) {
      const fs::path path = draft() / path_in(part, "name");
      const std::string_view bytes = rest.substr(0, part.at("size"));
      fs::create_directories(path.parent_path());
      std::ofstream file(path, std::ios::binary | std::ios::app);
      file << bytes;
      file.close();
      if (!file) throw fs::filesystem_error("write", own_.parent_path(), {errno, std::generic_category()});
      rest.remove_prefix(bytes.size());
    }
  }

  void keep_draft(const fs::path& place) const {
    fs::create_directories(place.parent_path());
    std::error_code error;
    fs::rename(draft(), place, error);
    if (error && !fs::exists(place)) throw fs::filesystem_error("rename", place, error);
    drop_draft();
  }

  HostedJob& job_of(const Json& values) {
    return jobs_.try_emplace(path_in(values, "job"), path_in(values, "job"), values.at("slurm")).first->second;
  }

  /// The job comes first: what it has written by its end is then in the rest.
  Packet look(const Json& values) {
    const fs::path run = path_in(values, "run");
    Json seen{{"job", job_json(job_of(values).look(!run.empty() && is_live(run)))}};
    if (!run.empty() && has_entry(run, kStatusFile)) {
      seen["status"] = format_status(observe_run(run));
      seen["resumable"] = !why_not_resumable(run);
      if (const auto checkpoints = list_checkpoints(run); !checkpoints.empty())
        seen["checkpoint_step"] = checkpoints.front().step;
    }
    constexpr std::uintmax_t kLittleRoom = 64 << 10;
    seen["disk_is_full"] = fs::space(path_in(values, "job")).available < kLittleRoom;
    seen["of_job"] = list_files({{"path", values.at("job")}, {"names", values.at("job_files")}}).json["files"];
    seen["of_run"] = run.empty()
                         ? Json::object()
                         : list_files({{"path", run.string()}, {"names", values.at("run_files")}}).json["files"];
    return {seen};
  }

  void steer(const Json& values) {
    const fs::path run = path_in(values, "run");
    const RunRequest request = values.at("request");
    if (!run.empty() && is_live(run)) return ask_run(run, request);
    const bool has_ended = job_of(values).look(false).state == "ended";
    if (has_ended) refuse("job-ended", "The job has ended.");
    if (request != RunRequest::stop) refuse("job-not-training", "The job is not training yet. It can only be stopped.");
    job_of(values).cancel();
  }

  const CommandCheck& check_;
  fs::path own_;
  std::map<fs::path, HostedJob> jobs_;
};

}  // namespace

void serve_as_agent(std::istream& questions, std::ostream& answers, const std::string& version,
                    const CommandCheck& check) {
  // A lost connection must not cut a submission short.
  for (const int signal : {SIGHUP, SIGPIPE, SIGXFSZ}) std::signal(signal, [](int) {});
  Agent agent(check);
  answers << kGreeting << kProtocol << ' ' << version << '\n' << std::flush;
  for (std::string line; std::getline(questions, line) && !questions.eof();) {
    Packet question{parse_json(line, "a question")};
    question.payload.resize(question.json.at("bytes"));
    if (!questions.read(question.payload.data(), std::ssize(question.payload))) return;
    answers << agent.answer(question).bytes() << std::flush;
  }
}

}  // namespace stagecraft
