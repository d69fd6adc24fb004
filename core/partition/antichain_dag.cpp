#include "core/partition/antichain_dag.h"

#include <algorithm>
#include <map>

#include "core/base/indices.h"
#include "core/partition/cut_walk.h"
#include "core/partition/node_tensors.h"

namespace stagecraft {
namespace {

void flip(std::vector<std::uint64_t>& bits, int node) { bits[node >> 6] ^= std::uint64_t{1} << (node & 63); }

}  // namespace

AntichainDag::AntichainDag(const Dag& dag)
    : dag_(&dag), words_(divide_up(count_of(dag.nodes), 64)), members_(words_), first_sent_{0, 0} {}

std::optional<AntichainDag> AntichainDag::build(const Dag& dag, std::int64_t max_states) {
  AntichainDag result(dag);
  const std::int64_t state_bytes = std::int64_t{8} * result.words_ + 4;
  const auto inner_cuts = count_cuts(dag, std::min(max_states, kMaxBytes / state_bytes) - 2);
  if (!inner_cuts) return std::nullopt;
  const std::int64_t states = *inner_cuts + 2;
  const std::int64_t max_sent = (kMaxBytes - states * state_bytes) / 4;
  result.members_.reserve(states * result.words_);

  const NodeTensors tensors = node_tensors(dag);
  std::vector<int> unread;  // per tensor: its readers outside the cut
  for (const DagTensor& tensor : dag.tensors) unread.push_back(count_of(tensor.readers));
  std::vector<std::uint64_t> members(result.words_);
  std::vector<int> path{0};
  const auto add = [&](int node) {
    flip(members, node);
    result.members_.insert(result.members_.end(), members.begin(), members.end());
    for (const int tensor : tensors.inputs[node]) --unread[tensor];
    for (int index = result.first_sent_[path.back()]; index < result.first_sent_[path.back() + 1]; ++index) {
      if (const int tensor = result.sent_[index]; unread[tensor] > 0) result.sent_.push_back(tensor);
    }
    std::ranges::copy(tensors.outputs[node], std::back_inserter(result.sent_));
    path.push_back(result.states());
    result.first_sent_.push_back(count_of(result.sent_));
    return std::ssize(result.sent_) <= max_sent;
  };
  const auto remove = [&](int node) {
    flip(members, node);
    for (const int tensor : tensors.inputs[node]) ++unread[tensor];
    path.pop_back();
  };
  if (!walk_cuts(adjacency_of(dag), add, remove)) return std::nullopt;
  return result;
}

Cut AntichainDag::cut(int state) const {
  Cut cut(dag_->nodes.size());
  for (int node = 0; node < count_of(cut); ++node) cut[node] = holds(members(state), node);
  return cut;
}

std::vector<int> AntichainDag::antichain(int state) const { return stagecraft::antichain(*dag_, cut(state)); }

std::vector<int> AntichainDag::augmented_antichain(int state) const {
  std::vector<int> nodes;
  for (const int tensor : sent(state)) nodes.push_back(dag_->tensors[tensor].producer);
  sort_unique(nodes);
  return nodes;
}

std::vector<std::vector<int>> AntichainDag::successors() const {
  std::vector<std::vector<int>> successors(states());
  std::map<std::vector<std::uint64_t>, int> state_of;
  for (int state = 0; state < states(); ++state) {
    std::vector<std::uint64_t> bits(members(state).begin(), members(state).end());
    for (const int node : antichain(state)) {
      flip(bits, node);
      successors[state_of.at(bits)].push_back(state);
      flip(bits, node);
    }
    state_of.emplace(std::move(bits), state);
  }
  return successors;
}

}  // namespace stagecraft
