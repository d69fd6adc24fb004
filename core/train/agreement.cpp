#include "core/train/agreement.h"

#include <array>
#include <cmath>
#include <numeric>

#include "core/base/indices.h"
#include "core/schedule/buckets.h"

namespace stagecraft {
namespace {

// Below these shares of a typical gradient, one may be no more than rounding: of its own layer's in float32 and in a
// narrower type, and of the whole model's.
constexpr double kLayerRounding = 1e-3;
constexpr double kNarrowLayerRounding = 5e-2;
constexpr double kModelRounding = 1e-5;

/// Sums of squares.
struct Tally {
  double difference = 0;
  double change = 0;
  double elements = 0;

  /// Returns the difference.
  double add(double got, double wanted, double start, double weight = 1) {
    const double apart = std::isfinite(got - wanted) ? weight * std::abs(got - wanted) : kUnlimited;
    difference += apart * apart;
    change += std::isfinite(wanted) ? (wanted - start) * (wanted - start) : 0;
    ++elements;
    return apart;
  }
};

enum TallyKind { kParameters, kBuffers, kGradients, kTallyKinds };

/// Per tensor of the state: the square of a gradient that may be no more than rounding.
std::vector<double> rounding_squares(const Dag& dag, Precision precision,
                                     const std::function<TrainedTensor(int)>& tensor_at) {
  std::vector<double> layers(dag.nodes.size());
  double sum = 0, elements = 0;
  for (int index = 0; index < count_of(dag.state); ++index) {
    if (!dag.state[index].trained) continue;
    const std::vector<double> squares = tensor_at(index).wanted_square;
    const double own = std::accumulate(squares.begin(), squares.end(), 0.0);
    if (squares.empty() || !std::isfinite(own)) continue;
    const auto count = static_cast<double>(squares.size());
    for (const int node : dag.state[index].readers) layers[node] = std::max(layers[node], own / count);
    sum += own;
    elements += count;
  }
  std::vector<double> floors;
  for (const DagState& state : dag.state) {
    const bool narrow = precision != Precision::fp32 || state.bytes < kept_bytes(state);
    const double share = narrow ? kNarrowLayerRounding : kLayerRounding;
    double& floor = floors.emplace_back(kModelRounding * kModelRounding * sum / std::max(1.0, elements));
    for (const int node : state.readers) floor = std::max(floor, share * share * layers[node]);
  }
  return floors;
}

}  // namespace

std::vector<StageDifference> compare_runs(const Dag& dag, const Plan& plan,
                                          const std::function<TrainedTensor(int)>& tensor_at) {
  const std::vector<double> rounding = rounding_squares(dag, plan.precision, tensor_at);
  std::vector<StageDifference> stages(plan.stages.size());
  std::vector<std::array<Tally, kTallyKinds>> tallies(stages.size());
  for (int index = 0; index < count_of(dag.state); ++index) {
    const DagState& state = dag.state[index];
    if (!state.trained && !state.statistics && !state.changing) continue;
    const TrainedTensor it = tensor_at(index);
    for (const int stage : stages_of(state.readers, plan)) {
      for (std::size_t i = 0; i < it.got.size(); ++i) {
        const bool faint = !it.wanted_square.empty() && it.wanted_square[i] < rounding[index];
        const double difference = tallies[stage][state.parameter ? kParameters : kBuffers].add(
            it.got[i], it.wanted[i], it.start[i], faint ? it.wanted_square[i] / rounding[index] : 1);
        if (difference > stages[stage].largest) stages[stage] = {difference, state.name};
        if (!it.got_mean.empty()) tallies[stage][kGradients].add(it.got_mean[i], it.wanted_mean[i], 0);
      }
    }
  }
  for (const TallyKind kind : {kParameters, kBuffers, kGradients}) {
    double change = 0, elements = 0;
    for (const auto& stage : tallies) {
      change += stage[kind].change;
      elements += stage[kind].elements;
    }
    // A stage that has only such parameters would have its rounding held against other rounding.
    const double least = kind == kBuffers ? 0 : kLayerRounding * kLayerRounding * change / std::max(1.0, elements);
    for (std::size_t stage = 0; stage < stages.size(); ++stage) {
      const Tally& tally = tallies[stage][kind];
      if (tally.difference == 0) continue;
      stages[stage].relative = std::max(stages[stage].relative,
                                        std::sqrt(tally.difference / std::max(tally.change, least * tally.elements)));
    }
  }
  return stages;
}

}  // namespace stagecraft
