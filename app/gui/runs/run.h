#pragma once

#include <QDateTime>
#include <QTimer>
#include <memory>
#include <optional>

#include "app/gui/runs/history.h"
#include "app/gui/runs/launch.h"
#include "app/gui/runs/remote_link.h"
#include "core/run/run_control.h"
#include "core/run/run_label.h"

namespace stagecraft::gui {

/// A run as its folder shows it, whoever started it. Destroying this leaves the trainer alone.
class Run : public QObject {
  Q_OBJECT

 public:
  enum class Phase {
    starting,
    queued,
    unreachable,
    training,
    pausing,
    paused,
    stopping,
    finished,
    stopped,
    failed,
    killed
  };

  explicit Run(const QString& folder, QObject* parent = nullptr);

  /// Looks at the folder again, if anything there can have changed.
  void refresh();
  /// Reads all metrics from now on, in slices that leave the window free. Until then `history()` is null.
  void watch(bool on);

  // These throw InputError.
  /// `target_options` are --on and what goes with it, if anything.
  void start(const Settings& plan, const QStringList& target_options);
  void pause();
  /// The trainer finishes its step, and saves a checkpoint and the weights.
  void stop();
  /// After a pause, or else from the last checkpoint, and then with these options of `stagecraft train`.
  void resume(const QStringList& options = {});
  /// Stops the run if it goes on, and resumes it under another plan.
  void switch_to(const Settings& plan);

  const QString& folder() const { return folder_; }
  /// The one that it was given, or else its folder's.
  QString name() const;
  const RunLabel& label() const { return label_; }
  /// Throws InputError.
  void set_label(const RunLabel& label);
  const QDateTime& created() const { return created_; }
  Phase phase() const { return phase_; }
  QString phase_text() const;
  bool active() const { return phase_ <= Phase::stopping; }
  /// Whether `resume` can be tried.
  bool resumable() const { return phase_ == Phase::paused || phase_ == Phase::pausing || (!active() && plan_); }
  /// Why it failed, or could not be resumed or read; else empty.
  QString error() const;
  /// The same as data, if the trainer was started from a window.
  const Diagnostic& cause() const { return cause_; }
  /// Whether its data was a file or folder of this machine, and is no longer there.
  bool lacks_data() const;
  /// The end of what the trainer said.
  QString log() const;

  RemoteLink& link() { return link_; }
  const RemoteLink& link() const { return link_; }
  bool is_remote() const { return link_.run() || !launch_.target_options().isEmpty(); }
  /// The file of its plan that has this machine's paths, if there is one.
  QString plan_path() const;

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
  Phase remote_phase(bool launched);
  bool read_history();
  void relaunch(const QStringList& arguments);

  QString folder_;
  Launch launch_;
  RemoteLink link_;
  QDateTime created_;
  QDateTime observed_;  ///< when the folder had last changed at the last look
  Phase phase_ = Phase::finished;
  QString error_;
  Diagnostic cause_;
  RunLabel label_;
  RunStatus status_{.attempt = 0};
  std::optional<Settings> plan_;
  std::optional<Settings> next_plan_;  ///< to resume under, once the trainer has stopped
  std::optional<StepMetrics> latest_;
  std::shared_ptr<History> history_;
  QTimer next_slice_;
};

}  // namespace stagecraft::gui
