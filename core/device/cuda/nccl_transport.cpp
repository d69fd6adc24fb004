#include "core/device/cuda/nccl_transport.h"

#include <c10/core/DeviceGuard.h>
#include <fmt/format.h>
#include <nccl.h>

#include <atomic>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <numeric>
#include <thread>

#include "core/base/indices.h"
#include "core/device/gpu_stream.h"
#include "core/device/meeting.h"

namespace stagecraft {
namespace {

constexpr std::chrono::seconds kJoiningLimit(180);

void check_nccl(ncclResult_t result, const char* doing) {
  if (result == ncclSuccess) return;
  throw std::runtime_error(fmt::format("NCCL failed to {}: {}. {} Set NCCL_DEBUG=WARN to see more.", doing,
                                       ncclGetErrorString(result), ncclGetLastError(nullptr)));
}

/// The group is closed even after an error, or it would swallow the thread's later calls.
void in_group(const char* doing, const std::function<void()>& calls) {
  check_nccl(ncclGroupStart(), doing);
  try {
    calls();
  } catch (...) {
    ncclGroupEnd();
    throw;
  }
  check_nccl(ncclGroupEnd(), doing);
}

cudaStream_t handle_of(Stream& stream) { return static_cast<cudaStream_t>(static_cast<GpuStream&>(stream).handle()); }

/// Only sums need a type, and those are of real numbers.
ncclDataType_t nccl_type_of(at::ScalarType type) {
  return type == at::kBFloat16 ? ncclBfloat16
         : type == at::kHalf   ? ncclHalf
         : type == at::kDouble ? ncclDouble
                               : ncclFloat;
}

class NcclTransport : public Transport {
 public:
  // Communicators are made up front, in the same order in every process.
  NcclTransport(const Backend& backend, const std::map<int, c10::Device>& gpus, const std::vector<Team>& teams)
      : Transport(backend) {
    for (const Team& team : teams) connect(team.devices, gpus);
    if (backend.cluster().size() == 1) return;
    std::vector<int> everyone(backend.devices());
    std::iota(everyone.begin(), everyone.end(), 0);
    connect(everyone, gpus);
  }

  NcclTransport(const NcclTransport&) = delete;

  ~NcclTransport() override {
    // After a failure the process is about to end, and taking a communicator down, or aborting it, could hang.
    if (aborted_ || std::uncaught_exceptions() > 0) return;
    for (const LocalTeam& team : teams_) {
      for (const auto& [device, member] : team.members) ncclCommDestroy(member.communicator);
    }
  }

  void all_reduce(int team, int device, const at::Tensor& values, Stream& stream) override {
    launch(team, device, values, stream, "reduce", [](const Member& it) {
      return ncclAllReduce(it.values, it.values, it.count, it.type, ncclSum, it.communicator, it.stream);
    });
  }
  void reduce_scatter(int team, int device, const at::Tensor& values, Stream& stream) override {
    launch(team, device, values, stream, "reduce and scatter", [](const Member& it) {
      return ncclReduceScatter(it.values, it.own_part(), it.count / it.ranks, it.type, ncclSum, it.communicator,
                               it.stream);
    });
  }
  void all_gather(int team, int device, const at::Tensor& values, Stream& stream) override {
    launch(team, device, values, stream, "gather", [](const Member& it) {
      return ncclAllGather(it.own_part(), it.values, it.bytes / it.ranks, ncclUint8, it.communicator, it.stream);
    });
  }

  bool needs_turns() const override { return true; }

  std::shared_lock<std::shared_mutex> permit_computing() override {
    const std::scoped_lock next(turnstile_);
    return std::shared_lock(computing_);
  }

  void check() const override {
    for (const LocalTeam& team : teams_) {
      for (const auto& [device, member] : team.members) {
        ncclResult_t state = ncclSuccess;
        check_nccl(ncclCommGetAsyncError(member.communicator, &state), "tell its state");
        if (state != ncclInProgress) check_nccl(state, fmt::format("keep device {} connected", device).c_str());
      }
    }
  }

  void abort() override {
    aborted_ = true;
    for (LocalTeam& team : teams_) team.meeting.abort();
  }

 private:
  struct Member {
    ncclComm_t communicator = nullptr;  ///< only read once connected, as check() runs on another thread
    std::size_t rank = 0, ranks = 1;
    std::byte* values = nullptr;  ///< of the call in hand, like the rest
    std::size_t count = 0, bytes = 0;
    ncclDataType_t type = ncclFloat;
    cudaStream_t stream = nullptr;

    std::byte* own_part() const { return values + rank * (bytes / ranks); }
  };
  struct LocalTeam {
    std::map<int, Member> members;  ///< by local device; none in a team of one
    Meeting meeting;
  };

  // One thread launches for all local members, while no lane computes. Otherwise a kernel could wait for one whose
  // launch the driver holds back until the first has ended, as it may while a thread allocates memory or loads a
  // kernel.
  void launch(int team, int device, const at::Tensor& values, Stream& stream, const char* doing,
              ncclResult_t (*call)(const Member&)) {
    LocalTeam& local = teams_[team];
    if (local.members.empty()) return;
    Member& me = local.members.at(device);
    me.values = static_cast<std::byte*>(values.data_ptr());
    me.count = static_cast<std::size_t>(values.numel());
    me.bytes = values.nbytes();
    me.type = nccl_type_of(values.scalar_type());
    me.stream = handle_of(stream);
    local.meeting.wait_for(count_of(local.members));
    if (device == local.members.begin()->first) {
      std::unique_lock<std::mutex> next(turnstile_, std::defer_lock);
      std::unique_lock<std::shared_mutex> alone(computing_, std::defer_lock);
      if (local.members.size() > 1) {
        next.lock();
        alone.lock();
      }
      in_group(doing, [&] {
        for (const auto& [unused, it] : local.members) check_nccl(call(it), doing);
      });
    }
    local.meeting.wait_for(count_of(local.members));
  }

  void connect(const std::vector<int>& devices, const std::map<int, c10::Device>& gpus) {
    constexpr const char* kDoing = "connect the GPUs";
    LocalTeam& team = teams_.emplace_back();
    if (devices.size() == 1) return;
    ncclUniqueId id{};
    if (backend_.is_local(devices.front())) check_nccl(ncclGetUniqueId(&id), kDoing);
    const auto ids = backend_.cluster().gather(std::string(id.internal, sizeof(id.internal)));
    std::memcpy(id.internal, ids[backend_.process_of(devices.front())].data(), sizeof(id.internal));
    // Joining blocks until all have joined, and cannot be interrupted.
    const std::jthread deadline([&cluster = backend_.cluster()](const std::stop_token& joined) {
      std::mutex mutex;
      std::unique_lock lock(mutex);
      std::condition_variable_any().wait_for(lock, joined, kJoiningLimit, [] { return false; });
      if (joined.stop_requested()) return;
      cluster.fail(
          {1, fmt::format("NCCL has not connected the GPUs within {} s. Check that no firewall stands between "
                          "the machines, and name their network in NCCL_SOCKET_IFNAME. NCCL_DEBUG=INFO tells more.",
                          kJoiningLimit.count())});
    });
    in_group(kDoing, [&] {
      for (int rank = 0; rank < count_of(devices); ++rank) {
        if (!backend_.is_local(devices[rank])) continue;
        const c10::DeviceGuard guard(gpus.at(devices[rank]));
        Member& member =
            team.members[devices[rank]] = {.rank = static_cast<std::size_t>(rank), .ranks = devices.size()};
        check_nccl(ncclCommInitRank(&member.communicator, count_of(devices), id, rank), kDoing);
      }
    });
  }

  void send_memory(const at::Tensor& tensor, int from, int to, Stream& stream) override {
    if (tensor.numel() == 0) return;
    check_nccl(ncclSend(tensor.data_ptr(), tensor.nbytes(), ncclUint8, to, teams_.back().members.at(from).communicator,
                        handle_of(stream)),
               "send");
  }

  void receive_memory(const at::Tensor& tensor, int from, int to, Stream& stream) override {
    if (tensor.numel() == 0) return;
    check_nccl(ncclRecv(tensor.data_ptr(), tensor.nbytes(), ncclUint8, from, teams_.back().members.at(to).communicator,
                        handle_of(stream)),
               "receive");
  }

  std::deque<LocalTeam> teams_;  ///< with several processes, one more over all devices, for messages
  std::shared_mutex computing_;
  std::mutex turnstile_;  ///< keeps lanes that compute without a break from starving a reduction
  std::atomic<bool> aborted_ = false;
};

}  // namespace

std::unique_ptr<Transport> make_nccl_transport(const Backend& backend, const std::map<int, c10::Device>& gpus,
                                               const std::vector<Team>& teams) {
  return std::make_unique<NcclTransport>(backend, gpus, teams);
}

std::string nccl_version() {
  int code = 0;
  check_nccl(ncclGetVersion(&code), "tell its version");
  return fmt::format("{}.{}.{}", code / 10000, code / 100 % 100, code % 100);
}

}  // namespace stagecraft
