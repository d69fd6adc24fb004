#include "app/gui/pages/monitor/run_timeline.h"

#include <QPushButton>
#include <QTableWidget>

#include "app/gui/common/wording.h"
#include "app/gui/widgets/card.h"
#include "app/gui/widgets/controls.h"
#include "app/gui/widgets/diagrams/timeline_view.h"
#include "app/gui/widgets/tables.h"
#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/plan/profile_file.h"
#include "core/simulate/chrome_trace.h"

namespace stagecraft::gui {
namespace {

// A smaller gain is within what steps differ by anyway.
constexpr double kWorthwhileGain = 0.01;

double length_of(const Trace& step) {
  return step.spans.empty() ? 0 : std::ranges::max(step.spans, {}, &Span::end).end;
}

QString error_text(double measured, double predicted) {
  return predicted > 0 ? signed_percent(measured / predicted - 1) : QString("–");
}

}  // namespace

struct RunTimeline::Measured {
  Settings file;
  Trace trace;
  Trace step;
  std::optional<Profile> profile;  ///< older runs have none, and so no prediction
  Plan plan;
  Simulation predicted;

  explicit Measured(const std::filesystem::path& folder)
      : file(read_plan(folder / kPlanFile)), trace(read_chrome_trace(folder / kTraceFile)), step(typical_step(trace)) {
    if (!std::filesystem::exists(folder / kProfileFile)) return;
    profile = read_profile(folder / kProfileFile);
    PlanResult result = make_plan(*profile, file.options, file.recipe);
    plan = std::move(result.plan);
    predicted = std::move(result.simulation);
  }
};

RunTimeline::RunTimeline(QWidget* parent)
    : QWidget(parent),
      timeline_(new TimelineView),
      note_(make_note()),
      errors_(make_table(tr("Error per stage"))),
      verdict_(new QLabel),
      replan_(new QPushButton),
      adopt_(new QPushButton(tr("Continue Under This Plan"))),
      edit_(new QPushButton(tr("Open in Editor"))) {
  errors_->setObjectName("stage_errors");
  verdict_->setObjectName("verdict");
  verdict_->setTextFormat(Qt::PlainText);
  verdict_->setWordWrap(true);
  verdict_->setAlignment(Qt::AlignTop);
  replan_->setObjectName("replan");
  adopt_->setObjectName("adopt");
  adopt_->setToolTip(tr("Stop after this step, and go on from its checkpoint"));
  make_primary(adopt_);
  edit_->setObjectName("edit_replanned");
  edit_->setToolTip(tr("Edit the plan under the corrected costs"));
  auto* buttons = new QHBoxLayout;
  for (QPushButton* button : {replan_, adopt_, edit_}) buttons->addWidget(button);
  buttons->addStretch();
  auto* advice = new QWidget;
  auto* advice_column = new QVBoxLayout(advice);
  advice_column->setContentsMargins(12, 4, 12, 10);
  advice_column->addWidget(verdict_, 1);
  advice_column->addLayout(buttons);
  auto* grid = new QGridLayout(this);
  grid->setContentsMargins({});
  grid->setSpacing(4);
  grid->addWidget(make_card(tr("Timeline"), note_, timeline_), 0, 0, 1, 2);
  grid->addWidget(make_card(tr("Error per stage"), make_note(tr("of its passes in one step")), errors_), 1, 0);
  grid->addWidget(make_card(tr("A better plan"), make_note(), advice), 1, 1);
  grid->setRowStretch(0, 1);
  errors_->setMaximumHeight(9 * fontMetrics().height());
  for (const int column : {0, 1}) grid->setColumnStretch(column, 1);

  connect(replan_, &QPushButton::clicked, this, &RunTimeline::replan);
  connect(edit_, &QPushButton::clicked, this, [this] {
    const auto result = result_;  // kept while the window asks about unsaved edits
    emit open_requested(result->file, result->profile, run_->name());
  });
  connect(adopt_, &QPushButton::clicked, this, [this] {
    try {
      run_->switch_to(result_->file);
      offer(nullptr, tr("The run goes on under the new plan, from a checkpoint."));
    } catch (const InputError& error) {
      emit failed(message_of(error));
    }
  });
  take(nullptr);
}

void RunTimeline::show_run(Run* run) {
  const int attempt = run != nullptr ? run->status().attempt : 0;
  if (run != run_ || attempt != attempt_) {
    loader_.cancel();
    planner_.cancel();
    run_ = run;
    attempt_ = attempt;
    loaded_ = {};
    wanted_ = planning_ = false;
    take(nullptr, tr("No step has been measured yet"));
    offer(nullptr,
          tr("Correct each stage's costs by what was measured, and plan again. The batch and the micro-batches "
             "stay, so the weights come out the same."));
  }
  if (isVisible()) load();
}

void RunTimeline::showEvent(QShowEvent* /*event*/) { load(); }

void RunTimeline::load() {
  if (!run_) return;
  const QDateTime written = QFileInfo(QDir(run_->folder()), kTraceFile).lastModified();
  if (std::exchange(loaded_, written) == written || !written.isValid()) return;
  loading_ = true;
  loader_.ask(
      [folder = run_->folder().toStdString()](const std::stop_token&) {
        return std::make_shared<const Measured>(folder);
      },
      [this](const auto& measured) { take(measured); }, [this](const QString& message) { take(nullptr, message); });
}

void RunTimeline::take(const std::shared_ptr<const Measured>& measured, const QString& instead) {
  measured_ = measured;
  loading_ = false;
  const bool both = measured && measured->profile;
  replan_->setEnabled(both && !planning_);
  timeline_->setVisible(measured != nullptr);
  QList<QStringList> rows;
  if (both) {
    const Simulation& predicted = measured->predicted;
    const double seconds = length_of(measured->step);
    std::vector tracks{TimelineTrack::of({measured, &predicted.trace}, predicted.step_seconds, measured->plan),
                       TimelineTrack::of({measured, &measured->step}, seconds, measured->plan)};
    tracks[0].heading = tr("Predicted");
    tracks[1].heading = tr("Measured");
    timeline_->show_tracks(tracks);
    note_->setText(tr("predicted %1 · measured %2 (%3)")
                       .arg(seconds_text(predicted.step_seconds), seconds_text(seconds),
                            error_text(seconds, predicted.step_seconds)));
    const int stages = count_of(predicted.stage_loads);
    const int micro_batches = predicted.traced_micro_batches;
    const auto expected = pass_seconds(predicted.trace, stages, micro_batches);
    const auto found = pass_seconds(measured->trace, stages, micro_batches);
    for (int stage = 0; stage < stages; ++stage) {
      const PassSeconds &is = found[stage], &was = expected[stage];
      rows.append({QString::number(stage), seconds_text(was.total()), seconds_text(is.total()),
                   error_text(is.total(), was.total()), error_text(is.forward, was.forward),
                   error_text(is.all_backward(), was.all_backward())});
    }
  } else if (measured) {
    timeline_->show_tracks({{{measured, &measured->step}, length_of(measured->step)}});
    note_->setText(tr("measured; this run keeps no profile to predict from"));
  } else {
    note_->setText(instead);
  }
  fill_table(errors_, {tr("Stage"), tr("Predicted"), tr("Measured"), tr("Error"), tr("Forward"), tr("Backward")}, rows);
  if (wanted_) replan();
}

void RunTimeline::replan() {
  // What is on show may be from before the view was last left.
  load();
  wanted_ = !measured_ || loading_;
  if (wanted_ || !measured_->profile || std::exchange(planning_, true)) return;
  setFocus();  // which the button would pass to any widget when it is switched off
  offer(nullptr, tr("Planning…"));
  const auto answer = [this](const std::shared_ptr<const Replanning>& result, const QString& failure = {}) {
    planning_ = false;
    offer(result, result ? verdict(*result) : failure);
    if (adopt_->isVisible() && hasFocus()) adopt_->setFocus();
  };
  planner_.ask(
      [it = measured_](const std::stop_token& stop) {
        return std::make_shared<const Replanning>(stagecraft::replan(it->file, *it->profile, it->trace, stop));
      },
      answer, [answer](const QString& failure) { answer(nullptr, failure); });
}

QString RunTimeline::verdict(const Replanning& result) const {
  const QString now = seconds_text(result.current_seconds);
  if (result.gain() < kWorthwhileGain) {
    return tr("Under the corrected costs this plan is predicted to take %1 a step, and the planner finds none that is "
              "clearly faster.")
        .arg(now);
  }
  const Plan& plan = result.best.plan;
  QStringList nodes;
  QStringList replicas;
  for (int stage = 0; stage < count_of(plan.stages); ++stage) {
    nodes << QString::number(std::ranges::count(plan.stage_of, stage));
    replicas << QString::number(plan.stages[stage].replicas);
  }
  return tr("Predicted under the corrected costs: %1 a step instead of %2 (%3).\nNodes per stage: %4 · replicas: %5 · "
            "schedule: %6")
      .arg(seconds_text(result.best.simulation.step_seconds), now, signed_percent(-result.gain()), nodes.join(" + "),
           replicas.join(" + "), QString::fromStdString(plan.schedule));
}

void RunTimeline::offer(const std::shared_ptr<const Replanning>& result, const QString& text) {
  result_ = result;
  verdict_->setText(text);
  replan_->setText(result ? tr("Again") : tr("Re-plan from This Run"));
  replan_->setEnabled(measured_ && measured_->profile && !planning_);
  edit_->setVisible(result != nullptr);
  adopt_->setVisible(result && result->gain() >= kWorthwhileGain && run_->phase() != Run::Phase::finished);
}

QList<Figure> RunTimeline::figures() const { return measured_ ? QList{timeline_->figure()} : QList<Figure>(); }

}  // namespace stagecraft::gui
