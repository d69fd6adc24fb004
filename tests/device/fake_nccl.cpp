#include "tests/device/fake_nccl.h"

#include <c10/core/impl/VirtualGuardImpl.h>
#include <fmt/format.h>

#include <atomic>
#include <cstring>
#include <map>

#include <c10/util/BFloat16.h>
#include <c10/util/Half.h>
#include "core/base/indices.h"
#include "tests/device/fake_queues.h"

struct CUstream_st {
  int queue;
};

struct ncclComm {
  int clique, rank, ranks, device;
  std::map<std::string, int> calls;  ///< so far, by their kind
};

namespace stagecraft::testing {
namespace {

/// One reduction or message. Once it is launched, only queued work touches it.
struct Exchange {
  int members = 0;
  std::map<int, std::pair<const void*, void*>> arrived;  ///< by rank: what it gives, and where it receives
  bool done = false;
};

struct NcclState {
  int next_id = 0;
  /// Owned here, as a transport that has failed leaves its own behind on purpose.
  std::map<ncclComm_t, std::unique_ptr<ncclComm>> communicators;
  std::map<int, std::map<int, int>> cliques;  ///< by id: the devices by rank
  std::map<std::string, std::shared_ptr<Exchange>> exchanges;
  std::map<std::pair<int, int>, std::vector<std::string>> issued;  ///< by a device and its partner
  std::map<int, std::shared_ptr<Exchange>> newest;                 ///< by device
  std::map<std::string, ncclResult_t> failing;
  std::map<int, CUstream_st> streams;
};

std::mutex nccl_mutex;
std::condition_variable rank_joined;
NcclState nccl;
std::atomic<ncclResult_t> link_error = ncclSuccess;
thread_local std::string last_nccl_error;
thread_local int group_depth = 0;
thread_local std::vector<std::function<ncclResult_t()>> grouped_calls;

ncclResult_t refuse(std::string reason, ncclResult_t result = ncclInvalidUsage) {
  last_nccl_error = std::move(reason);
  return result;
}

ncclResult_t injected(const std::string& function) {
  const std::scoped_lock lock(nccl_mutex);
  const auto found = nccl.failing.extract(function);
  return found ? refuse(function + " was told to fail.", found.mapped()) : ncclSuccess;
}

ncclResult_t now_or_at_group_end(const char* function, std::function<ncclResult_t()> call) {
  if (const ncclResult_t result = injected(function)) return result;
  if (group_depth == 0) return call();
  grouped_calls.push_back(std::move(call));
  return ncclSuccess;
}

/// The bytes that each member gives and gets, and their type.
struct Payload {
  std::size_t given, got;
  ncclDataType_t type;
};

template <typename T>
void add_into(std::vector<std::byte>& sum, const void* term) {
  auto* numbers = reinterpret_cast<T*>(sum.data());
  for (std::size_t i = 0; i < sum.size() / sizeof(T); ++i) numbers[i] += static_cast<const T*>(term)[i];
}

/// A message is the sum of what its one sender gives.
void carry_out(Exchange& exchange, const Payload& payload) {
  std::vector<std::byte> all;
  for (const auto& [rank, buffers] : exchange.arrived) {
    const auto* given = static_cast<const std::byte*>(buffers.first);
    if (given == nullptr) continue;
    if (all.empty() || payload.got > payload.given) {
      all.insert(all.end(), given, given + payload.given);
    } else {
      (payload.type == ncclBfloat16 ? add_into<c10::BFloat16>
       : payload.type == ncclHalf   ? add_into<c10::Half>
                                    : add_into<float>)(all, given);
    }
  }
  for (const auto& [rank, buffers] : exchange.arrived) {
    if (buffers.second != nullptr && payload.got > 0)
      std::memcpy(buffers.second, all.data() + (payload.got < payload.given ? rank * payload.got : 0), payload.got);
  }
  exchange.done = true;
}

/// `peer` is -1 for all.
ncclResult_t take_part(ncclComm& comm, const std::string& kind, int peer, const void* from, void* to, Payload payload,
                       int queue) {
  const std::size_t bytes = payload.given;
  FakeQueues& queues = FakeQueues::get();
  if (queues.device_of(queue) != comm.device ||
      (bytes > 0 && queues.device_holding(to != nullptr ? to : from) != comm.device))
    return refuse("The stream or the memory is another device's.");
  std::unique_lock lock(nccl_mutex);
  const std::string name = fmt::format("{} {} of {} bytes in clique {}", kind, comm.calls[kind]++, bytes, comm.clique);
  for (const auto& [rank, partner] : nccl.cliques[comm.clique]) {
    if (rank == comm.rank || (peer >= 0 && rank != peer)) continue;
    auto &mine = nccl.issued[{comm.device, partner}], &theirs = nccl.issued[{partner, comm.device}];
    if (mine.size() < theirs.size() && theirs[mine.size()] != name)
      return refuse(fmt::format("{} meets {}.", name, theirs[mine.size()]));
    mine.push_back(name);
  }
  auto& known = nccl.exchanges[name];
  if (!known) known = std::make_shared<Exchange>(Exchange{peer >= 0 ? 2 : comm.ranks});
  const auto exchange = known, before = std::exchange(nccl.newest[comm.device], exchange);
  lock.unlock();
  queues.launch(queue, {name, [exchange, rank = comm.rank, from, to] { exchange->arrived[rank] = {from, to}; },
                        [before] { return !before || before->done; }});
  Work leave{name,
             [exchange, payload] {
               if (!exchange->done) carry_out(*exchange, payload);
             },
             [exchange] { return link_error == ncclSuccess && count_of(exchange->arrived) == exchange->members; }};
  if (from != nullptr) leave.accesses.push_back({from, bytes, false});
  if (to != nullptr) leave.accesses.push_back({to, payload.got, true});
  queues.launch(queue, std::move(leave));
  return ncclSuccess;
}

/// Each member gives and gets so many times `count`.
Payload payload_of(std::size_t count, ncclDataType_t type, int given = 1, int got = 1) {
  const std::size_t bytes = count * (type == ncclUint8 ? 1 : type == ncclFloat ? 4 : 2);
  return {bytes * given, bytes * got, type};
}

ncclResult_t join_all(const char* function, const char* kind, const void* from, void* to, Payload payload,
                      ncclComm_t comm, cudaStream_t stream) {
  return now_or_at_group_end(function, [=, first = grouped_calls.empty()] {
    if (!first) FakeQueues::get().between_launches(stream->queue);
    return take_part(*comm, kind, -1, from, to, payload, stream->queue);
  });
}

}  // namespace

void reset_fake_nccl() {
  const std::scoped_lock lock(nccl_mutex);
  nccl = {};
  link_error = ncclSuccess;
}

cudaStream_t fake_stream_handle(int queue) {
  const std::scoped_lock lock(nccl_mutex);
  return &(nccl.streams[queue] = {queue});
}

void fail_nccl_call(const std::string& function, ncclResult_t result) {
  const std::scoped_lock lock(nccl_mutex);
  nccl.failing[function] = result;
}

void break_nccl_links(ncclResult_t result) { link_error = result; }

int live_nccl_communicators() {
  const std::scoped_lock lock(nccl_mutex);
  return count_of(nccl.communicators);
}

int open_nccl_groups() { return group_depth; }

}  // namespace stagecraft::testing

namespace fake = stagecraft::testing;

ncclResult_t ncclGetVersion(int* version) {
  *version = 22809;
  return ncclSuccess;
}

const char* ncclGetErrorString(ncclResult_t result) {
  return std::array{"no error",         "unhandled cuda error", "unhandled system error", "internal error",
                    "invalid argument", "invalid usage",        "remote process exited",  "in progress"}[result];
}

const char* ncclGetLastError(ncclComm_t) { return fake::last_nccl_error.c_str(); }

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  if (const ncclResult_t result = fake::injected("ncclGetUniqueId")) return result;
  const std::scoped_lock lock(fake::nccl_mutex);
  // After a zero, where a copy as text would end.
  *id = {};
  std::memcpy(id->internal + 100, &++fake::nccl.next_id, sizeof(int));
  return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t* comm, int ranks, ncclUniqueId id, int rank) {
  int clique = 0;
  std::memcpy(&clique, id.internal + 100, sizeof(int));
  const int device = static_cast<unsigned char>(c10::impl::VirtualGuardImpl(c10::kPrivateUse1).getDevice().index());
  if (clique == 0) return fake::refuse("The id is none of the library's.", ncclInvalidArgument);
  {
    const std::scoped_lock lock(fake::nccl_mutex);
    for (const auto& [other, taken] : fake::nccl.cliques[clique]) {
      if (other == rank || taken == device) return fake::refuse("Duplicate GPU detected.");
    }
    fake::nccl.cliques[clique][rank] = device;
    fake::rank_joined.notify_all();
  }
  return fake::now_or_at_group_end("ncclCommInitRank", [=] {
    std::unique_lock lock(fake::nccl_mutex);
    const auto whole = [&] { return std::ssize(fake::nccl.cliques[clique]) == ranks; };
    if (!fake::rank_joined.wait_for(lock, std::chrono::minutes(1), whole))
      return fake::refuse("Not all ranks have come.", ncclSystemError);
    auto made = std::make_unique<ncclComm>(clique, rank, ranks, device);
    *comm = made.get();
    fake::nccl.communicators[*comm] = std::move(made);
    return ncclSuccess;
  });
}

ncclResult_t ncclCommDestroy(ncclComm_t comm) {
  const std::scoped_lock lock(fake::nccl_mutex);
  return fake::nccl.communicators.erase(comm) == 1 ? ncclSuccess : ncclInvalidArgument;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t, ncclResult_t* error) {
  *error = fake::link_error;
  return ncclSuccess;
}

ncclResult_t ncclGroupStart() {
  ++fake::group_depth;
  return ncclSuccess;
}

ncclResult_t ncclGroupEnd() {
  if (--fake::group_depth > 0) return ncclSuccess;
  ncclResult_t result = fake::injected("ncclGroupEnd");
  for (const auto& call : std::exchange(fake::grouped_calls, {})) result = result == ncclSuccess ? call() : result;
  return result;
}

ncclResult_t ncclAllReduce(const void* from, void* to, std::size_t count, ncclDataType_t type, ncclRedOp_t,
                           ncclComm_t comm, cudaStream_t stream) {
  return fake::join_all("ncclAllReduce", "reduction", from, to, fake::payload_of(count, type), comm, stream);
}

ncclResult_t ncclReduceScatter(const void* from, void* to, std::size_t count, ncclDataType_t type, ncclRedOp_t,
                               ncclComm_t comm, cudaStream_t stream) {
  return fake::join_all("ncclReduceScatter", "reduce-scatter", from, to, fake::payload_of(count, type, comm->ranks),
                        comm, stream);
}

ncclResult_t ncclAllGather(const void* from, void* to, std::size_t count, ncclDataType_t type, ncclComm_t comm,
                           cudaStream_t stream) {
  return fake::join_all("ncclAllGather", "all-gather", from, to, fake::payload_of(count, type, 1, comm->ranks), comm,
                        stream);
}

ncclResult_t ncclSend(const void* from, std::size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t stream) {
  return fake::now_or_at_group_end("ncclSend", [=] {
    return fake::take_part(*comm, fmt::format("{}-to-{} message", comm->rank, peer), peer, from, nullptr,
                           fake::payload_of(count, type), stream->queue);
  });
}

ncclResult_t ncclRecv(void* to, std::size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t stream) {
  return fake::now_or_at_group_end("ncclRecv", [=] {
    return fake::take_part(*comm, fmt::format("{}-to-{} message", peer, comm->rank), peer, nullptr, to,
                           fake::payload_of(count, type), stream->queue);
  });
}
