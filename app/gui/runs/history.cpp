#include "app/gui/runs/history.h"

#include <QDir>
#include <QFile>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <map>
#include <numeric>
#include <ostream>

#include "app/gui/common/csv.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/indices.h"

namespace stagecraft::gui {
namespace {

constexpr std::size_t kPacedSteps = 21;

void add_each(std::deque<Series>& devices, double step, const std::vector<double>& values) {
  if (devices.size() < values.size()) devices.resize(values.size());
  for (std::size_t device = 0; device < values.size(); ++device) devices[device].append(step, values[device]);
}

/// Whatever keys the trainer wrote, with a column for each entry of a list.
void each_row(const QString& folder, const std::function<void(const std::map<QString, QByteArray>&)>& use) {
  QFile file(QDir(folder).filePath(kMetricsFile));
  if (!file.open(QIODevice::ReadOnly)) return;
  for (QByteArray line = file.readLine(); line.endsWith('\n'); line = file.readLine()) {
    std::map<QString, QByteArray> cells;
    const auto put = [&](const QString& key, const QJsonValue& value) {
      cells[key] = value.isDouble() || value.isBool() ? value.toJson() : QByteArray();
    };
    const QJsonObject step = QJsonDocument::fromJson(line).object();
    for (auto entry = step.begin(); entry != step.end(); ++entry) {
      const QJsonArray list = entry->toArray();
      for (int index = 0; index < list.size(); ++index) put(entry.key() + '_' + QString::number(index), list[index]);
      if (!entry->isArray() && entry.key() != "version") put(entry.key(), *entry);
    }
    if (!cells.empty()) use(cells);
  }
}

}  // namespace

bool History::outdated() const { return QFileInfo(file_).size() < bytes_read_; }

bool History::read(QDeadlineTimer deadline) {
  const qint64 known = lines_read_;
  QFile file(file_);
  complete_ = true;
  if (!file.open(QIODevice::ReadOnly) || !file.seek(bytes_read_)) return false;
  // A line without its break is still being written.
  for (QByteArray line = file.readLine(); line.endsWith('\n'); line = file.readLine()) {
    bytes_read_ += line.size();
    ++lines_read_;
    try {
      add(parse_metrics(line.toStdString()));
    } catch (const InputError& error) {
      if (damage_.isEmpty()) damage_ = QString("%1:%2: %3").arg(file_, QString::number(lines_read_), error.what());
    }
    complete_ = !deadline.hasExpired();
    if (!complete_) break;
  }
  return lines_read_ > known;
}

void History::add(const StepMetrics& metrics) {
  const auto step = static_cast<double>(metrics.step);
  if (step <= (loss.empty() ? 0 : loss.points().back().x())) reject("step {} is out of order.", metrics.step);
  loss.append(step, metrics.loss);
  if (elapsed.empty()) elapsed.append(0, 0);
  elapsed.append(step, std::max(metrics.elapsed_seconds, elapsed.points().back().y() + 1e-6));
  if (metrics.epoch == 2 && epoch_steps == 0) epoch_steps = metrics.step - 1;
  if (metrics.predicted_step_seconds) predicted_seconds.append(step - 1, *metrics.predicted_step_seconds);
  if (metrics.paused_seconds || metrics.replanned)
    events.push_back({metrics.replanned == true ? Event::Kind::new_plan : Event::Kind::pause, step - 1});
  if (metrics.checkpoint_seconds) events.push_back({Event::Kind::checkpoint, step});
  learning_rate.append(step, metrics.learning_rate);
  throughput.append(step, metrics.samples_per_second);
  if (metrics.test_top5_accuracy) test_top5.append(step, *metrics.test_top5_accuracy);
  if (metrics.test_perplexity) test_perplexity = metrics.test_perplexity;
  if (metrics.test_loss) test_loss.append(step, *metrics.test_loss);
  if (metrics.test_accuracy) test_accuracy.append(step, *metrics.test_accuracy);
  add_each(utilization, step, metrics.utilization);
  add_each(memory, step, metrics.memory_bytes);
  if (const auto& shares = metrics.utilization; !shares.empty()) {
    mean_utilization.append(step, std::accumulate(shares.begin(), shares.end(), 0.0) / count_of(shares));
  }
  if (!metrics.memory_bytes.empty()) peak_memory.append(step, std::ranges::max(metrics.memory_bytes));
  latest_seconds_.push_back(metrics.step_seconds);
  if (latest_seconds_.size() > kPacedSteps) latest_seconds_.pop_front();
}

double History::step_seconds() const {
  return latest_seconds_.empty() ? 0 : median({latest_seconds_.begin(), latest_seconds_.end()});
}

void write_metrics_csv(const QStringList& run_folders, const QString& path) {
  QStringList columns{"step", "epoch", "loss"};
  for (const QString& folder : run_folders) {
    each_row(folder, [&](const auto& cells) {
      for (const auto& [key, cell] : cells) {
        if (!columns.contains(key)) columns << key;
      }
    });
  }
  write_file(path.toStdString(), [&](std::ostream& file) {
    file << "run";
    for (const QString& column : columns) file << ',' << csv_text(column);
    file << '\n';
    for (const QString& folder : run_folders) {
      each_row(folder, [&, name = csv_text(QFileInfo(folder).fileName())](const auto& cells) {
        file << name;
        for (const QString& column : columns)
          file << ',' << (cells.contains(column) ? cells.at(column).constData() : "");
        file << '\n';
      });
    }
  });
}

}  // namespace stagecraft::gui
