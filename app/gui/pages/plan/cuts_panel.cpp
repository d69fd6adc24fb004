#include "app/gui/pages/plan/cuts_panel.h"

#include <QHeaderView>
#include <QScopedValueRollback>
#include <QSplitter>

#include "app/gui/pages/plan/cut_diagram.h"
#include "app/gui/widgets/card.h"
#include "app/gui/widgets/plan_text.h"
#include "app/gui/widgets/tables.h"
#include "core/api/open.h"
#include "core/api/snapshot.h"
#include "core/planner/edits.h"

namespace stagecraft::gui {

/// A row per cut: its antichain, and for each number of stages the smallest bottleneck that reaches it.
class CutsPanel::Model : public QAbstractTableModel {
 public:
  explicit Model(CutsPanel& panel) : QAbstractTableModel(&panel), panel_(panel) {}

  void reset(const std::function<void()>& change) {
    beginResetModel();
    change();
    best_ = panel_.table_ ? panel_.table_->best_ends() : std::vector<int>();
    endResetModel();
  }
  int rowCount(const QModelIndex& parent) const override {
    return panel_.table_ && !parent.isValid() ? count_of(panel_.table_->states) : 0;
  }
  int columnCount(const QModelIndex& /*parent*/) const override { return 1 + count_of(best_); }

  QVariant headerData(int column, Qt::Orientation orientation, int role) const override {
    if (orientation != Qt::Horizontal) return {};
    if (role == Qt::DisplayRole)
      return column == 0 ? CutsPanel::tr("Cut after") : CutsPanel::tr("%n stage(s)", nullptr, column);
    if (role != Qt::ToolTipRole || column == 0) return {};
    return CutsPanel::tr("The smallest bottleneck with which this many stages hold the cut's nodes.");
  }

  QVariant data(const QModelIndex& index, int role) const override {
    const CutTable& table = *panel_.table_;
    const CutTable::State& state = table.states[index.row()];
    const int stage = index.column() - 1;
    const auto name_of = [&](int other) {
      return other == 0 ? QString("∅") : node_list(panel_.source_->dag(), table.states[other].antichain, 3);
    };
    if (stage < 0) {
      if (role == Qt::ToolTipRole) return tooltip_text(name_of(index.row()));
      return role == Qt::DisplayRole ? name_of(index.row()) : QVariant();
    }
    if (state.from[stage] < 0) return role == Qt::DisplayRole ? QString("–") : QVariant();
    const bool is_best = best_[stage] == index.row(), is_planned = table.ends[stage] == index.row();
    if (role == Qt::DisplayRole)
      return seconds_text(state.best[stage]) + (is_planned ? " ●" : "") + (is_best ? " ◆" : "");
    if (role == Qt::FontRole && (is_best || is_planned)) return scaled(panel_.font(), 1, QFont::Bold);
    if (role == Qt::ForegroundRole && is_best) return good_color(panel_.palette());
    if (role != Qt::ToolTipRole || stage == 0) return {};
    const int from = state.from[stage];
    return tooltip_text(
        seconds_text(state.best[stage]),
        {CutsPanel::tr("The last stage begins after %1.").arg(name_of(from)),
         CutsPanel::tr("The stages before it reach %1.").arg(seconds_text(table.states[from].best[stage - 1]))});
  }

 private:
  const CutsPanel& panel_;
  std::vector<int> best_;
};

CutsPanel::CutsPanel(Document& document, Selection& selection, QWidget* parent)
    : AdvicePanel(document, parent),
      selection_(selection),
      diagram_(new CutDiagram),
      model_(new Model(*this)),
      view_(new QTableView),
      note_(make_note()) {
  style_table(*view_, tr("Dynamic programming table"));
  view_->setObjectName("cut_table");
  setFocusProxy(diagram_);
  view_->setModel(model_);
  view_->setWordWrap(false);
  view_->setTextElideMode(Qt::ElideLeft);
  view_->setFont(scaled(font(), 0.92));
  view_->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 4);
  view_->horizontalHeader()->setDefaultSectionSize(fontMetrics().horizontalAdvance("88.8 ms ● ◆") + 14);
  view_->horizontalHeader()->setMinimumSectionSize(view_->horizontalHeader()->defaultSectionSize());
  note_->setFont(scaled(font(), 0.85));
  note_->setContentsMargins(12, 0, 12, 3);
  note_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  auto* halves = new QSplitter;
  halves->setObjectName("cut_halves");
  halves->addWidget(diagram_);
  halves->addWidget(view_);
  halves->setSizes({5400, 4600});
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins({});
  column->setSpacing(2);
  column->addWidget(halves, 1);
  column->addWidget(note_);

  connect(&selection, &Selection::selected_changed, this, &CutsPanel::follow_selection);
  connect(diagram_, &CutDiagram::hovered, this, [this](int state) { selection_.hover(subject_of(state)); });
  connect(diagram_, &CutDiagram::chosen, this, [this](int state) { selection_.select(subject_of(state)); });
  connect(diagram_, &CutDiagram::activated, this, &CutsPanel::move_boundary_to);
  connect(view_, &QTableView::activated, this, [this](const QModelIndex& index) { move_boundary_to(index.row()); });
  connect(view_->selectionModel(), &QItemSelectionModel::currentRowChanged, this, [this](const QModelIndex& index) {
    if (index.isValid() && !following_) selection_.select(subject_of(index.row()));
  });
}

Subject CutsPanel::subject_of(int state) const {
  if (state < 0 || !table_) return {};
  const Cut& cut = table_->states[state].cut;
  for (int boundary = 0; boundary + 1 < shown_->stage_count(); ++boundary) {
    if (cut_of(shown_->plan.stage_of, boundary) == cut) return Subject::of_boundary(boundary);
  }
  return Subject::of_cut(cut);
}

Cut CutsPanel::focus() const {
  const Cut cut = selection_.selected().cut_in(*shown_);
  return cut.empty() ? cut_of(shown_->plan.stage_of, 0) : cut;
}

// The old table stays up while only the plan changes, so that the view does not flicker.
void CutsPanel::outdate() {
  if (source_ && !same_nodes(source_->dag(), shown_->dag())) show_table(nullptr);
}

void CutsPanel::refresh() {
  if (!table_) note_->setText(tr("Filling the table…"));
  background_.start([this, snapshot = shown_, focus = focus()](const Background::Job& job) {
    job.post([this, table = std::make_shared<const CutTable>(make_cut_table(*snapshot, focus, job.stop()))] {
      show_table(table);
      finish();
    });
  });
}

void CutsPanel::show_table(const std::shared_ptr<const CutTable>& table) {
  model_->reset([&] {
    table_ = table;
    source_ = table ? shown_ : nullptr;
  });
  const int state = table ? std::max(table->find(focus()), 0) : -1;
  diagram_->show_table(source_, table, state);
  if (!table) return note_->clear();
  view_->horizontalHeader()->setSectionResizeMode(0, QHeaderView::Stretch);
  show_current(state);
  const int cuts = count_of(table->states) - 2;
  const QString scope = table->complete ? tr("All %Ln cut(s)", nullptr, cuts)
                                        : tr("%Ln cut(s), on the plan's path and near the selection", nullptr, cuts);
  note_->setText(tr("%1 · ● the plan, bottleneck %2 · ◆ the table's best, %3")
                     .arg(scope, seconds_text(std::ranges::max(shown_->simulation.stage_loads)),
                          seconds_text(table->states.back().best.back())));
  note_->setToolTip(tooltip_text(note_->text()));
}

void CutsPanel::follow_selection() {
  if (!table_ || selection_.selected() == Subject()) return;
  const int state = table_->find(focus());
  show_current(state);
  // A wide graph's table is made anew around a selection elsewhere, but stays still under a click on itself.
  if (state < 0 || (!table_->complete && !isAncestorOf(window()->focusWidget()))) refresh_soon();
}

void CutsPanel::show_current(int state) {
  const QScopedValueRollback guard(following_, true);
  diagram_->set_current(state);
  if (view_->currentIndex().row() == state) return;
  view_->setCurrentIndex(model_->index(state, 0));
  view_->scrollTo(view_->currentIndex(), QAbstractItemView::PositionAtCenter);
}

void CutsPanel::move_boundary_to(int state) {
  const Cut cut = table_->states[state].cut;
  const int boundary = nearest_boundary(shown_->plan.stage_of, cut);
  if (boundary < 0) return document_.split_at(cut);
  if (!document_.preview_boundary(boundary, cut)) return;
  document_.commit_preview();
  selection_.select(Subject::of_boundary(boundary));
}

}  // namespace stagecraft::gui
