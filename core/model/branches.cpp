#include "core/model/branches.h"

#include <map>
#include <numeric>

#include "core/base/indices.h"

namespace stagecraft {
namespace {

/// Per position: whether every earlier node leads to it. `next` gives the position of a node's first successor.
std::vector<bool> reached_by_all_earlier(const std::vector<int>& next) {
  std::vector<bool> reached(next.size());
  int furthest = 0;
  for (int position = 0; position < count_of(next); ++position) {
    reached[position] = furthest <= position;
    furthest = std::max(furthest, next[position]);
  }
  return reached;
}

double largest_share(const Dag& dag, const std::map<int, std::vector<int>>& branches) {
  double all = 0, most = 0;
  for (const auto& [root, nodes] : branches) {
    const double own = std::accumulate(nodes.begin(), nodes.end(), 0.0,
                                       [&](double sum, int node) { return sum + dag.nodes[node].flops; });
    all += own;
    most = std::max(most, own);
  }
  return all > 0 ? most / all : 0;
}

class Components {
 public:
  explicit Components(int count) : parent_(count) { std::iota(parent_.begin(), parent_.end(), 0); }
  int root(int item) {
    while (parent_[item] != item) item = parent_[item] = parent_[parent_[item]];
    return item;
  }
  void join(int a, int b) { parent_[root(a)] = root(b); }

 private:
  std::vector<int> parent_;
};

}  // namespace

std::vector<Branches> find_branches(const Dag& dag, const std::vector<int>& nodes, double most_share) {
  const int count = count_of(nodes);
  std::vector<int> position(dag.nodes.size(), -1);
  for (int i = 0; i < count; ++i) position[nodes[i]] = i;
  std::vector<std::pair<int, int>> edges;
  std::vector<int> next(count, count), previous_mirrored(count, count);
  for (const DagTensor& tensor : dag.tensors) {
    for (const int reader : tensor.readers) {
      const int from = position[tensor.producer], to = position[reader];
      if (from < 0 || to < 0) continue;
      edges.emplace_back(from, to);
      next[from] = std::min(next[from], to);
      previous_mirrored[count - 1 - to] = std::min(previous_mirrored[count - 1 - to], count - 1 - from);
    }
  }
  // A joint is a node that every other node comes before or after. Branches lie between joints.
  const auto after_all = reached_by_all_earlier(next), before_all = reached_by_all_earlier(previous_mirrored);
  std::vector<int> section(count);
  const auto is_joint = [&](int i) { return after_all[i] && before_all[count - 1 - i]; };
  for (int i = 1; i < count; ++i) section[i] = section[i - 1] + static_cast<int>(is_joint(i) || is_joint(i - 1));

  Components components(count);
  for (const auto& [from, to] : edges) {
    if (section[from] == section[to]) components.join(from, to);
  }
  for (const DagState& state : dag.state) {
    int last = -1;
    for (const int reader : state.readers) {
      if (position[reader] < 0) continue;
      if (last >= 0 && section[last] == section[position[reader]]) components.join(last, position[reader]);
      last = position[reader];
    }
  }

  std::vector<Branches> sections;
  for (int begin = 0, end = 0; begin < count; begin = end) {
    std::map<int, std::vector<int>> branches;
    for (; end < count && section[end] == section[begin]; ++end) branches[components.root(end)].push_back(nodes[end]);
    if (largest_share(dag, branches) > most_share) branches = {{0, {nodes.begin() + begin, nodes.begin() + end}}};
    if (branches.size() == 1 && !sections.empty() && sections.back().size() == 1) {
      sections.back()[0].insert(sections.back()[0].end(), nodes.begin() + begin, nodes.begin() + end);
      continue;
    }
    Branches& added = sections.emplace_back();
    for (auto& [root, branch] : branches) added.push_back(std::move(branch));
  }
  return sections;
}

}  // namespace stagecraft
