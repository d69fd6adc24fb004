#pragma once

#include <QWidget>

#include "app/gui/pages/monitor/run_actions.h"
#include "app/gui/runs/nvml.h"
#include "app/gui/widgets/figure.h"

class QPlainTextEdit;
class QSplitter;
class QStackedWidget;
class QTabWidget;
class QTableWidget;

namespace stagecraft::gui {

class EntryList;
class RunPlots;
class RunSummary;
class RunTimeline;

/// The list of runs, and the views of the selected one. Ticked runs are laid over it.
class RunsPage : public QWidget {
  Q_OBJECT

 public:
  RunsPage(RunList& runs, QAction* train, QAction* open_run, QWidget* parent = nullptr);

  void select(const Run& run);
  /// Null if there are no runs.
  Run* selected() const;
  /// The selected run and the ticked ones, the oldest first.
  QList<Run*> shown() const;
  const RunActions& run_actions() const { return actions_; }
  RunTimeline& timeline() const { return *timeline_; }
  QList<Figure> figures() const;
  QByteArray save_layout() const;
  void restore_layout(const QByteArray& layout);

 signals:
  void selection_changed();
  void failed(const QString& message);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  QWidget* make_views();
  void fill_list();
  void show_entry(const Run& run);
  void show_runs();
  void show_tab(const Run& run);

  RunList& runs_;
  QList<Run*> listed_;
  RunActions actions_;
  std::optional<Nvml> nvml_;             ///< loaded for the first run on GPUs
  const Run* opened_failure_ = nullptr;  ///< whose log has been brought up
  EntryList* list_;
  QSplitter* splitter_;
  QStackedWidget* forms_;  ///< the splitter, or the table of all runs
  QStackedWidget* views_;
  RunSummary* summary_ = nullptr;
  QTabWidget* tabs_;
  RunPlots* plots_;
  RunTimeline* timeline_;
  QTableWidget* devices_;
  QTableWidget* settings_;
  QPlainTextEdit* log_;
};

}  // namespace stagecraft::gui
