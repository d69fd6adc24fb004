#pragma once

#include <QTimer>

#include "app/gui/runs/run.h"

namespace stagecraft::gui {

/// Where new runs go: the preferred folder, or $XDG_DATA_HOME/stagecraft/runs.
QString runs_folder();
/// A folder in it that does not exist yet, named after the model and the time.
QString new_run_folder(const std::string& model);
/// The run's folder, if `path` is one or is a file in one other than a plan or a profile; else empty.
QString run_folder_at(const QString& path);

/// The runs in `runs_folder()` and those opened from elsewhere, kept up to date by looking at their folders. That works
/// over a shared file system too, where no change is announced.
class RunList : public QObject {
  Q_OBJECT

 public:
  explicit RunList(QObject* parent = nullptr);

  /// The newest first.
  const QList<Run*>& runs() const { return runs_; }
  /// Throws InputError if the trainer cannot be started.
  Run& start(const Settings& plan, const QStringList& target_options = {});
  Run& open(const QString& folder);
  /// Whether the run is listed only because it was opened.
  static bool is_from_elsewhere(const Run& run);
  /// Takes a run from elsewhere off the list, and moves another's folder to the trash. Throws InputError.
  void remove(Run& run);

 signals:
  /// Runs were added or taken off. Those taken off are deleted later.
  void listed();
  void changed(stagecraft::gui::Run& run);
  void ended(stagecraft::gui::Run& run);

 private:
  Run* find(const QString& folder) const;
  Run& add(Run* run);
  void drop(Run* run);
  void scan();

  QList<Run*> runs_;
  QTimer follow_;
  QTimer scan_;
};

}  // namespace stagecraft::gui
