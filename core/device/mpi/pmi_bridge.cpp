#include "core/device/mpi/pmi_bridge.h"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>
#include <array>
#include <cstdio>
#include <map>
#include <sstream>
#include <thread>
#include <torch/csrc/distributed/c10d/TCPStore.hpp>
#include "core/base/child_process.h"
#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/numbers.h"

namespace stagecraft {
namespace {

constexpr const char* kLoopback = "127.0.0.1";
constexpr const char* kWhatWorks =
    "Set MASTER_ADDR to the first process's host and MASTER_PORT to a free port there, or start with `srun --mpi=pmi2` "
    "or MPICH's mpiexec.";

std::string first_host(const Launched& launched) {
  if (std::string given = environment_text("MASTER_ADDR"); !given.empty()) return given;
  const std::string beside = environment_text("OMPI_COMM_WORLD_LOCAL_SIZE");
  if (beside.empty() ? environment_text("SLURM_STEP_NUM_NODES") == "1" : beside == std::to_string(launched.size))
    return kLoopback;
  const std::string nodes = environment_text(beside.empty() ? "SLURM_STEP_NODELIST" : "SLURM_JOB_NODELIST");
  const std::string hosts = nodes.empty() ? "" : run_child({"scontrol", "show", "hostnames", nodes}).output;
  if (hosts.empty())
    reject("The launcher started {} processes on several hosts, and does not say where. {}", launched.size, kWhatWorks);
  return hosts.substr(0, hosts.find('\n'));
}

/// One that all processes of a launch agree on, below those that Linux hands out.
std::uint16_t meeting_port() {
  const std::string open_mpi = environment_text("PMIX_NAMESPACE");
  const std::string launch =
      !open_mpi.empty() ? open_mpi : environment_text("SLURM_JOB_ID") + "." + environment_text("SLURM_STEP_ID");
  return read_number<std::uint16_t>(environment_text("MASTER_PORT")).value_or(20'000 + hash_text(launch) % 9000);
}

/// The store by itself would listen on every interface.
int listen_on_loopback(std::uint16_t port) {
  const int descriptor = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), on = 1;
  const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  if (bind(descriptor, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(descriptor, SOMAXCONN) != 0)
    throw std::system_error(errno, std::generic_category());
  return descriptor;
}

class PmiServer {
 public:
  explicit PmiServer(const Launched& launched) : launched_(launched) {
    const std::string host = first_host(launched);
    c10d::TCPStoreOptions options{
        .port = meeting_port(),
        .isServer = launched.rank == 0 && environment_text("TORCHELASTIC_USE_AGENT_STORE") != "True",
        .waitWorkers = false,
        .timeout = std::chrono::minutes(3),
        .useLibUV = false};
    try {
      if (options.isServer && host == kLoopback) options.masterListenFd = listen_on_loopback(options.port);
      store_ = std::make_unique<c10d::TCPStore>(host, options);
      // torchrun's store outlasts a restart, and each command of a script.
      const std::string start = "stagecraft/" + environment_text("TORCHELASTIC_RESTART_COUNT");
      prefix_ = fmt::format("{}/{}/", start, store_->add(fmt::format("{}/rank-{}", start, launched.rank), 1));
    } catch (const std::exception& error) {
      const std::string_view cause = error.what();
      reject("The processes cannot meet at {}:{}: {}. {}", host, options.port, cause.substr(0, cause.find('\n')),
             kWhatWorks);
    }
  }

  /// Both are lines of KEY=VALUE.
  std::string answer(const std::string& line) {
    std::map<std::string, std::string> given;
    std::istringstream words(line);
    for (std::string word; words >> word;) given[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
    const std::string &command = given["cmd"], key = prefix_ + given["key"];
    if (command == "init") return "response_to_init rc=0 pmi_version=1 pmi_subversion=1";
    if (command == "get_maxes") return "maxes rc=0 kvsname_max=256 keylen_max=64 vallen_max=1024";
    if (command == "get_appnum") return "appnum rc=0 appnum=0";
    if (command == "get_my_kvsname") return "my_kvsname rc=0 kvsname=stagecraft";
    if (command == "get_universe_size") return fmt::format("universe_size rc=0 size={}", launched_.size);
    if (command == "get")
      return store_->check({key}) ? "get_result rc=0 value=" + store_->get_to_str(key)
                                  : "get_result rc=1 msg=none value=none";
    if (command == "put") {
      set(key, given["value"]);
      return "put_result rc=0";
    }
    if (command == "abort") std::_Exit(read_number<int>(given["exitcode"]).value_or(1));
    if (command != "barrier_in" && command != "finalize") return "unknown rc=1";
    // The first process may hold the store, so it leaves last.
    meet(command == "barrier_in" || launched_.rank == 0);
    return command == "finalize" ? "finalize_ack rc=0" : "barrier_out rc=0";
  }

 private:
  void set(const std::string& key, const std::string& value) {
    store_->set(key, std::vector<std::uint8_t>(value.begin(), value.end()));
  }

  void meet(bool waits) {
    const std::string key = fmt::format("{}barrier-{}", prefix_, barriers_++);
    if (store_->add(key, 1) == launched_.size) set(key + "-full", "1");
    if (waits) store_->wait({key + "-full"});
  }

  Launched launched_;
  std::unique_ptr<c10d::TCPStore> store_;
  std::string prefix_;
  int barriers_ = 0;
};

void serve_pmi(PmiServer& server, int descriptor) try {
  std::string line;
  for (char c = 0; read(descriptor, &c, 1) == 1;) {
    line += c;
    if (c != '\n') continue;
    const std::string answer = "cmd=" + server.answer(std::exchange(line, {})) + "\n";
    send(descriptor, answer.data(), answer.size(), MSG_NOSIGNAL);
  }
} catch (const std::exception& error) {
  const std::string_view cause = error.what();
  fmt::print(stderr, "error: Not all processes have met: {}\n", cause.substr(0, cause.find('\n')));
  std::_Exit(1);
}

}  // namespace

void start_pmi_bridge(const Launched& launched) {
  const auto server = std::make_shared<PmiServer>(launched);
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw std::system_error(errno, std::generic_category(), "socketpair");
  for (const auto& [name, value] :
       {std::pair("PMI_FD", ends[1]), {"PMI_RANK", launched.rank}, {"PMI_SIZE", launched.size}})
    setenv(name, std::to_string(value).c_str(), 1);
  setenv("MPIR_CVAR_PMI_VERSION", "1", 1);
  // MPICH takes its leave only as the process exits.
  std::thread([server, descriptor = ends[0]] { serve_pmi(*server, descriptor); }).detach();
}

}  // namespace stagecraft
