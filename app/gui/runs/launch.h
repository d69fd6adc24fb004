#pragma once

#include <QCoreApplication>
#include <QDir>

#include "core/base/diagnostic.h"
#include "core/plan/plan_file.h"

namespace stagecraft::gui {

/// The latest trainer that a window started for a run. It outlives the window, so all that is known of it is on disk,
/// outside the run's folder: that stays empty until the trainer has accepted its input.
class Launch {
  Q_DECLARE_TR_FUNCTIONS(Launch)

 public:
  explicit Launch(const QString& run_folder);

  /// Writes a plan for the trainer to read, and returns its path. This and `start` throw InputError.
  QString put_plan(const Settings& plan) const;
  /// `attempt` is that of the run so far; 0 for a new one.
  void start(const QStringList& arguments, int attempt, bool is_remote) const;
  /// Keeps --on and what goes with it, for another try.
  void put_target_options(const QStringList& options) const;
  QStringList target_options() const;
  /// For a trainer that does not watch its folder yet.
  void cancel() const;
  void forget() const;

  bool exists() const { return folder_.exists("process"); }
  bool alive() const;
  bool cancelled() const { return folder_.exists("cancelled"); }
  /// Whether the trainer has yet to make an attempt of its own at a run that has had so many.
  bool pending(int attempts) const { return exists() && attempts <= recorded(1); }
  QString plan_path() const { return folder_.filePath("plan.json"); }
  /// The end of what it has printed, without its progress.
  QStringList output(bool only_errors = false) const;
  QString output_path() const { return folder_.filePath("output.txt"); }
  /// The errors that the trainer printed; with `or_last_lines`, else the end of what it or its launcher did.
  QString error(bool or_last_lines) const;
  /// The last of those errors, unless another trainer has had the run since; else empty.
  Diagnostic cause(int attempts) const;

 private:
  qint64 recorded(int index) const;

  QDir folder_;
};

/// The end of a text file, in whole lines; empty if there is none.
QString tail_of(const QString& path, qint64 bytes);
/// The last messages in a file of `stagecraft --log-json`, without its progress.
QStringList events_in(const QString& path, bool only_errors = false);

}  // namespace stagecraft::gui
