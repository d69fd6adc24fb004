#include "app/cli/engine/scoring_reports.h"

#include <fmt/ranges.h>
#include <algorithm>
#include <numeric>
#include "core/base/text.h"
#include "core/base/units.h"

namespace stagecraft::cli {
namespace {

constexpr std::size_t kMostClassesShown = 20;

/// On one line, as JSON spells it.
std::string one_line(const std::string& text) {
  return text.find_first_of("\n\t") == std::string::npos ? text : dump_json(text);
}

void add_classes(const ClassScores& scores, const std::vector<std::string>& names, Report& report) {
  const auto& confusion = scores.confusion;
  const auto samples_of = [&](std::size_t label) {
    return std::reduce(confusion[label].begin(), confusion[label].end());
  };
  const auto accuracy_of = [&](std::size_t label) {
    return static_cast<double>(confusion[label][label]) / static_cast<double>(samples_of(label));
  };
  std::vector<std::size_t> shown;
  std::size_t width = std::string_view("class").size();
  for (std::size_t label = 0; label < confusion.size(); ++label) {
    const bool occurs = samples_of(label) > 0;
    report.json["classes"].push_back({{"label", names[label]},
                                      {"samples", samples_of(label)},
                                      {"accuracy", occurs ? OrderedJson(accuracy_of(label)) : nullptr}});
    if (occurs) shown.push_back(label);
    if (occurs) width = std::max(width, names[label].size());
  }
  report.json["confusion_matrix"] = confusion;
  const bool with_matrix = confusion.size() <= kMostClassesShown;
  if (shown.size() > kMostClassesShown) {
    std::ranges::stable_sort(shown, {}, accuracy_of);
    shown.resize(kMostClassesShown);
    report.text += "\nThe classes with the lowest accuracy; --json has all, and the confusion matrix.";
  }
  report.text += fmt::format("\n{:>4}  {:<{}}  samples  accuracy", "", "class", width);
  if (with_matrix) report.text += "  predicted as";
  for (std::size_t label = 0; with_matrix && label < confusion.size(); ++label)
    report.text += fmt::format(" {:>5}", label);
  for (const std::size_t label : shown) {
    report.text += fmt::format("\n{:>4}  {:<{}}  {:>7}  {:>7.2f}%", label, names[label], width, samples_of(label),
                               100 * accuracy_of(label));
    if (with_matrix) report.text += fmt::format("{:15}{:>5}", "", fmt::join(confusion[label], " "));
  }
  report.text += "\n";
}

void add_mistakes(const ClassScores& scores, const std::vector<std::string>& names, Report& report) {
  const auto entry = [&](const ClassScores::Sample& it) -> OrderedJson {
    return {{"input", it.input},
            {"index", it.index},
            {"label", names[it.label]},
            {"predicted", names[it.predicted]},
            {"score", it.score}};
  };
  report.json["confusion_samples"] = OrderedJson::array();
  for (const auto& [cell, samples] : scores.cells) {
    OrderedJson list;
    for (const ClassScores::Sample& it : samples) list.push_back(entry(it));
    report.json["confusion_samples"].push_back({{"row", cell.first}, {"column", cell.second}, {"samples", list}});
  }
  report.json["worst_mistakes"] = OrderedJson::array();
  if (!scores.mistakes.empty()) report.text += "\nThe worst mistakes:\n";
  for (const ClassScores::Sample& it : scores.mistakes) {
    report.json["worst_mistakes"].push_back(entry(it));
    report.text += fmt::format("  {} taken for {} ({:.1f}%): {}\n", names[it.label], names[it.predicted],
                               100 * it.score, one_line(it.input));
  }
}

std::string text_of(const OrderedJson& value) { return value.is_string() ? one_line(value) : dump_json(value); }

}  // namespace

std::string skipped_line(std::int64_t images) {
  return images > 0 ? fmt::format("Left out {}\n", counted(images, "unreadable image")) : "";
}

std::string format_scores(double loss, std::optional<double> accuracy, std::optional<double> top5_accuracy,
                          std::optional<double> perplexity) {
  std::string text = fmt::format("loss {:.4f}", loss);
  if (perplexity) text += ", perplexity " + format_rate(*perplexity);
  if (!accuracy) return text;
  if (!top5_accuracy) return fmt::format("{}, accuracy {:.2f}%", text, 100 * *accuracy);
  return fmt::format("{}, top-1 {:.2f}%, top-5 {:.2f}%", text, 100 * *accuracy, 100 * *top5_accuracy);
}

Report evaluation_report(const Evaluation& result, Split split, std::vector<std::string> class_names) {
  Report report{
      {{"split", split == Split::test ? "test" : "train"},
       {"test_samples", result.samples},
       {"test_loss", result.loss},
       {"test_perplexity", or_null(result.perplexity)},
       {"test_accuracy", or_null(result.accuracy)},
       {"test_top5_accuracy", or_null(result.top5_accuracy)},
       {"skipped_images", result.skipped_images}},
      fmt::format("On {}: {}\n{}", counted(result.samples, split == Split::test ? "test sample" : "training sample"),
                  format_scores(result.loss, result.accuracy, result.top5_accuracy, result.perplexity),
                  skipped_line(result.skipped_images))};
  if (!result.classes) return report;
  while (class_names.size() < result.classes->confusion.size())
    class_names.push_back(std::to_string(class_names.size()));
  add_classes(*result.classes, class_names, report);
  add_mistakes(*result.classes, class_names, report);
  return report;
}

Report prediction_report(const OrderedJson& predictions) {
  Report report{{{"predictions", predictions}}};
  for (const OrderedJson& it : predictions) {
    report.text += text_of(it.at("input"));
    if (it.contains("label") && !it.contains("labels"))
      report.text +=
          fmt::format("\t{}\t{:.4f}", text_of(it["label"]), it["score"].is_number() ? it["score"].get<double>() : NAN);
    for (const char* key : {"labels", "text", "values", "classes"}) {
      if (it.contains(key)) report.text += "\t" + text_of(it[key]);
    }
    report.text += "\n";
  }
  return report;
}

}  // namespace stagecraft::cli
