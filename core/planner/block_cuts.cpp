#include "core/planner/block_cuts.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include "core/base/indices.h"
#include "core/model/blocks.h"

namespace stagecraft {

CutPositions cut_positions(const Dag& dag) {
  const int nodes = count_of(dag.nodes);
  std::vector<double> crossing(nodes + 1);
  for (const DagTensor& it : dag.tensors) {
    if (it.readers.empty()) continue;
    crossing[it.producer + 1] += it.bytes;
    crossing[it.readers.back() + 1] -= it.bytes;
  }
  std::partial_sum(crossing.begin(), crossing.end(), crossing.begin());
  CutPositions positions{{0}, {0}};
  const bool has_blocks = block_count(dag) > 1;
  std::vector<double> usual;
  for (int at = 1; at < nodes; ++at) {
    if (has_blocks && dag.nodes[at - 1].block == dag.nodes[at].block) continue;
    positions.between_blocks.push_back(at);
    usual.push_back(crossing[at]);
  }
  const double most = usual.empty() ? 0 : 1.01 * median(usual);
  for (int at = 1; at < nodes; ++at) {
    const bool is_within = has_blocks && dag.nodes[at - 1].block == dag.nodes[at].block;
    if (!is_within || (dag.nodes[at].block >= 0 && crossing[at] <= most)) positions.finer.push_back(at);
  }
  positions.between_blocks.push_back(nodes);
  positions.finer.push_back(nodes);
  return positions;
}

std::optional<std::vector<int>> even_cuts(const std::vector<int>& positions, const std::vector<double>& sums,
                                          const std::vector<double>& factors) {
  constexpr int kHalvings = 24;
  const int stages = count_of(factors), last = count_of(positions) - 1;
  if (last < stages) return std::nullopt;
  std::vector<double> loads;  // before each of the positions
  for (const int at : positions) loads.push_back(sums[at]);
  // Per stage: the earliest position that it may begin at, if it and all later ones keep to the bound.
  std::vector<int> earliest(stages + 1, last);
  const auto keeps_to = [&](double bound) {
    for (int stage = stages - 1; stage >= 0; --stage) {
      const int end = earliest[stage + 1];
      const auto reached =
          static_cast<int>(std::ranges::lower_bound(loads, loads[end] - bound / factors[stage]) - loads.begin());
      earliest[stage] = std::max(stage, reached);
      if (earliest[stage] >= end) return false;
    }
    return earliest.front() == 0;
  };
  double low = 0, high = 2 * loads.back() * std::ranges::max(factors) + 1;
  for (int halving = 0; halving < kHalvings; ++halving) (keeps_to((low + high) / 2) ? high : low) = (low + high) / 2;
  keeps_to(high);

  double speed = 0;
  for (const double factor : factors) speed += 1 / factor;
  std::vector<int> cuts{0};
  for (int stage = 0, at = 0; stage + 1 < stages; speed -= 1 / factors[stage++]) {
    const double ideal = loads[at] + (loads.back() - loads[at]) / factors[stage] / speed,
                 most = loads[at] + high / factors[stage];
    at = std::max(at + 1, earliest[stage + 1]);
    while (last - at > stages - stage - 1 && loads[at + 1] <= most &&
           std::abs(loads[at + 1] - ideal) <= std::abs(loads[at] - ideal))
      ++at;
    cuts.push_back(positions[at]);
  }
  cuts.push_back(positions.back());
  return cuts;
}

}  // namespace stagecraft
