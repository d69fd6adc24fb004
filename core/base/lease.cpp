#include "core/base/lease.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <condition_variable>
#include <csignal>
#include <fstream>
#include <mutex>
#include <sstream>
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/resources.h"

namespace stagecraft {
namespace {

constexpr std::chrono::seconds kRenewal(5);
constexpr double kLeaseSeconds = 60;

std::string holder_in(const std::filesystem::path& file) {
  std::string holder;
  std::getline(std::ifstream(file), holder);
  return holder;
}

}  // namespace

bool lacks_locks(std::filesystem::path folder) {
  while (access(folder.c_str(), F_OK) != 0 && folder.has_relative_path()) folder = folder.parent_path();
  const int descriptor = open(folder.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return false;
  const bool lacks = flock(descriptor, LOCK_SH | LOCK_NB) != 0 && means_no_locks(errno);
  close(descriptor);
  return lacks;
}

bool Lease::is_held(const std::filesystem::path& file) {
  std::string host;
  pid_t process = 0;
  std::istringstream(holder_in(file)) >> host >> process;
  const bool has_died = host == host_name() && kill(process, 0) != 0 && errno == ESRCH;
  return !has_died && seconds_since_change(file) < kLeaseSeconds;
}

std::unique_ptr<Lease> Lease::take(const std::filesystem::path& file) {
  if (is_held(file)) return nullptr;
  if (is_file(file)) unlink(file.c_str());
  const int descriptor = open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor < 0 && errno == EEXIST) return nullptr;
  const std::string holder = fmt::format("{} {} {}", host_name(), getpid(), syscall(SYS_gettid));
  const bool is_written = descriptor >= 0 && write(descriptor, holder.data(), holder.size()) == std::ssize(holder);
  const int cause = errno;
  if (descriptor >= 0) close(descriptor);
  if (!is_written) reject("{}: cannot be written: {}.", file.string(), std::generic_category().message(cause));
  // Another that found the same stale file may be about to replace this one.
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  return holder_in(file) == holder ? std::make_unique<Lease>(file, holder) : nullptr;
}

Lease::Lease(std::filesystem::path file, std::string holder)
    : file_(std::move(file)), holder_(std::move(holder)), renewer_([this](const std::stop_token& stop) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        while (!std::condition_variable_any().wait_for(lock, stop, kRenewal, [&] { return stop.stop_requested(); })) {
          if (holds()) utimensat(AT_FDCWD, file_.c_str(), nullptr, 0);
        }
      }) {}

Lease::~Lease() {
  if (holds()) unlink(file_.c_str());
}

bool Lease::holds() const { return holder_in(file_) == holder_; }

}  // namespace stagecraft
