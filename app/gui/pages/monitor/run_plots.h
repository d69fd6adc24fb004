#pragma once

#include <QWidget>

#include <QPointer>
#include "app/gui/runs/run.h"
#include "app/gui/widgets/live_plot.h"

class QGridLayout;
class QLabel;

namespace stagecraft::gui {

/// What stands for the run at this place among those that are compared: "A", "B"...
QString run_letter(int index);

/// The metrics by step, epoch or time: of one run in detail, or of several over each other. The plots zoom and point
/// together.
class RunPlots : public QWidget {
  Q_OBJECT

 public:
  explicit RunPlots(QWidget* parent = nullptr);

  /// The runs must be watched. Call it again when they have changed.
  void show_runs(const QList<Run*>& runs);
  /// Makes the plots follow the runs again.
  void fit();
  QList<Figure> figures() const;

 private:
  LivePlot* add_plot(const char* name, const QString& title, const std::function<QString(double)>& label,
                     std::optional<double> top = {});
  QLayout* make_controls();
  void show_one(const Run& run);
  void show_all();
  void show_readings();

  QGridLayout* grid_;
  QLabel* key_;
  Axis axis_ = Axis::steps;
  QList<QPointer<Run>> runs_;
  QList<LivePlot*> plots_;
  QList<QLabel*> readings_;
  LivePlot* loss_;
  LivePlot* accuracy_;
  LivePlot* rate_;
  LivePlot* throughput_;
  LivePlot* utilization_;
  LivePlot* memory_;
  LivePlot* heat_;
};

}  // namespace stagecraft::gui
