#include "app/gui/pages/monitor/run_plots.h"

#include <QGridLayout>
#include <array>

#include "app/gui/widgets/card.h"
#include "core/base/indices.h"

namespace stagecraft::gui {
namespace {

constexpr int kColumns = 3;
constexpr std::size_t kMostDevices = 8;
constexpr std::array kLines{Qt::SolidLine, Qt::DashLine, Qt::DotLine, Qt::DashDotLine, Qt::DashDotDotLine};

using HistoryPtr = std::shared_ptr<const History>;

Curve curve(const HistoryPtr& history, const Series& series, const QString& name, int index, bool dots = false) {
  return {{history, &series}, name, series_color(index), kLines[index % kLines.size()], dots};
}

/// Since it was last resumed: before that, the run may have had another plan.
Curve prediction(const Run& run) {
  auto series = std::make_shared<Series>();
  if (run.predicted_throughput() > 0 && run.steps_done() > run.status().resumed_step) {
    for (const auto step : {run.status().resumed_step, run.steps_done()}) {
      series->append(static_cast<double>(step), run.predicted_throughput());
    }
  }
  return {series, RunPlots::tr("predicted"), series_color(5), Qt::DashLine};
}

}  // namespace

QString run_letter(int index) { return index < 26 ? QString(QChar('A' + index)) : QString::number(index + 1); }

RunPlots::RunPlots(QWidget* parent) : QWidget(parent) {
  auto* grid = new QGridLayout(this);
  grid->setContentsMargins({});
  grid->setSpacing(4);
  const auto percent = [](double share) { return number_text(100 * share) + QLocale().percent(); };
  loss_ = add_plot("loss", tr("Loss"), number_text);
  accuracy_ = add_plot("accuracy", tr("Test accuracy"), percent, 1.04);
  rate_ = add_plot("learning_rate", tr("Learning rate"), number_text);
  throughput_ = add_plot("throughput", tr("Samples/s"), number_text);
  utilization_ = add_plot("utilization", tr("Utilization"), percent, 1.04);
  memory_ = add_plot("memory", tr("Memory (MiB)"), number_text);
  memory_->set_unit(1 << 20);
}

LivePlot* RunPlots::add_plot(const char* name, const QString& title, const std::function<QString(double)>& label,
                             std::optional<double> top) {
  auto* plot = new LivePlot(title, label, top);
  plot->setObjectName(name);
  plot->setStatusTip(tr("Ctrl+wheel zooms, dragging pans, and F or a double click follows the run again."));
  QLabel* reading = readings_.emplace_back(make_note());
  reading->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  auto* grid = static_cast<QGridLayout*>(layout());
  const int index = count_of(plots_);
  grid->addWidget(make_card(title, reading, plot), index / kColumns, index % kColumns);
  grid->setColumnStretch(index % kColumns, 1);
  grid->setRowStretch(index / kColumns, 1);
  connect(plot, &LivePlot::zoomed, this, [this](const std::optional<StepRange>& zoom) {
    for (LivePlot* each : std::as_const(plots_)) each->set_zoom(zoom);
  });
  connect(plot, &LivePlot::pointed, this, [this](std::optional<double> step) {
    for (LivePlot* each : std::as_const(plots_)) each->set_cursor(step);
    show_readings();
  });
  return plots_.emplace_back(plot);
}

void RunPlots::fit() {
  for (LivePlot* plot : std::as_const(plots_)) plot->set_zoom(std::nullopt);
}

void RunPlots::show_one(const Run& run) {
  const HistoryPtr history = run.history();
  const History& it = *history;
  loss_->show_curves({curve(history, it.loss, tr("training"), 0), curve(history, it.test_loss, tr("test"), 1, true)});
  accuracy_->show_curves(
      {curve(history, it.test_accuracy, tr("top 1"), 0, true), curve(history, it.test_top5, tr("top 5"), 1, true)});
  rate_->show_curves({curve(history, it.learning_rate, {}, 0)});
  throughput_->show_curves({curve(history, it.throughput, tr("measured"), 0), prediction(run)});
  const auto per_device = [&](const std::deque<Series>& devices, const Series& summary, const QString& name) {
    if (devices.size() > kMostDevices) return std::vector{curve(history, summary, name, 0)};
    std::vector<Curve> curves;
    for (int device = 0; device < count_of(devices); ++device) {
      curves.push_back(curve(history, devices[device], tr("device %1").arg(device), device));
    }
    return curves;
  };
  utilization_->show_curves(per_device(it.utilization, it.mean_utilization, tr("mean of the devices")));
  memory_->show_curves(per_device(it.memory, it.peak_memory, tr("fullest device")));
}

void RunPlots::show_runs(const QList<Run*>& runs) {
  const auto overlay = [&](LivePlot* plot, Series History::* member) {
    std::vector<Curve> curves;
    for (int index = 0; index < count_of(runs); ++index) {
      const HistoryPtr history = runs[index]->history();
      curves.push_back(curve(history, *history.*member, run_letter(index), index, plot == accuracy_));
    }
    plot->show_curves(std::move(curves));
  };
  if (runs.size() == 1) {
    show_one(*runs.front());
  } else {
    overlay(loss_, &History::loss);
    overlay(accuracy_, &History::test_accuracy);
    overlay(rate_, &History::learning_rate);
    overlay(throughput_, &History::throughput);
    overlay(utilization_, &History::mean_utilization);
    overlay(memory_, &History::peak_memory);
  }
  const auto to_come = [&](const LivePlot* plot) {
    return std::ranges::any_of(runs, [&](const Run* run) {
      return run->active() &&
             (plot == accuracy_ ? run->plan() && run->plan()->recipe.evaluate : run->steps_done() == 0);
    });
  };
  for (LivePlot* plot : std::as_const(plots_)) {
    const QString coming = plot == accuracy_ ? tr("Measured after each epoch") : tr("Waiting for the first step");
    plot->set_placeholder(to_come(plot) ? coming : tr("Not measured"));
  }
  show_readings();
}

void RunPlots::show_readings() {
  for (int index = 0; index < count_of(plots_); ++index) readings_[index]->setText(plots_[index]->reading());
}

QList<Figure> RunPlots::figures() const {
  QList<Figure> figures;
  for (LivePlot* plot : plots_) {
    if (!plot->curves().empty()) figures << plot->figure();
  }
  return figures;
}

}  // namespace stagecraft::gui
