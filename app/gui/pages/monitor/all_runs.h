#pragma once

#include <QWidget>
#include "app/gui/runs/run_list.h"

class QLineEdit;
class QTableWidget;
class QTableWidgetItem;

namespace stagecraft::gui {

/// Every run in a table that sorts and filters, and in which names and notes are edited.
class AllRuns : public QWidget {
  Q_OBJECT

 public:
  enum Column {
    kName,
    kNote,
    kState,
    kModel,
    kStarted,
    kSteps,
    kLoss,
    kAccuracy,
    kThroughput,
    kRate,
    kBatch,
    kDevices,
    kColumns
  };

  explicit AllRuns(RunList& runs, QWidget* parent = nullptr);

 signals:
  void chosen(stagecraft::gui::Run& run);
  void closed();
  void failed(const QString& message);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  Run* run_at(int row) const;
  /// Keeps the rows that there are, so that an edit goes on.
  void show_runs();
  void fill_row(int row, const Run& run);
  void apply_filter();
  void store(const QTableWidgetItem& item);

  RunList& runs_;
  QLineEdit* filter_;
  QTableWidget* table_;
  bool filling_ = false;
};

}  // namespace stagecraft::gui
