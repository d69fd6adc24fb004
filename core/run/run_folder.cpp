#include "core/run/run_folder.h"

#include <fmt/chrono.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>

#include "core/base/durable.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/words.h"
#include "core/data/class_names.h"
#include "core/plan/profile_file.h"
#include "core/run/tensorboard.h"

namespace stagecraft {
namespace {

namespace fs = std::filesystem;

/// One of ours that a killed trainer did not finish.
bool is_draft(const fs::path& file) {
  const std::string name = file.filename();
  const auto begins = [&](const char* it) { return name.starts_with(it); };
  return name.ends_with(".part") && std::ranges::any_of(std::array{kPlanFile, kProfileFile, kStatusFile, kTraceFile,
                                                                   kWeightsFile, kBestFile, kClassesFile, "step-"},
                                                        begins);
}

/// A trainer that is killed before it has written its plan leaves no more than this.
bool is_unused(const fs::path& folder) {
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    const fs::path name = entry.path().filename();
    const bool blank = (name == kLockFile || name == kCheckpointFolder) && fs::is_empty(entry.path(), error);
    if (!blank && !is_draft(name) && name != kLeaseFile) return false;
  }
  return !error;
}

[[noreturn]] void reject_used(const fs::path& folder) {
  refuse("out-not-empty",
         "@out {}: exists and is not an empty folder. Choose a new one, so that nothing is overwritten{}.",
         folder.string(),
         why_not_resumable(folder) ? Diagnostic() : diagnose("or-resume", ", or resume its run with @resume"));
}

/// Where the last whole line of a step up to `step` ends.
std::uintmax_t end_of_step(const fs::path& metrics, std::int64_t step) {
  std::ifstream file(metrics);
  std::uintmax_t read = 0, end = 0;
  for (std::string line; std::getline(file, line) && !file.eof();) {
    read += line.size() + 1;
    try {
      if (parse_metrics(line).step > step) break;
      end = read;
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): a damaged line is no reason to drop those after it
    }
  }
  return end;
}

/// A run that was copied as links, by `cp -al` or `cp -as`, would otherwise write into the original's file.
void stop_sharing(const fs::path& file, std::error_code& error) {
  if (!is_file(file) || (!fs::is_symlink(file, error) && fs::hard_link_count(file, error) == 1)) return;
  const fs::path own = file.string() + ".part";
  if (fs::copy_file(file, own, fs::copy_options::overwrite_existing, error)) fs::rename(own, file, error);
}

}  // namespace

void check_run_folder(const fs::path& folder) {
  std::error_code error;
  if (is_live(folder))
    refuse("out-in-use", "@out {}: another trainer is using this folder. Choose a new one.", folder.string());
  if (fs::exists(folder, error) && !is_unused(folder)) reject_used(folder);
  fs::path parent = fs::absolute(through_links(folder));
  while (!fs::exists(parent, error) && parent.has_relative_path()) parent = parent.parent_path();
  if (access((parent / ".").c_str(), W_OK) != 0) {
    refuse("out-not-created", "@out {}: cannot be created: {}. Choose another place.", folder.string(),
           std::generic_category().message(errno));
  }
}

RunFolder::RunFolder(const fs::path& folder, const Settings& plan, RunStatus status, const Profile* profile,
                     std::shared_ptr<RunLock> lock)
    : status_(std::move(status)), lock_(std::move(lock)) {
  if (!lock_) {
    create(folder);
  } else if (lock_->holds()) {
    rewind();
  }
  visit([&](const fs::path& place) {
    std::error_code ignored;
    for (const fs::path& part : {place, place / kCheckpointFolder}) {
      for (const auto& entry : fs::directory_iterator(part, ignored)) {
        if (is_draft(entry.path())) fs::remove(entry.path(), ignored);
      }
    }
    write_durably(place / kPlanFile,
                  [&](const fs::path& draft) { write_file(draft, format_plan(plan, name() / kPlanFile)); });
    if (profile != nullptr) write_profile(place / kProfileFile, *profile);
    metrics_.open(place / kMetricsFile, std::ios::app);
    events_.open(place / event_file_name(status_.attempt), std::ios::binary);
    events_ << first_events(status_.resumed_step) << std::flush;
  });
  set_state(status_.state);
}

void RunFolder::visit(const std::function<void(const fs::path&)>& use) const {
  if (!lock_->holds()) {
    throw std::runtime_error(fmt::format(
        "{}: the run's folder has been deleted, or taken by another run, so this one ends.", name().string()));
  }
  try {
    use(path());
  } catch (const InputError& error) {
    throw std::runtime_error("The run cannot be saved; is the disk full? " + lock_->folder().named_in(error.what()));
  }
}

void RunFolder::create(const fs::path& folder) {
  check_run_folder(folder);
  std::error_code error;
  fs::create_directories(through_links(folder) / kCheckpointFolder, error);
  if (error)
    refuse("out-not-created", "@out {}: cannot be created: {}. Choose another place.", folder.string(),
           error.message());
  lock_ = std::make_shared<RunLock>(folder);
  if (!is_unused(path())) reject_used(folder);  // another trainer has come and gone meanwhile
  sync_to_disk(folder / "..");
}

void RunFolder::rewind() {
  std::error_code error;
  fs::create_directories(path() / kCheckpointFolder, error);
  // Those that were passed over must not count as the newest when old ones are pruned.
  for (const auto& [step, file] : list_checkpoints(path())) {
    if (step > status_.resumed_step && !error) fs::rename(file, file.string() + ".damaged", error);
  }
  for (const char* file : {kMetricsFile, kLogFile, kStatusFile, kProfileFile}) {
    if (!error) stop_sharing(path() / file, error);
  }
  const fs::path metrics = path() / kMetricsFile;
  if (!error && fs::exists(metrics, error)) fs::resize_file(metrics, end_of_step(metrics, status_.resumed_step), error);
  if (error)
    refuse("run-not-writable", "@resume {}: cannot be written: {}. Check its permissions.", name().string(),
           error.message());
  fs::remove(path() / kTraceFile, error);  // it may be of another plan
  try {
    status_.attempt = parse_status(read_file(path() / kStatusFile)).attempt + 1;
  } catch (const InputError&) {
    status_.attempt = 2;
  }
}

void RunFolder::set_classes(const std::vector<std::string>& names) const {
  visit([&](const fs::path& place) {
    if (!names.empty()) {
      write_durably(place / kClassesFile, [&](const fs::path& draft) { write_file(draft, format_class_names(names)); });
    } else if (std::error_code ignored; status_.resumed_step == 0) {
      fs::remove(place / kClassesFile, ignored);
    }
  });
}

void RunFolder::keep_as_best(std::int64_t step) const {
  visit([&](const fs::path& place) {
    std::error_code error;
    if (fs::equivalent(checkpoint_path(place, step), place / kBestFile, error)) return;
    write_durably(place / kBestFile, [&](const fs::path& draft) {
      fs::create_hard_link(checkpoint_path(place, step), draft, error);
      if (error) fs::copy_file(checkpoint_path(place, step), draft, error);
      if (error) reject("{}: cannot be written: {}.", (place / kBestFile).string(), error.message());
    });
  });
}

void RunFolder::add(const StepMetrics& metrics) {
  visit([&](const fs::path& place) {
    events_ << event_of(metrics) << std::flush;
    if (!(metrics_ << format_metrics(metrics) << std::flush)) {
      reject("{}: cannot be written: {}.", (place / kMetricsFile).string(), std::generic_category().message(errno));
    }
  });
}

void RunFolder::log(const std::string& line) const {
  if (!lock_->holds()) return;
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  std::ofstream(path() / kLogFile, std::ios::app) << fmt::format("{:%FT%TZ} {}\n", now, printable(line));
}

void RunFolder::set_state(RunState state, const std::string& error) const {
  RunStatus status = status_;
  status.state = state;
  status.error = error;
  visit([&](const fs::path& place) { write_file(place / kStatusFile, format_status(status)); });
}

void RunFolder::end(RunState state, const std::string& error) const {
  log(fmt::format("The run has {}{}", name_of(state), error.empty() ? "" : ": " + error));
  set_state(state, error);
}

}  // namespace stagecraft
