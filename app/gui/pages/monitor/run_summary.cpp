#include "app/gui/pages/monitor/run_summary.h"

#include <QHeaderView>
#include <QProgressBar>
#include <QScrollBar>
#include <QTableWidget>

#include "app/gui/pages/monitor/run_tables.h"
#include "app/gui/widgets/card.h"
#include "app/gui/widgets/tables.h"
#include "core/base/indices.h"

namespace stagecraft::gui {
namespace {

constexpr int kProgressSteps = 1000;
constexpr int kMostRows = 5;

void set_color(QLabel* label, const QColor& color) {
  QPalette colors = label->palette();
  colors.setColor(label->foregroundRole(), color);
  label->setPalette(colors);
}

}  // namespace

QString progress_text(const Run& run) {
  if (run.status().total_steps == 0) return run.phase_text();
  return RunSummary::tr("%1 · step %L2 of %L3")
      .arg(run.phase_text())
      .arg(run.steps_done())
      .arg(run.status().total_steps);
}

QColor phase_color(const Run& run, const QPalette& palette) {
  if (run.phase() == Run::Phase::unreachable) return muted_color(palette);
  if (run.active()) return accent_color(palette);
  if (run.phase() == Run::Phase::finished) return good_color(palette);
  return run.phase() == Run::Phase::stopped ? muted_color(palette) : error_color(palette);
}

RunSummary::RunSummary(const QList<QWidget*>& controls, QWidget* parent)
    : QWidget(parent),
      name_(make_note()),
      state_(make_note()),
      progress_(new QProgressBar),
      error_(make_note()),
      tiles_(new QWidget),
      comparison_(make_table(tr("Differences between the runs"))) {
  on_card(this);
  name_->setFont(scaled(font(), 1.15, QFont::Bold));
  set_color(name_, text_color(palette()));
  state_->setObjectName("run_state");
  state_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  progress_->setAccessibleName(tr("Progress of the run"));
  progress_->setTextVisible(false);
  progress_->setFixedHeight(4);
  progress_->setRange(0, kProgressSteps);
  error_->setObjectName("run_error");
  error_->setWordWrap(true);
  error_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  error_->setMaximumHeight(5 * fontMetrics().lineSpacing());
  set_color(error_, error_color(palette()));
  comparison_->setObjectName("comparison");
  comparison_->setSelectionMode(QAbstractItemView::NoSelection);

  (new QHBoxLayout(tiles_))->setContentsMargins({});
  loss_ = add_tile("run_loss", tr("Loss"));
  accuracy_ = add_tile("run_accuracy", tr("Test accuracy"));
  rate_ = add_tile("run_rate", tr("Learning rate"));
  throughput_ = add_tile("run_throughput", {});
  tokens_ = add_tile("run_tokens", tr("Tokens/s"));
  time_ = add_tile("run_time", {});

  auto* head = new QHBoxLayout;
  head->addWidget(name_);
  head->addSpacing(6);
  head->addWidget(state_, 1);
  for (QWidget* control : controls) head->addWidget(control);
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins(12, 8, 12, 8);
  column->setSpacing(8);
  column->addLayout(head);
  for (QWidget* part : std::initializer_list<QWidget*>{progress_, error_, tiles_, comparison_}) column->addWidget(part);
  column->insertWidget(column->indexOf(tiles_), offers_, 0, Qt::AlignLeft);
}

RunSummary::Tile RunSummary::add_tile(const char* name, const QString& caption) {
  const Tile tile{make_note(caption), new QLabel};
  tile.caption->setFont(scaled(font(), 0.9));
  tile.value->setFont(scaled(font(), 1.45));
  tile.value->setObjectName(name);
  auto* column = new QVBoxLayout;
  column->setSpacing(0);
  for (QLabel* label : {tile.caption, tile.value}) {
    label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    column->addWidget(label);
  }
  static_cast<QHBoxLayout*>(tiles_->layout())->addLayout(column, caption.isEmpty() ? 3 : 2);
  return tile;
}

void RunSummary::show_tiles(const Run& run) {
  const History& history = *run.history();
  const std::optional<StepMetrics>& latest = run.latest();
  const double pace = history.step_seconds();
  const bool goes_on = run.active() && run.phase() != Run::Phase::stopping;
  for (const Tile& tile : {loss_, accuracy_, rate_, throughput_, time_}) tile.value->setText("–");
  time_.caption->setText(goes_on ? tr("Time left") : tr("Time taken"));
  const double predicted = run.predicted_throughput();
  throughput_.caption->setText(predicted > 0 ? tr("Samples/s (predicted: %1)").arg(rate_text(predicted))
                                             : tr("Samples/s"));
  loss_.caption->setText(latest && latest->loss_scale ? tr("Loss (scale: %L1)").arg(*latest->loss_scale, 0, 'g', 10)
                                                      : tr("Loss"));
  accuracy_.caption->setText(history.test_perplexity ? tr("Test perplexity") : tr("Test accuracy"));
  const bool has_tokens = latest && latest->tokens_per_second;
  for (QLabel* label : {tokens_.caption, tokens_.value}) label->setVisible(has_tokens);
  auto* row = static_cast<QHBoxLayout*>(tiles_->layout());
  row->setStretch(row->count() - 2, has_tokens ? 2 : 0);
  if (!latest || pace <= 0) return;
  if (goes_on && latest->data_wait_seconds.value_or(0) > latest->step_seconds / 4)
    throughput_.caption->setText(tr("Samples/s (waiting for data)"));

  loss_.value->setText(number_text(latest->loss));
  rate_.value->setText(number_text(latest->learning_rate));
  if (!history.test_accuracy.empty())
    accuracy_.value->setText(percent_text(history.test_accuracy.points().back().y(), 1));
  const double measured = (run.plan() ? run.plan()->recipe.batch.value_or(kDefaultBatch) : latest->samples) / pace;
  throughput_.value->setText(rate_text(measured) +
                             (predicted > 0 ? "  (" + signed_percent(measured / predicted - 1) + ')' : QString()));
  if (const auto tokens = latest->tokens_per_second)
    tokens_.value->setText(rate_text(*tokens * latest->step_seconds / pace));
  if (history.test_perplexity) accuracy_.value->setText(rate_text(*history.test_perplexity));
  const auto steps_left = static_cast<double>(run.status().total_steps - latest->step);
  time_.value->setText(
      QString::fromStdString(format_duration(goes_on ? std::max(steps_left, 0.0) * pace : latest->elapsed_seconds)));
}

void RunSummary::show_run(const Run& run, const QList<Run*>& compared, const QList<Offer>& offers) {
  name_->setText(run.name());
  QStringList state{progress_text(run)};
  if (const auto& remote = run.link().run()) state << tr("on %1").arg(QString::fromStdString(remote->target));
  if (!run.link().news().isEmpty()) state << run.link().news();
  if (!run.label().note.empty()) state << QString::fromStdString(run.label().note).simplified();
  state_->setText(state.join(" · "));
  set_color(state_, phase_color(run, palette()));
  const auto total = std::max<std::int64_t>(run.status().total_steps, 1);
  progress_->setValue(qRound(kProgressSteps * std::min(static_cast<double>(run.steps_done()) / total, 1.0)));
  error_->setText(run.error());
  set_color(error_, run.phase() == Run::Phase::unreachable ? muted_color(palette()) : error_color(palette()));
  error_->setVisible(!error_->text().isEmpty());
  QStringList offered;
  for (const Offer& offer : offers) offered << offer.text;
  if (std::exchange(offered_, offered) != offered) offers_->show_offers(offers);
  offers_->setVisible(!offers.isEmpty());
  tiles_->setVisible(compared.size() == 1);
  comparison_->setVisible(compared.size() > 1);
  if (compared.size() == 1) return show_tiles(run);

  const Table table = RunTables::comparison(compared);
  fill_table(comparison_, table.headings, table.rows);
  for (int row = 0; row < count_of(compared); ++row)
    comparison_->item(row, 0)->setData(Qt::DecorationRole, series_color(row));
  comparison_->resizeColumnToContents(0);
  const bool scrolls = comparison_->horizontalHeader()->length() > width() - 24;
  comparison_->setFixedHeight(comparison_->horizontalHeader()->sizeHint().height() +
                              std::min(count_of(compared), kMostRows) * comparison_->rowHeight(0) +
                              (scrolls ? comparison_->horizontalScrollBar()->sizeHint().height() : 0));
}

}  // namespace stagecraft::gui
