#pragma once

#include <QWidget>

#include "app/gui/runs/run.h"
#include "app/gui/widgets/offer_row.h"

class QLabel;
class QProgressBar;
class QTableWidget;

namespace stagecraft::gui {

/// "Training · step 98 of 400"
QString progress_text(const Run& run);
QColor phase_color(const Run& run, const QPalette& palette);

/// The head of the runs page: one run's state and main figures, or how several differ.
class RunSummary : public QWidget {
  Q_OBJECT

 public:
  /// `controls` go beside the name.
  explicit RunSummary(const QList<QWidget*>& controls, QWidget* parent = nullptr);

  /// `compared` holds `run`, and all are watched.
  void show_run(const Run& run, const QList<Run*>& compared, const QList<Offer>& offers);

 private:
  struct Tile {
    QLabel* caption;
    QLabel* value;
  };

  Tile add_tile(const char* name, const QString& caption);
  void show_tiles(const Run& run);

  QLabel* name_;
  QLabel* state_;
  QProgressBar* progress_;
  QLabel* error_;
  OfferRow* offers_ = new OfferRow;
  QStringList offered_;
  QWidget* tiles_;
  QTableWidget* comparison_;
  Tile loss_, accuracy_, rate_, throughput_, tokens_, time_;
};

}  // namespace stagecraft::gui
