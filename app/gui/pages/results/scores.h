#pragma once

#include <QJsonObject>
#include <QStringList>
#include <map>
#include <optional>
#include <vector>

namespace stagecraft::gui {

/// An input, and what the model made of it.
struct Outcome {
  QString input;            ///< a file, a text, or a number
  std::int64_t index = -1;  ///< in the evaluated split
  QString label;            ///< empty for a new input
  QString predicted;
  double score = -1;  ///< the probability of that; -1 for none

  static Outcome of(const QJsonObject& entry, bool is_prediction);
};

/// What `stagecraft eval --json` has said.
struct Scores {
  bool on_test = true;
  std::int64_t samples = 0;
  double loss = 0;
  std::optional<double> accuracy, perplexity;
  QStringList classes;
  std::vector<std::vector<std::int64_t>> confusion;  ///< by label, then by prediction
  std::map<std::pair<int, int>, std::vector<Outcome>> cells;
  std::vector<Outcome> mistakes;

  static Scores of(const QJsonObject& report);
  std::int64_t samples_of(int label) const;
  /// Nothing for a class without samples.
  std::optional<double> accuracy_of(int label) const;
};

/// A row for each class: its samples, its accuracy, and its row of the matrix.
std::string scores_csv(const Scores& scores);
std::string outcomes_csv(const std::vector<Outcome>& outcomes);

}  // namespace stagecraft::gui
