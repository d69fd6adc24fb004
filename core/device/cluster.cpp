#include "core/device/cluster.h"

#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>
#include <set>
#include <stdexcept>

#include "core/base/launcher.h"
#include "core/device/mpi/mpi_cluster.h"

namespace stagecraft {
namespace {

class SingleProcess : public Cluster {
 public:
  int rank() const override { return 0; }
  int size() const override { return 1; }
  double clock_offset() const override { return 0; }
  std::vector<std::string> gather(const std::string& mine) override { return {mine}; }
  void sum(std::span<double>) override {}
  std::unique_ptr<ProcessGroup> make_group(const std::vector<int>&) override { no_peer(); }
  void send(std::span<const std::byte>, int, int) override { no_peer(); }
  void receive(std::span<std::byte>, int, int) override { no_peer(); }

  void fail(const Failure& failure) override {
    report(failure);
    std::fflush(nullptr);
    // A lane may be stuck in an operator, so nothing is unwound.
    std::_Exit(failure.status);
  }

 private:
  [[noreturn]] static void no_peer() { throw std::logic_error("a single process has no other to talk to"); }
};

}  // namespace

void Cluster::on_failure(std::function<void(const Failure&)> report) {
  const std::scoped_lock lock(reports_mutex_);
  reports_.push_back(std::move(report));
}

void Cluster::report(const Failure& failure) const {
  const std::scoped_lock lock(reports_mutex_);
  for (const auto& report : reports_) report(failure);
}

std::shared_ptr<Cluster> single_process() { return std::make_shared<SingleProcess>(); }

std::shared_ptr<Cluster> join_cluster() {
  const int launched = launched_processes();
  return launched > 1 ? make_mpi_cluster(launched) : single_process();
}

ResourceShare share_of(Cluster& cluster, const std::string& seen, int count) {
  const std::string mine = fmt::format("{} {} {}", count, host_name(), seen);
  const auto all = cluster.gather(mine);
  ResourceShare share;
  for (int rank = 0; rank < cluster.size(); ++rank) {
    if (all[rank] == mine) share.ranks.push_back(rank);
  }
  for (const std::string& distinct : std::set(all.begin(), all.end())) share.total += std::stoi(distinct);
  return share;
}

}  // namespace stagecraft
