#include "app/gui/pages/monitor/runs_page.h"

#include <QMenu>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QScrollBar>
#include <QSplitter>
#include <QStackedWidget>
#include <QTabWidget>
#include <QTableWidget>
#include <QToolButton>

#include "app/gui/pages/monitor/all_runs.h"
#include "app/gui/pages/monitor/run_plots.h"
#include "app/gui/pages/monitor/run_summary.h"
#include "app/gui/pages/monitor/run_tables.h"
#include "app/gui/pages/monitor/run_timeline.h"
#include "app/gui/widgets/card.h"
#include "app/gui/widgets/controls.h"
#include "app/gui/widgets/entry_list.h"
#include "app/gui/widgets/tables.h"
#include "core/base/indices.h"

namespace stagecraft::gui {

RunsPage::RunsPage(RunList& runs, QAction* train, QAction* open_run, QWidget* parent)
    : QWidget(parent),
      runs_(runs),
      actions_(runs, this),
      list_(new EntryList(tr("Runs"))),
      splitter_(new QSplitter),
      forms_(new QStackedWidget),
      views_(new QStackedWidget),
      tabs_(new QTabWidget),
      plots_(new RunPlots),
      timeline_(new RunTimeline),
      devices_(make_table(tr("Devices"))),
      settings_(make_table(tr("Settings"))),
      log_(new QPlainTextEdit) {
  list_->setObjectName("runs");
  list_->setSelectionMode(QAbstractItemView::SingleSelection);
  list_->setContextMenuPolicy(Qt::ActionsContextMenu);
  list_->addActions(actions_.others);
  QWidget* side = make_card(tr("Runs"), make_note(tr("tick to compare")), list_);
  auto* foot = new QHBoxLayout;
  foot->setContentsMargins(12, 4, 12, 10);
  foot->setSpacing(6);
  auto* as_table = new QPushButton(tr("Table"));
  as_table->setObjectName("as_table");
  as_table->setToolTip(tr("Sort and filter all runs, name them and add notes"));
  foot->addWidget(as_table);
  foot->addWidget(make_button(open_run));
  static_cast<QBoxLayout*>(side->layout())->addLayout(foot);

  QWidget* empty = on_card(new QWidget);
  auto* invitation = new QVBoxLayout(empty);
  QPushButton* start = make_button(train);
  start->setObjectName({});
  make_primary(start);
  invitation->addStretch();
  invitation->addWidget(make_note(tr("No runs yet. Train the plan, or open the folder of a run started elsewhere.")), 0,
                        Qt::AlignCenter);
  invitation->addWidget(start, 0, Qt::AlignCenter);
  invitation->addStretch();
  views_->addWidget(empty);
  views_->addWidget(make_views());

  splitter_->addWidget(side);
  splitter_->addWidget(views_);
  splitter_->setChildrenCollapsible(false);
  splitter_->setStretchFactor(1, 1);
  splitter_->setSizes({fontMetrics().horizontalAdvance("mobilenet_v2-20250101-120000") + 50, 600});
  auto* layout = new QHBoxLayout(this);
  layout->setContentsMargins({});
  layout->addWidget(forms_);
  auto* table = new AllRuns(runs);
  forms_->addWidget(splitter_);
  forms_->addWidget(table);
  connect(as_table, &QPushButton::clicked, table, [this, table] {
    forms_->setCurrentWidget(table);
    table->setFocus();
  });
  connect(table, &AllRuns::chosen, this, &RunsPage::select);
  connect(table, &AllRuns::closed, forms_, [this] { forms_->setCurrentWidget(splitter_); });
  connect(table, &AllRuns::failed, this, &RunsPage::failed);

  connect(&runs, &RunList::listed, this, &RunsPage::fill_list);
  connect(&runs, &RunList::changed, this, [this](Run& run) {
    show_entry(run);
    if (shown().contains(&run)) show_runs();
  });
  connect(list_, &QListWidget::currentRowChanged, this, [this] {
    plots_->fit();
    show_runs();
    emit selection_changed();
  });
  connect(list_->model(), &QAbstractItemModel::dataChanged, this,
          [this](const QModelIndex&, const QModelIndex&, const QList<int>& roles) {
            if (roles.contains(Qt::CheckStateRole)) show_runs();
          });
  connect(tabs_, &QTabWidget::currentChanged, this, &RunsPage::show_runs);
  connect(actions_.replan, &QAction::triggered, this, [this] {
    tabs_->setCurrentWidget(timeline_);
    timeline_->replan();
  });
  fill_list();
}

QWidget* RunsPage::make_views() {
  QToolButton* more = make_more_button(tr("More"));
  auto* menu = new QMenu(more);
  menu->addActions(QList{actions_.replan} + actions_.others);
  connect(more, &QToolButton::clicked, menu,
          [more, menu] { menu->popup(more->mapToGlobal(more->rect().bottomLeft())); });
  QPushButton* remote = make_button(actions_.remote);
  remote->hide();
  connect(actions_.remote, &QAction::changed, remote,
          [this, remote] { remote->setVisible(actions_.remote->isVisible()); });
  summary_ = new RunSummary({remote, make_button(actions_.pause), make_button(actions_.stop), more});

  devices_->setObjectName("run_devices");
  settings_->setObjectName("run_settings");
  log_->setObjectName("run_log");
  log_->setAccessibleName(tr("Log"));
  log_->setPlaceholderText(tr("This run has no log."));
  log_->setReadOnly(true);
  log_->setFrameShape(QFrame::NoFrame);
  log_->document()->setDocumentMargin(10);
  log_->setFont(fixed_font(font().pointSizeF()));
  tabs_->setObjectName("run_tabs");
  tabs_->setDocumentMode(true);
  tabs_->setAccessibleName(tr("Views of the run"));
  tabs_->tabBar()->setAccessibleName(tabs_->accessibleName());
  tabs_->addTab(plots_, tr("Metrics"));
  tabs_->addTab(timeline_, tr("Timeline"));
  tabs_->addTab(devices_, tr("Devices"));
  tabs_->addTab(settings_, tr("Settings"));
  tabs_->addTab(log_, tr("Log"));

  auto* views = new QWidget;
  auto* column = new QVBoxLayout(views);
  column->setContentsMargins({});
  column->setSpacing(2);
  column->addWidget(summary_);
  column->addWidget(tabs_, 1);
  return views;
}

Run* RunsPage::selected() const { return listed_.value(list_->currentRow()); }

QList<Run*> RunsPage::shown() const {
  QList<Run*> runs;
  for (int row = 0; row < count_of(listed_); ++row) {
    if (row == list_->currentRow() || list_->item(row)->checkState() == Qt::Checked) runs.prepend(listed_[row]);
  }
  return runs;
}

void RunsPage::select(const Run& run) {
  forms_->setCurrentWidget(splitter_);
  list_->setCurrentRow(static_cast<int>(listed_.indexOf(&run)));
  if (opened_failure_ != &run) tabs_->setCurrentWidget(plots_);
}

void RunsPage::fill_list() {
  const Run* current = selected();
  QList<Run*> ticked;
  for (int row = 0; row < count_of(listed_); ++row) {
    if (list_->item(row)->checkState() == Qt::Checked) ticked << listed_[row];
  }
  {
    const QSignalBlocker quiet(list_);
    listed_.clear();
    list_->clear();
    for (Run* run : runs_.runs())
      list_->add(run->name(), {})->setCheckState(ticked.contains(run) ? Qt::Checked : Qt::Unchecked);
    listed_ = runs_.runs();
    for (const Run* run : std::as_const(listed_)) show_entry(*run);
    list_->setCurrentRow(static_cast<int>(std::max<qsizetype>(listed_.indexOf(current), 0)));
  }
  show_runs();
}

void RunsPage::show_entry(const Run& run) {
  if (QListWidgetItem* item = list_->item(static_cast<int>(listed_.indexOf(&run)))) {
    item->setText(run.name());
    EntryList::set_detail(*item, progress_text(run), phase_color(run, palette()));
  }
}

void RunsPage::showEvent(QShowEvent* /*event*/) { show_runs(); }

void RunsPage::show_runs() {
  if (count_of(listed_) != list_->count()) return;  // while it is being filled
  Run* run = selected();
  actions_.aim_at(run);
  timeline_->show_run(run);
  views_->setCurrentIndex(run != nullptr ? 1 : 0);
  if (run == nullptr || !isVisible()) return;
  const QList<Run*> runs = shown();
  for (Run* each : std::as_const(listed_)) each->watch(runs.contains(each));
  QList<Offer> offers = actions_.offers();
  if (!offers.isEmpty()) offers.append({tr("Show the Log"), [this] { tabs_->setCurrentWidget(log_); }});
  summary_->show_run(*run, runs, offers);
  plots_->show_runs(runs);
  // With no step to plot, the log is all that there is to see.
  const Run* failure = run->phase() == Run::Phase::failed && run->steps_done() == 0 && runs.size() == 1 ? run : nullptr;
  if (std::exchange(opened_failure_, failure) != failure)
    tabs_->setCurrentIndex(failure != nullptr ? tabs_->indexOf(log_) : 0);
  show_tab(*run);
}

void RunsPage::show_tab(const Run& run) {
  const auto fill = [](QTableWidget* view, const Table& table) { fill_table(view, table.headings, table.rows); };
  if (tabs_->currentWidget() == settings_) fill(settings_, RunTables::settings(run));
  if (tabs_->currentWidget() == devices_) {
    if (!nvml_ && run.active() && !run.status().gpus.empty()) nvml_.emplace();
    fill(devices_, RunTables::devices(run, nvml_ ? &*nvml_ : nullptr));
  }
  if (tabs_->currentWidget() != log_) return;
  const QString text = run.log();
  if (text == log_->toPlainText()) return;
  QScrollBar* bar = log_->verticalScrollBar();
  const bool at_end = bar->value() == bar->maximum();
  const int position = bar->value();
  log_->setPlainText(text);
  bar->setValue(at_end ? bar->maximum() : position);
}

QList<Figure> RunsPage::figures() const {
  return selected() != nullptr ? plots_->figures() + timeline_->figures() : QList<Figure>();
}

QByteArray RunsPage::save_layout() const { return splitter_->saveState(); }

void RunsPage::restore_layout(const QByteArray& layout) { splitter_->restoreState(layout); }

}  // namespace stagecraft::gui
