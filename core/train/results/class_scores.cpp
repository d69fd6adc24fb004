#include "core/train/results/class_scores.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace stagecraft {

Verdict verdict_at(const SampleOutput& output, std::size_t position, const Criterion& criterion) {
  const auto logits = std::span(output.predictions).subspan(position * output.width, output.width);
  std::vector<double> shares(logits.begin(), logits.end());
  if (criterion.loss == Loss::binary_cross_entropy) {
    for (double& it : shares) it = criterion.after_sigmoid ? it : 1 / (1 + std::exp(-it));
    if (shares.size() == 1) shares = {1 - shares[0], shares[0]};
  } else {
    const double highest = std::ranges::max(shares);
    for (double& it : shares) it = std::exp(it - highest);
    const double sum = std::reduce(shares.begin(), shares.end());
    for (double& it : shares) it /= sum;
  }
  return {static_cast<std::size_t>(std::ranges::max_element(shares) - shares.begin()), shares};
}

void ClassScores::add(const SampleOutput& output, const std::string& input, std::int64_t index) {
  std::optional<Sample> worst;
  for (std::size_t position = 0; position < output.targets.size(); ++position) {
    const float target = std::round(output.targets[position]);
    if (target == static_cast<float>(criterion_.ignore_index) || target < 0 ||
        target >= static_cast<float>(confusion.size()))
      continue;
    const auto label = static_cast<std::size_t>(target);
    const auto [best, probabilities] = verdict_at(output, position, criterion_);
    ++confusion[label][best];
    const Sample sample{input, index, label, best, probabilities[best], probabilities[label]};
    std::vector<Sample>& cell = cells[{label, best}];
    if (cell.size() < kCellSamples && (cell.empty() || cell.back().index != index)) cell.push_back(sample);
    if (best != label && (!worst || sample.label_score < worst->label_score)) worst = sample;
  }
  if (!worst) return;
  mistakes.insert(std::ranges::upper_bound(mistakes, worst->label_score, {}, &Sample::label_score), *worst);
  if (mistakes.size() > kWorstMistakes) mistakes.pop_back();
}

}  // namespace stagecraft
