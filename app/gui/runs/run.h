#pragma once

#include <QDateTime>
#include <QTimer>
#include <memory>
#include <optional>

#include "app/gui/runs/history.h"
#include "app/gui/runs/launch.h"
#include "core/run/run_control.h"

namespace stagecraft::gui {

/// A run as its folder shows it, whoever started it. Destroying this leaves the trainer alone.
class Run : public QObject {
  Q_OBJECT

 public:
  enum class Phase { starting, training, pausing, paused, stopping, finished, stopped, failed, killed };

  explicit Run(const QString& folder, QObject* parent = nullptr);

  /// Looks at the folder again, if anything there can have changed.
  void refresh();
  /// Reads all metrics from now on, in slices that leave the window free. Until then `history()` is null.
  void watch(bool on);

  // These throw InputError.
  void start(const Settings& plan);
  void pause();
  /// The trainer finishes its step, and saves a checkpoint and the weights.
  void stop();
  /// After a pause, or else from the last checkpoint, and then with these options of `stagecraft train`.
  void resume(const QStringList& options = {});
  /// Stops the run if it goes on, and resumes it under another plan.
  void switch_to(const Settings& plan);

  const QString& folder() const { return folder_; }
  QString name() const { return QFileInfo(folder_).fileName(); }
  const QDateTime& created() const { return created_; }
  Phase phase() const { return phase_; }
  QString phase_text() const;
  bool active() const { return phase_ <= Phase::stopping; }
  /// Whether `resume` can be tried.
  bool resumable() const { return phase_ == Phase::paused || phase_ == Phase::pausing || (!active() && plan_); }
  /// Why it failed, or could not be resumed or read; else empty.
  QString error() const;
  /// The end of what the trainer said.
  QString log() const;

  const RunStatus& status() const { return status_; }
  const std::optional<Settings>& plan() const { return plan_; }
  const std::optional<StepMetrics>& latest() const { return latest_; }
  std::int64_t steps_done() const { return latest_ ? latest_->step : 0; }
  std::shared_ptr<const History> history() const { return history_; }
  /// Samples per second, as predicted before the run; 0 if that is not known.
  double predicted_throughput() const;

 signals:
  void changed();
  /// It was active, and no longer is.
  void ended();

 private:
  void observe();
  Phase observed_phase(bool has_status, bool launched);
  bool read_history();
  void relaunch(const QStringList& arguments);

  QString folder_;
  Launch launch_;
  QDateTime created_;
  QDateTime observed_;  ///< when the folder had last changed at the last look
  Phase phase_ = Phase::finished;
  QString error_;
  RunStatus status_{.attempt = 0};
  std::optional<Settings> plan_;
  std::optional<Settings> next_plan_;  ///< to resume under, once the trainer has stopped
  std::optional<StepMetrics> latest_;
  std::shared_ptr<History> history_;
  QTimer next_slice_;
};

}  // namespace stagecraft::gui
