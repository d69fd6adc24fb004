#include "core/device/mpi/mpi_cluster.h"

#include <fmt/ranges.h>

#include <iterator>
#include <limits>
#include <numeric>
#include <optional>
#include <sstream>

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/device/mpi/mpi_calls.h"
#include "core/device/mpi/mpi_watch.h"
#include "core/device/mpi/pmi_bridge.h"

namespace stagecraft {
namespace {

using mpi::check;
using mpi::complete;

template <typename T>
void sum_over(MPI_Comm processes, std::span<T> values, MPI_Datatype type) {
  mpi::in_pieces(values, [&](T* data, int count) {
    complete([&](MPI_Request* it) { return MPI_Iallreduce(MPI_IN_PLACE, data, count, type, MPI_SUM, processes, it); });
  });
}

class MpiGroup : public ProcessGroup {
 public:
  explicit MpiGroup(MPI_Comm processes) : processes_(processes) {}
  MpiGroup(const MpiGroup&) = delete;
  ~MpiGroup() override { MPI_Comm_free(&processes_); }

  void sum(std::span<float> values) override { sum_over(processes_, values, MPI_FLOAT); }
  void sum_in(int member, std::span<float> values) override {
    int own = 0;
    check(MPI_Comm_rank(processes_, &own));
    mpi::in_pieces(values, [&](float* data, int count) {
      complete([&](MPI_Request* it) {
        return MPI_Ireduce(own == member ? MPI_IN_PLACE : data, own == member ? data : nullptr, count, MPI_FLOAT,
                           MPI_SUM, member, processes_, it);
      });
    });
  }
  void broadcast(int member, std::span<std::byte> bytes) override {
    mpi::in_pieces(bytes, [&](std::byte* data, int count) {
      complete([&](MPI_Request* it) { return MPI_Ibcast(data, count, MPI_BYTE, member, processes_, it); });
    });
  }

 private:
  MPI_Comm processes_;
};

class MpiCluster final : public Cluster {
 public:
  explicit MpiCluster(int launched) {
    // A site's own library knows its launcher.
    if (const Launched own = launched_as(); !own.has_pmi && environment_text("STAGECRAFT_LIBMPI").empty())
      start_pmi_bridge(own);
    int threads = 0;
    check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &threads));
    check(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    check(MPI_Comm_rank(MPI_COMM_WORLD, &rank_));
    check(MPI_Comm_size(MPI_COMM_WORLD, &size_));
    if (size_ != launched || threads != MPI_THREAD_MULTIPLE) {
      reject(
          "The launcher started {} processes, but MPI joined {}, or lacks threads. Use MPICH's mpiexec, or srun "
          "--mpi=pmi2.",
          launched, size_);
    }
    align_clocks();
    watch_.emplace(rank_, gather(host_name()), [this](const Failure& failure) { report(failure); });
  }

  MpiCluster(const MpiCluster&) = delete;

  ~MpiCluster() override {
    // No process may stop its heartbeat while another still works.
    try {
      complete([](MPI_Request* it) { return MPI_Ibarrier(MPI_COMM_WORLD, it); });
    } catch (const std::exception& error) {
      watch_->fail({1, error.what()});
    }
    watch_.reset();
    MPI_Finalize();
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  double clock_offset() const override { return clock_offset_; }
  std::vector<std::string> gather(const std::string& mine) override {
    const int length = count_of(mine);
    std::vector<int> lengths(size_), starts(size_ + 1);
    complete([&](MPI_Request* it) {
      return MPI_Iallgather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, MPI_COMM_WORLD, it);
    });
    std::partial_sum(lengths.begin(), lengths.end(), starts.begin() + 1);
    std::string joined(starts.back(), '\0');
    complete([&](MPI_Request* it) {
      return MPI_Iallgatherv(mine.data(), length, MPI_CHAR, joined.data(), lengths.data(), starts.data(), MPI_CHAR,
                             MPI_COMM_WORLD, it);
    });
    std::vector<std::string> texts;
    for (int rank = 0; rank < size_; ++rank) texts.push_back(joined.substr(starts[rank], lengths[rank]));
    return texts;
  }

  void sum(std::span<double> values) override { sum_over(MPI_COMM_WORLD, values, MPI_DOUBLE); }

  std::unique_ptr<ProcessGroup> make_group(const std::vector<int>& ranks) override {
    MPI_Comm processes = MPI_COMM_NULL;
    check(MPI_Comm_split(MPI_COMM_WORLD, contains(ranks, rank_) ? 0 : MPI_UNDEFINED, rank_, &processes));
    return processes == MPI_COMM_NULL ? nullptr : std::make_unique<MpiGroup>(processes);
  }

  void send(std::span<const std::byte> bytes, int rank, int channel) override {
    mpi::in_pieces(bytes, [&](const std::byte* data, int count) {
      complete([&](MPI_Request* it) { return MPI_Isend(data, count, MPI_BYTE, rank, channel, MPI_COMM_WORLD, it); });
    });
  }

  void receive(std::span<std::byte> bytes, int rank, int channel) override {
    mpi::in_pieces(bytes, [&](std::byte* data, int count) {
      complete([&](MPI_Request* it) { return MPI_Irecv(data, count, MPI_BYTE, rank, channel, MPI_COMM_WORLD, it); });
    });
  }

  void fail(const Failure& failure) override { watch_->fail(failure); }

 private:
  /// Each process asks the root for the time, and trusts the answer that came back soonest.
  void align_clocks() {
    constexpr int kQuestions = 10;
    double time = 0, quickest = std::numeric_limits<double>::infinity();
    const auto bytes = std::as_writable_bytes(std::span(&time, 1));
    for (int peer = 1; peer < size_; ++peer) {
      for (int question = 0; question < kQuestions && rank_ == 0; ++question) {
        receive(bytes, peer, kControlChannel);
        time = clock_seconds();
        send(bytes, peer, kControlChannel);
      }
    }
    for (int question = 0; question < kQuestions && rank_ != 0; ++question) {
      const double asked = clock_seconds();
      send(bytes, 0, kControlChannel);
      receive(bytes, 0, kControlChannel);
      const double round_trip = clock_seconds() - asked;
      if (round_trip < quickest) clock_offset_ = time - (asked + round_trip / 2);
      quickest = std::min(quickest, round_trip);
    }
  }

  int rank_ = 0;
  int size_ = 0;
  double clock_offset_ = 0;
  std::optional<mpi::Watch> watch_;
};

}  // namespace

std::string mpi_version() {
  std::string text(MPI_MAX_LIBRARY_VERSION_STRING, '\0');
  int length = 0;
  check(MPI_Get_library_version(text.data(), &length));
  std::istringstream first_line(text.substr(0, text.find_first_of(std::string("\n,\0", 3))));
  return fmt::format("{}", fmt::join(std::vector(std::istream_iterator<std::string>(first_line), {}), " "));
}

std::shared_ptr<Cluster> make_mpi_cluster(int launched) { return std::make_shared<MpiCluster>(launched); }

}  // namespace stagecraft
