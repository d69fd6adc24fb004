#include "app/gui/pages/monitor/all_runs.h"

#include <QHeaderView>
#include <QLineEdit>
#include <QPushButton>
#include "app/gui/common/wording.h"
#include "app/gui/pages/monitor/run_summary.h"
#include "app/gui/widgets/card.h"
#include "app/gui/widgets/tables.h"

namespace stagecraft::gui {
namespace {

constexpr int kKeyRole = Qt::UserRole, kFolderRole = Qt::UserRole + 1;

/// Sorts by its number, if it has one.
class RunCell : public QTableWidgetItem {
 public:
  bool operator<(const QTableWidgetItem& other) const override {
    if (data(kKeyRole).isNull() && other.data(kKeyRole).isNull()) return text().localeAwareCompare(other.text()) < 0;
    const auto key = [](const QTableWidgetItem& it) {
      return it.data(kKeyRole).isNull() ? qInf() : it.data(kKeyRole).toDouble();
    };
    return key(*this) < key(other);
  }
};

}  // namespace

AllRuns::AllRuns(RunList& runs, QWidget* parent)
    : QWidget(parent), runs_(runs), filter_(new QLineEdit), table_(make_table(tr("All runs"))) {
  on_card(this);
  filter_->setObjectName("run_filter");
  filter_->setAccessibleName(tr("Filter"));
  filter_->setPlaceholderText(tr("Filter by any words"));
  filter_->setClearButtonEnabled(true);
  auto* back = new QPushButton(tr("Show the Run"));
  back->setObjectName("leave_table");
  table_->setObjectName("all_runs");
  table_->setColumnCount(kColumns);
  table_->setHorizontalHeaderLabels({tr("Name"), tr("Note"), tr("State"), tr("Model"), tr("Started"), tr("Steps"),
                                     tr("Loss"), tr("Accuracy"), tr("Samples/s"), tr("Learning rate"), tr("Batch"),
                                     tr("Devices")});
  table_->setSelectionMode(QAbstractItemView::SingleSelection);
  table_->setEditTriggers(QAbstractItemView::DoubleClicked | QAbstractItemView::EditKeyPressed);
  QHeaderView* header = table_->horizontalHeader();
  header->setStretchLastSection(false);
  header->setSortIndicator(kStarted, Qt::DescendingOrder);
  header->setSortIndicatorShown(true);
  auto* row = new QHBoxLayout;
  row->setContentsMargins(12, 8, 12, 4);
  row->setSpacing(12);
  row->addWidget(make_heading(tr("All runs")));
  row->addWidget(filter_, 1);
  row->addWidget(make_note(tr("Double-click a name or a note to change it.")), 1);
  row->addWidget(back);
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins({});
  column->addLayout(row);
  column->addWidget(table_, 1);
  setFocusProxy(filter_);

  const auto leave = [this] {
    if (Run* run = run_at(table_->currentRow())) emit chosen(*run);
    emit closed();
  };
  connect(back, &QPushButton::clicked, this, leave);
  connect(table_, &QTableWidget::cellDoubleClicked, this, [leave](int /*row*/, int cell) {
    if (cell > kNote) leave();
  });
  connect(header, &QHeaderView::sortIndicatorChanged, this, &AllRuns::show_runs);
  connect(filter_, &QLineEdit::textChanged, this, &AllRuns::apply_filter);
  connect(table_, &QTableWidget::itemChanged, this, [this](const QTableWidgetItem* item) {
    if (!filling_) store(*item);
  });
  connect(&runs, &RunList::listed, this, &AllRuns::show_runs);
  connect(&runs, &RunList::changed, this, &AllRuns::show_runs);
}

void AllRuns::showEvent(QShowEvent* /*event*/) {
  show_runs();
  table_->resizeColumnsToContents();
  // Qt leaves room for the sort arrow beside each heading, which pushes the last columns off a laptop's screen.
  for (int column = kSteps; column < kColumns; ++column)
    table_->setColumnWidth(column, table_->columnWidth(column) - fontMetrics().height());
  const int rest = width() - table_->horizontalHeader()->length() + table_->columnWidth(kNote) - 14;
  table_->setColumnWidth(kNote, std::max(rest, 8 * fontMetrics().height()));
}

Run* AllRuns::run_at(int row) const {
  if (row < 0) return nullptr;
  const auto found =
      std::ranges::find(runs_.runs(), table_->item(row, kName)->data(kFolderRole).toString(), &Run::folder);
  return found == runs_.runs().end() ? nullptr : *found;
}

void AllRuns::show_runs() {
  if (!isVisible() || std::exchange(filling_, true)) return;
  QList<Run*> unlisted = runs_.runs();
  for (int row = table_->rowCount() - 1; row >= 0; --row) {
    Run* run = run_at(row);
    unlisted.removeOne(run) ? fill_row(row, *run) : table_->removeRow(row);
  }
  for (const Run* run : std::as_const(unlisted)) {
    table_->insertRow(0);
    for (int column = 0; column < kColumns; ++column) table_->setItem(0, column, new RunCell);
    fill_row(0, *run);
  }
  table_->sortItems(table_->horizontalHeader()->sortIndicatorSection(),
                    table_->horizontalHeader()->sortIndicatorOrder());
  filling_ = false;
  apply_filter();
}

void AllRuns::fill_row(int row, const Run& run) {
  const auto put = [&](Column column, const QString& text, std::optional<double> key = {}) {
    QTableWidgetItem* item = table_->item(row, column);
    item->setText(text);
    item->setData(kKeyRole, key && std::isfinite(*key) ? QVariant(*key) : QVariant());
    item->setFlags(item->flags().setFlag(Qt::ItemIsEditable, column <= kNote));
  };
  const auto put_number = [&](Column column, std::optional<double> number,
                              const std::function<QString(double)>& text = number_text) {
    put(column, number ? text(*number) : "–", number);
  };
  const std::optional<StepMetrics>& latest = run.latest();
  const Settings plan = run.plan().value_or(Settings());
  put(kName, run.name());
  put(kNote, QString::fromStdString(run.label().note));
  put(kState, run.phase_text());
  put(kModel, QFileInfo(QString::fromStdString(plan.model)).fileName());
  put(kStarted, run.created().toString("yyyy-MM-dd HH:mm"), static_cast<double>(run.created().toMSecsSinceEpoch()));
  put_number(kSteps, static_cast<double>(run.steps_done()));
  put_number(kLoss, latest ? std::optional(latest->loss) : std::nullopt);
  std::optional<double> accuracy = latest ? latest->test_accuracy : std::nullopt;
  if (run.history() && !run.history()->test_accuracy.empty())
    accuracy = run.history()->test_accuracy.points().back().y();
  put_number(kAccuracy, accuracy, [](double share) { return percent_text(share, 1); });
  put_number(kThroughput, latest ? std::optional(latest->samples_per_second) : std::nullopt, rate_text);
  put_number(kRate, run.plan() ? std::optional(plan.recipe.base_rate()) : std::nullopt);
  put_number(kBatch, plan.recipe.batch);
  put_number(kDevices, plan.options.devices);
  table_->item(row, kName)->setData(kFolderRole, run.folder());
  table_->item(row, kNote)->setToolTip(tooltip_text(run.name(), {table_->item(row, kNote)->text()}));
  table_->item(row, kState)->setForeground(phase_color(run, palette()));
}

void AllRuns::apply_filter() {
  const QStringList words = filter_->text().simplified().split(' ', Qt::SkipEmptyParts);
  for (int row = 0; row < table_->rowCount(); ++row) {
    QString all;
    for (int column = 0; column < kColumns; ++column) all += table_->item(row, column)->text() + ' ';
    table_->setRowHidden(
        row, std::ranges::any_of(words, [&](const QString& word) { return !all.contains(word, Qt::CaseInsensitive); }));
  }
}

void AllRuns::store(const QTableWidgetItem& item) {
  Run* run = run_at(item.row());
  if (run == nullptr) return;
  RunLabel label = run->label();
  (item.column() == kName ? label.name : label.note) = item.text().trimmed().toStdString();
  try {
    run->set_label(label);
  } catch (const InputError& error) {
    emit failed(message_of(error));
  }
  show_runs();
}

}  // namespace stagecraft::gui
