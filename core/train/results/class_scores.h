#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>
#include "core/engine/engine.h"

namespace stagecraft {

/// The class with the highest logit, and the probabilities of all.
struct Verdict {
  std::size_t best = 0;
  std::vector<double> probabilities;
};

/// Of a position of the output. A binary loss's one output gives two classes.
Verdict verdict_at(const SampleOutput& output, std::size_t position, const Criterion& criterion);

/// How a classifier does on each class, over all the positions of all samples.
class ClassScores {
 public:
  static constexpr std::size_t kMostClasses = 1000, kWorstMistakes = 10, kCellSamples = 12;

  struct Sample {
    std::string input;
    std::int64_t index = 0;  ///< among the readable samples of the split
    std::size_t label = 0, predicted = 0;
    double score = 0;  ///< the probability of what was predicted; the next of the label
    double label_score = 0;
  };

  ClassScores(std::size_t classes, const Criterion& criterion)
      : confusion(classes, std::vector<std::int64_t>(classes)), criterion_(criterion) {}

  void add(const SampleOutput& output, const std::string& input, std::int64_t index);

  std::vector<std::vector<std::int64_t>> confusion;  ///< by label, and then by prediction
  std::vector<Sample> mistakes;                      ///< those that gave their label the least, the worst first
  /// By label and prediction: the first samples that have such a position.
  std::map<std::pair<std::size_t, std::size_t>, std::vector<Sample>> cells;

 private:
  Criterion criterion_;
};

}  // namespace stagecraft
