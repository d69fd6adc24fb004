#pragma once

#include <QDeadlineTimer>
#include <QString>
#include <deque>
#include <memory>

#include "app/gui/runs/series.h"
#include "core/run/run_files.h"

namespace stagecraft::gui {

/// A run's metrics.jsonl as series, read while it grows, whoever writes it.
class History {
 public:
  /// Something that happened after a step.
  struct Event {
    enum class Kind { checkpoint, pause, new_plan };
    Kind kind = Kind::checkpoint;
    double step = 0;
  };

  explicit History(QString file) : file_(std::move(file)) {}

  /// Takes in what was written since the last call, or as much as the deadline allows. Returns whether there was any.
  bool read(QDeadlineTimer deadline = QDeadlineTimer::Forever);
  bool complete() const { return complete_; }
  /// Whether the file has lost lines that were read, as it does when a run goes back to a checkpoint.
  bool outdated() const;
  /// The first line that could not be read and was left out; else empty.
  const QString& damage() const { return damage_; }
  /// The median of the latest steps; 0 before the first.
  double step_seconds() const;

  Series loss, test_loss, test_accuracy, test_top5, learning_rate, throughput;
  std::optional<double> test_perplexity;   ///< the latest
  Series mean_utilization, peak_memory;    ///< over the devices
  std::deque<Series> utilization, memory;  ///< per device; a deque, since plots refer to its elements

  Series elapsed;            ///< seconds, from step 0
  Series predicted_seconds;  ///< of a step, from each step on at which the trainer was started
  std::vector<Event> events;
  std::int64_t epoch_steps = 0;  ///< 0 until the second epoch

 private:
  void add(const StepMetrics& metrics);

  QString file_;
  qint64 bytes_read_ = 0;
  qint64 lines_read_ = 0;
  bool complete_ = false;
  QString damage_;
  std::deque<double> latest_seconds_;
};

/// A row for each step of each run, with the run's name first. Throws InputError.
void write_metrics_csv(const QStringList& run_folders, const QString& path);

}  // namespace stagecraft::gui
