#include "core/export/graphviz.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <fstream>
#include <system_error>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/places.h"

namespace stagecraft {
namespace {

constexpr rlim_t kMaxSeconds = 60;

/// Unlike a pipe it never fills up, and unlike a temporary file it leaves nothing behind.
class MemoryFile {
 public:
  MemoryFile() : descriptor_(memfd_create("dot", MFD_CLOEXEC)) {
    if (descriptor_ < 0) throw std::system_error(errno, std::generic_category(), "Graphviz cannot be started");
  }
  MemoryFile(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  int descriptor() const { return descriptor_; }
  std::string path() const { return fmt::format("/proc/self/fd/{}", descriptor_); }

 private:
  int descriptor_;
};

}  // namespace

std::string dot_program() { return bundled_file("bin/dot").value_or(STAGECRAFT_DOT); }

std::string draw_svg(const std::string& source) {
  const std::array<MemoryFile, 3> streams;
  std::ofstream(streams[STDIN_FILENO].path()) << source;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_adddup2(&actions, streams[stream].descriptor(), stream);
  std::string program = dot_program(), format = "-Tsvg";
  const std::array<char*, 3> words{program.data(), format.data(), nullptr};
  pid_t child = 0;
  const int error = posix_spawn(&child, program.c_str(), &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    reject("Graphviz cannot be started: {}: {}. Install Stagecraft again, or export the graph as .dot.", program,
           std::generic_category().message(error));
  }
  const rlimit limit{kMaxSeconds, kMaxSeconds};
  prlimit(child, RLIMIT_CPU, &limit, nullptr);
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
    reject("Graphviz did not lay the graph out within its limit of {} s. Export it as .dot.", kMaxSeconds);
  if (status != 0)
    throw std::runtime_error(fmt::format("Graphviz failed: {}", read_file(streams[STDERR_FILENO].path())));
  return read_file(streams[STDOUT_FILENO].path());
}

}  // namespace stagecraft
