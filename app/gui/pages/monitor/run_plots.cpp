#include "app/gui/pages/monitor/run_plots.h"

#include <QGridLayout>
#include <array>

#include <QCheckBox>
#include <QComboBox>
#include <QSlider>
#include "app/gui/common/preferences.h"
#include "app/gui/widgets/card.h"
#include "core/base/indices.h"

namespace stagecraft::gui {
namespace {

constexpr int kColumns = 3;
constexpr std::size_t kMostDevices = 8;
constexpr std::array kLines{Qt::SolidLine, Qt::DashLine, Qt::DotLine, Qt::DashDotLine, Qt::DashDotDotLine};

/// In the order of History::Event::Kind.
constexpr std::array kSigns{QChar(u'▴'), QChar(u'‖'), QChar(u'◆')};

/// From its steps to the axis; null for steps. Where the length of an epoch is unknown, the whole run counts as one.
std::shared_ptr<const Series> clock_of(const Run& run, Axis axis) {
  const auto history = run.history();
  if (axis == Axis::steps || history->loss.empty()) return nullptr;
  if (axis == Axis::time) return {history, &history->elapsed};
  const std::int64_t steps = std::max(run.status().epoch_steps, history->epoch_steps);
  auto line = std::make_shared<Series>();
  line->append(0, 0);
  line->append(static_cast<double>(steps > 0 ? steps : std::max<std::int64_t>(run.status().total_steps, 1)), 1);
  return line;
}

Curve curve(const Run& run, Axis axis, const Series& series, const QString& name, int index, bool dots = false) {
  return {{run.history(), &series}, name, series_color(index), kLines[index % kLines.size()], dots, true,
          clock_of(run, axis)};
}

/// A level for each time that the trainer was started. An older run has only the last.
Curve prediction(const Run& run, Axis axis) {
  std::vector<QPointF> starts = run.history()->predicted_seconds.points();
  if (starts.empty()) starts.emplace_back(run.status().resumed_step, run.status().predicted_step_seconds);
  const int batch = run.plan() ? run.plan()->recipe.batch.value_or(kDefaultBatch) : 0;
  const double last = run.history()->loss.empty() ? 0 : run.history()->loss.points().back().x();
  auto series = std::make_shared<Series>();
  for (std::size_t i = 0; i < starts.size(); ++i) {
    const double end = i + 1 < starts.size() ? starts[i + 1].x() : last;
    if (starts[i].y() <= 0 || batch == 0 || end <= starts[i].x()) continue;
    for (const double step : {starts[i].x() + 0.01, end}) series->append(step, batch / starts[i].y());
  }
  return {series, RunPlots::tr("predicted"), series_color(5), Qt::DashLine, false, false, clock_of(run, axis)};
}

std::vector<PlotMark> marks_of(const Run& run, Axis axis) {
  using Kind = History::Event::Kind;
  std::vector<History::Event> events = run.history()->events;
  if (run.phase() == Run::Phase::paused) events.push_back({Kind::pause, static_cast<double>(run.steps_done())});
  const Curve any{.clock = clock_of(run, axis)};
  std::vector<PlotMark> marks;
  for (const auto& [kind, step] : events)
    marks.push_back({any.x_of(step), kSigns.at(static_cast<int>(kind)), kind != Kind::checkpoint});
  return marks;
}

}  // namespace

QString run_letter(int index) { return index < 26 ? QString(QChar('A' + index)) : QString::number(index + 1); }

RunPlots::RunPlots(QWidget* parent) : QWidget(parent), grid_(new QGridLayout), key_(make_note()) {
  grid_->setSpacing(4);
  const auto percent = [](double share) { return number_text(100 * share) + QLocale().percent(); };
  loss_ = add_plot("loss", tr("Loss"), number_text);
  accuracy_ = add_plot("accuracy", tr("Test accuracy"), percent, 1.04);
  rate_ = add_plot("learning_rate", tr("Learning rate"), number_text);
  throughput_ = add_plot("throughput", tr("Samples/s"), number_text);
  utilization_ = add_plot("utilization", tr("Utilization"), percent, 1.04);
  memory_ = add_plot("memory", tr("Memory (MiB)"), number_text);
  memory_->set_unit(1 << 20);
  heat_ = add_plot("heat", tr("Utilization by device"), percent);
  heat_->show_as_heat_map();
  heat_->setMinimumHeight(3 * fontMetrics().height());
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins({});
  column->setSpacing(2);
  column->addLayout(make_controls());
  column->addLayout(grid_, 1);
}

QLayout* RunPlots::make_controls() {
  const Preference<int> stored_axis("plots/axis"), stored_smoothing("plots/smoothing");
  const Preference<bool> stored_log("plots/log");
  auto* axis = new QComboBox;
  axis->setObjectName("axis");
  axis->setAccessibleName(tr("Horizontal axis"));
  axis->addItems({tr("Steps"), tr("Epochs"), tr("Time")});
  auto* smoothing = new QSlider(Qt::Horizontal);
  smoothing->setObjectName("smoothing");
  smoothing->setAccessibleName(tr("Smoothing"));
  smoothing->setRange(0, 99);
  smoothing->setFixedWidth(8 * fontMetrics().height());
  auto* weight = new QLabel("0");
  weight->setMinimumWidth(fontMetrics().horizontalAdvance("0.99"));
  auto* log = new QCheckBox(tr("Log scale"));
  log->setObjectName("log_scale");
  log->setToolTip(tr("For the loss and the learning rate"));
  connect(axis, &QComboBox::currentIndexChanged, this, [this, stored_axis](int index) {
    stored_axis.set(index);
    axis_ = static_cast<Axis>(index);
    for (LivePlot* plot : std::as_const(plots_)) plot->set_axis(axis_);
    show_all();
  });
  connect(smoothing, &QSlider::valueChanged, this, [this, weight, stored_smoothing](int value) {
    stored_smoothing.set(value);
    weight->setText(number_text(value / 100.0));
    for (LivePlot* plot : {loss_, throughput_, utilization_}) plot->set_smoothing(value / 100.0);
  });
  connect(log, &QCheckBox::toggled, this, [this, stored_log](bool on) {
    stored_log.set(on);
    for (LivePlot* plot : {loss_, rate_}) plot->set_logarithmic(on);
  });
  axis->setCurrentIndex(std::clamp(stored_axis.get(), 0, axis->count() - 1));
  smoothing->setValue(stored_smoothing.get());
  log->setChecked(stored_log.get());
  key_->setText(tr("%1 checkpoint   %2 pause   %3 new plan").arg(kSigns[0], kSigns[1], kSigns[2]));
  auto* row = new QHBoxLayout;
  row->setContentsMargins(8, 2, 12, 2);
  row->setSpacing(8);
  row->addWidget(axis);
  row->addSpacing(8);
  for (QWidget* part : std::initializer_list<QWidget*>{new QLabel(smoothing->accessibleName()), smoothing, weight, log})
    row->addWidget(part);
  row->addStretch();
  row->addWidget(key_);
  return row;
}

LivePlot* RunPlots::add_plot(const char* name, const QString& title, const std::function<QString(double)>& label,
                             std::optional<double> top) {
  auto* plot = new LivePlot(title, label, top);
  plot->setObjectName(name);
  plot->setStatusTip(tr("Ctrl+wheel zooms, dragging pans, and F or a double click follows the run again."));
  QLabel* reading = readings_.emplace_back(make_note());
  reading->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  const auto [row, column] = std::div(count_of(plots_), kColumns);
  const bool is_strip = row == 2;
  grid_->addWidget(make_card(title, reading, plot), row, column, 1, is_strip ? kColumns : 1);
  grid_->setColumnStretch(column, 1);
  grid_->setRowStretch(row, is_strip ? 3 : 5);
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
  const History& it = *run.history();
  const auto line = [&](const Series& series, const QString& name, int index, bool dots = false) {
    return curve(run, axis_, series, name, index, dots);
  };
  loss_->show_curves({line(it.loss, tr("training"), 0), line(it.test_loss, tr("test"), 1, true)});
  accuracy_->show_curves({line(it.test_accuracy, tr("top 1"), 0, true), line(it.test_top5, tr("top 5"), 1, true)});
  rate_->show_curves({line(it.learning_rate, tr("rate"), 0)});
  throughput_->show_curves({line(it.throughput, tr("measured"), 0), prediction(run, axis_)});
  const auto each = [&](const std::deque<Series>& devices, const QString& name) {
    std::vector<Curve> curves;
    for (int device = 0; device < count_of(devices); ++device)
      curves.push_back(line(devices[device], name.arg(device), device));
    return curves;
  };
  const bool many = it.utilization.size() > kMostDevices;
  utilization_->show_curves(many ? std::vector{line(it.mean_utilization, tr("mean of the devices"), 0)}
                                 : each(it.utilization, tr("device %1")));
  memory_->show_curves(many ? std::vector{line(it.peak_memory, tr("fullest device"), 0)}
                            : each(it.memory, tr("device %1")));
  heat_->show_curves(each(it.utilization, "#%1"));
}

void RunPlots::show_runs(const QList<Run*>& runs) {
  runs_.assign(runs.begin(), runs.end());
  show_all();
}

void RunPlots::show_all() {
  QList<const Run*> runs;
  for (const Run* run : std::as_const(runs_)) {
    if (run != nullptr && run->history()) runs << run;
  }
  const auto overlay = [&](LivePlot* plot, Series History::* member) {
    std::vector<Curve> curves;
    for (int index = 0; index < count_of(runs); ++index)
      curves.push_back(
          curve(*runs[index], axis_, *runs[index]->history().*member, run_letter(index), index, plot == accuracy_));
    plot->show_curves(std::move(curves));
  };
  const std::vector<PlotMark> marks = runs.size() == 1 ? marks_of(*runs.front(), axis_) : std::vector<PlotMark>();
  for (LivePlot* plot : std::as_const(plots_)) plot->set_marks(marks);
  key_->setVisible(!marks.empty());
  if (runs.size() == 1) {
    show_one(*runs.front());
  } else {
    overlay(loss_, &History::loss);
    overlay(accuracy_, &History::test_accuracy);
    overlay(rate_, &History::learning_rate);
    overlay(throughput_, &History::throughput);
    overlay(utilization_, &History::mean_utilization);
    overlay(memory_, &History::peak_memory);
    overlay(heat_, &History::mean_utilization);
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
    plot->set_shared_end(loss_->end());
  }
  show_readings();
}

void RunPlots::show_readings() {
  for (int index = 0; index < count_of(plots_); ++index) readings_[index]->setText(plots_[index]->position());
  readings_.back()->setText(heat_->position().isEmpty()             ? tr("the stronger the colour, the busier")
                            : heat_->curves().size() > kMostDevices ? heat_->position()
                                                                    : heat_->reading());
}

QList<Figure> RunPlots::figures() const {
  QList<Figure> figures;
  for (LivePlot* plot : plots_) {
    if (!plot->curves().empty()) figures << plot->figure();
  }
  return figures;
}

}  // namespace stagecraft::gui
