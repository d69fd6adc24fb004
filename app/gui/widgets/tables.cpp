#include "app/gui/widgets/tables.h"

#include <QHBoxLayout>
#include <QHeaderView>
#include <QKeyEvent>
#include <QPushButton>
#include <QStyledItemDelegate>

#include "app/gui/common/text.h"
#include "app/gui/widgets/colors.h"
#include "app/gui/widgets/controls.h"

namespace stagecraft::gui {

namespace {

class PaddedCells : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    return QStyledItemDelegate::sizeHint(option, index) + QSize(8, 6);
  }
};

/// Whole rows, no grid, and a Tab key that leaves the table.
void make_plain(QTableView& table, const QString& name) {
  table.setAccessibleName(name);
  table.setFrameShape(QFrame::NoFrame);
  table.setShowGrid(false);
  table.setTabKeyNavigation(false);
  table.setSelectionBehavior(QAbstractItemView::SelectRows);
  table.setEditTriggers(QAbstractItemView::NoEditTriggers);
  table.setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
  table.verticalHeader()->hide();
  table.horizontalHeader()->setHighlightSections(false);
  table.horizontalHeader()->setDefaultAlignment(Qt::AlignLeft | Qt::AlignVCenter);
}

}  // namespace

QTableWidget* make_table(const QString& name) {
  auto* table = new QTableWidget;
  make_plain(*table, name);
  table->setWordWrap(false);
  table->setAlternatingRowColors(true);
  table->verticalHeader()->setDefaultSectionSize(table->fontMetrics().height() + 9);
  QHeaderView* header = table->horizontalHeader();
  for (QWidget* part : std::initializer_list<QWidget*>{table, header})
    part->setProperty("padded", true);  // for the style
  header->setStretchLastSection(true);
  header->setFont(scaled(table->font(), 1, QFont::Bold));
  return table;
}

void fill_table(QTableWidget* table, const QStringList& headings, const QList<QStringList>& rows) {
  constexpr int kWidestColumn = 320;
  // A stretched column would keep the width that it had.
  table->horizontalHeader()->setStretchLastSection(false);
  table->setColumnCount(static_cast<int>(headings.size()));
  table->setHorizontalHeaderLabels(headings);
  table->setRowCount(static_cast<int>(rows.size()));
  for (int column = 0; column < table->columnCount(); ++column) {
    for (int row = 0; row < table->rowCount(); ++row) {
      if (table->item(row, column) == nullptr) table->setItem(row, column, new QTableWidgetItem);
      table->item(row, column)->setText(rows[row].value(column));
      table->item(row, column)->setToolTip(tooltip_text(headings[column], {rows[row].value(column)}));
    }
    const QAbstractItemView* view = table;
    const int needed = std::max(view->sizeHintForColumn(column), table->horizontalHeader()->sectionSizeHint(column));
    table->setColumnWidth(column, std::min(needed, kWidestColumn));
  }
  table->horizontalHeader()->setStretchLastSection(true);
}

void style_table(QTableView& table, const QString& name) {
  make_plain(table, name);
  table.setSelectionMode(QAbstractItemView::SingleSelection);
  table.setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
  table.verticalHeader()->setMinimumSectionSize(table.fontMetrics().height() + 4);
  table.verticalHeader()->setDefaultSectionSize(table.fontMetrics().height() + 10);
  table.horizontalHeader()->setSectionsClickable(false);
  QPalette colors = table.palette();
  colors.setColor(QPalette::ButtonText, muted_color(colors));
  table.horizontalHeader()->setPalette(colors);
}

OfferTable::OfferTable(const QString& name, int columns) : QTableWidget(0, columns + 1) {
  style_table(*this, name);
  horizontalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);
  setItemDelegate(new PaddedCells(this));
}

void OfferTable::add_row(const QStringList& cells) {
  const int row = rowCount();
  insertRow(row);
  for (int column = 0; column < cells.size(); ++column) {
    setItem(row, column, new QTableWidgetItem(cells[column]));
    item(row, column)->setToolTip(tooltip_text(cells[column]));
  }
  if (wordWrap()) resizeRowToContents(row);
}

void OfferTable::set_offer(int row, const QString& text, const std::function<void()>& accept) {
  auto* button = new QPushButton(text);
  button->setFocusPolicy(Qt::NoFocus);
  button->setFixedHeight(fontMetrics().height() + 7);
  // Queued, since accepting may clear the table, and the button with it.
  connect(button, &QPushButton::clicked, this, accept, Qt::QueuedConnection);
  auto* cell = new QWidget;
  auto* margins = new QHBoxLayout(cell);
  margins->setContentsMargins(6, 1, 8, 1);
  margins->addWidget(button);
  setCellWidget(row, columnCount() - 1, cell);
  resizeColumnToContents(columnCount() - 1);
  if (wordWrap()) resizeRowsToContents();
}

void OfferTable::keyPressEvent(QKeyEvent* event) {
  const QWidget* cell = cellWidget(currentRow(), columnCount() - 1);
  if (cell == nullptr || !is_enter(event->key())) return QTableWidget::keyPressEvent(event);
  cell->findChild<QPushButton*>()->click();
}

void OfferTable::resizeEvent(QResizeEvent* event) {
  QTableWidget::resizeEvent(event);
  if (wordWrap()) resizeRowsToContents();
}

}  // namespace stagecraft::gui
