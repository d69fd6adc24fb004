#pragma once

#include <QDialog>
#include "app/gui/document/document.h"
#include "app/gui/runs/nvml.h"
#include "app/gui/runs/run_list.h"
#include "app/gui/widgets/offer_row.h"

class QFormLayout;
class QLabel;

namespace stagecraft::gui {

/// What Train is about to do, and what is wrong with it. It follows the document, so a fix shows at once.
class LaunchDialog : public QDialog {
  Q_OBJECT

 public:
  LaunchDialog(Document& document, RunList& runs, QWidget* parent);

 signals:
  /// The user would rather choose where to train.
  void target_wanted();

 private:
  QString place() const;
  void show_facts(const Snapshot& snapshot);
  void check_place(const Snapshot& snapshot);
  void check_company();
  void check_plan(const SnapshotPtr& snapshot);
  /// Returns where its buttons go.
  OfferRow* add_problem(bool blocks, const QString& text, const QList<Offer>& offers = {});
  void show_document();

  Document& document_;
  RunList& runs_;
  std::vector<GpuReading> gpus_;  ///< of this machine
  SnapshotPtr shown_;
  QFormLayout* facts_;
  QVBoxLayout* problems_;
  QLabel* state_;
  QPushButton* start_;
  bool blocked_ = false;
  Background fixes_;
};

}  // namespace stagecraft::gui
