#include "app/gui/pages/results/scores.h"

#include <fmt/ranges.h>
#include <QJsonArray>
#include <numeric>
#include "app/gui/common/csv.h"

namespace stagecraft::gui {
namespace {

QString json_text(const QJsonValue& value) {
  if (value.isString()) return value.toString().trimmed();
  if (value.isObject()) return json_text(value["content"]);  // a message
  if (!value.isArray()) return QString::number(value.toDouble(), 'g', 7);
  QStringList parts;
  for (const auto& element : value.toArray()) parts << json_text(element);
  return parts.join(", ");
}

std::vector<Outcome> outcomes_in(const QJsonValue& list) {
  std::vector<Outcome> outcomes;
  for (const auto& entry : list.toArray()) outcomes.push_back(Outcome::of(entry.toObject(), /*is_prediction=*/false));
  return outcomes;
}

}  // namespace

Outcome Outcome::of(const QJsonObject& entry, bool is_prediction) {
  Outcome outcome{
      .input = json_text(entry["input"]), .index = entry["index"].toInteger(-1), .score = entry["score"].toDouble(-1)};
  if (!is_prediction) outcome.label = json_text(entry["label"]);
  for (const char* key : {"predicted", "labels", "label", "text", "values", "classes"}) {
    if (outcome.predicted.isNull() && entry.contains(key)) outcome.predicted = json_text(entry[key]);
  }
  return outcome;
}

Scores Scores::of(const QJsonObject& report) {
  const auto number = [&](const char* key) {
    return report[key].isDouble() ? std::optional(report[key].toDouble()) : std::nullopt;
  };
  Scores scores{report["split"] == "test", report["test_samples"].toInteger(), report["test_loss"].toDouble(qQNaN()),
                number("test_accuracy"), number("test_perplexity")};
  for (const QJsonValue it : report["classes"].toArray()) scores.classes << json_text(it["label"]);
  for (const auto& row : report["confusion_matrix"].toArray()) {
    auto& counts = scores.confusion.emplace_back();
    for (const auto& count : row.toArray()) counts.push_back(count.toInteger());
    counts.resize(scores.classes.size());
  }
  scores.confusion.resize(scores.classes.size(), std::vector<std::int64_t>(scores.classes.size()));
  for (const QJsonValue it : report["confusion_samples"].toArray())
    scores.cells[{it["row"].toInt(), it["column"].toInt()}] = outcomes_in(it["samples"]);
  scores.mistakes = outcomes_in(report["worst_mistakes"]);
  return scores;
}

std::int64_t Scores::samples_of(int label) const {
  return std::reduce(confusion[label].begin(), confusion[label].end());
}

std::optional<double> Scores::accuracy_of(int label) const {
  if (samples_of(label) == 0) return std::nullopt;
  return static_cast<double>(confusion[label][label]) / static_cast<double>(samples_of(label));
}

std::string scores_csv(const Scores& scores) {
  std::string text = "class,samples,accuracy";
  for (const QString& name : scores.classes) text += ',' + csv_text("as " + name);
  for (int label = 0; label < scores.classes.size(); ++label) {
    const auto accuracy = scores.accuracy_of(label);
    text += fmt::format("\n{},{},{},{}", csv_text(scores.classes[label]), scores.samples_of(label),
                        accuracy ? fmt::to_string(*accuracy) : "", fmt::join(scores.confusion[label], ","));
  }
  return text + '\n';
}

std::string outcomes_csv(const std::vector<Outcome>& outcomes) {
  std::string text = "input,label,predicted,score\n";
  for (const Outcome& it : outcomes)
    text += fmt::format("{},{},{},{}\n", csv_text(it.input), csv_text(it.label), csv_text(it.predicted),
                        it.score < 0 ? "" : fmt::to_string(it.score));
  return text;
}

}  // namespace stagecraft::gui
