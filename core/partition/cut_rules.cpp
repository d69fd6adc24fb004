#include "core/partition/cut_rules.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/base/indices.h"
#include "core/partition/search/condense.h"

namespace stagecraft {
namespace {

constexpr double kBoundEffort = 0.02;

/// Per node: -1 outside the section, else its group of nodes that no boundary may part.
std::vector<int> groups_in(int section, const CutRules& rules, int nodes) {
  std::vector<int> group_of(nodes, -1);
  int group = -1;
  bool may_cut = true;
  for (int node = 0; node < nodes; ++node) {
    may_cut |= !rules.positions || std::ranges::binary_search(*rules.positions, node);
    if (!rules.section_of.empty() && rules.section_of[node] != section) continue;
    if (std::exchange(may_cut, false)) ++group;
    group_of[node] = group;
  }
  return group_of;
}

Condensed section_of(int section, const Dag& dag, const PartitionProblem& problem, const CutRules& rules) {
  Condensed part = merge_nodes(dag, problem, groups_in(section, rules, count_of(dag.nodes)));
  // Free tensors from each group to the next keep the groups in their order.
  for (int group = 1; rules.positions && group < count_of(part.dag.nodes); ++group) {
    part.dag.tensors.push_back({.producer = group - 1, .readers = {group}});
    part.problem.tensor_seconds.push_back(0);
  }
  return part;
}

/// Each further stage goes to the section whose stages have the most to do.
std::vector<int> share_stages(const std::vector<Condensed>& sections, int stages) {
  std::vector<int> shares(sections.size(), 1);
  std::vector<double> seconds;
  for (const Condensed& it : sections)
    seconds.push_back(std::accumulate(it.problem.node_seconds.begin(), it.problem.node_seconds.end(), 0.0));
  for (int given = count_of(sections); given < stages; ++given) {
    int neediest = -1;
    for (int i = 0; i < count_of(sections); ++i) {
      if (shares[i] == count_of(sections[i].dag.nodes)) continue;
      if (neediest < 0 || seconds[i] / shares[i] > seconds[neediest] / shares[neediest]) neediest = i;
    }
    ++shares[neediest];
  }
  return shares;
}

template <typename T>
void keep_range(std::vector<T>& per_stage, int first, int count) {
  if (!per_stage.empty()) per_stage = {per_stage.begin() + first, per_stage.begin() + first + count};
}

}  // namespace

int CutRules::fewest_stages() const { return section_of.empty() ? 1 : std::ranges::max(section_of) + 1; }

int CutRules::most_stages(int nodes) const {
  if (!positions) return nodes;
  int stages = 0;
  for (int section = 0; section < fewest_stages(); ++section)
    stages += std::ranges::max(groups_in(section, *this, nodes)) + 1;
  return stages;
}

Partition partition_by_rules(const Dag& dag, const PartitionProblem& problem, const CutRules& rules,
                             const std::stop_token& stop) {
  if (rules.allow_any_cut()) return partition(dag, problem, stop);
  std::vector<Condensed> sections;
  for (int section = 0; section < rules.fewest_stages(); ++section)
    sections.push_back(section_of(section, dag, problem, rules));
  const std::vector<int> shares = share_stages(sections, count_of(problem.speeds));

  Partition result{.stage_of = std::vector<int>(dag.nodes.size())};
  for (int section = 0, first = 0; section < count_of(sections); first += shares[section++]) {
    Condensed& part = sections[section];
    keep_range(part.problem.speeds, first, shares[section]);
    keep_range(part.problem.traffic_factors, first, shares[section]);
    keep_range(part.problem.memory, first, shares[section]);
    part.problem.allow_fewer &= section + 1 == count_of(sections);
    part.problem.effort /= count_of(sections);
    const Partition found = partition(part.dag, part.problem, stop);
    result.fits &= found.fits;
    for (int node = 0; node < count_of(dag.nodes); ++node) {
      if (part.group_of[node] >= 0) result.stage_of[node] = first + found.stage_of[part.group_of[node]];
    }
  }
  PartitionProblem free = problem;
  free.effort = std::min(problem.effort, kBoundEffort);
  result.bottleneck_seconds = std::ranges::max(stage_loads(dag, problem, result.stage_of));
  result.lower_bound_seconds = std::min(result.bottleneck_seconds, partition(dag, free, stop).lower_bound_seconds);
  result.optimal = result.fits && result.lower_bound_seconds == result.bottleneck_seconds;
  return result;
}

}  // namespace stagecraft
