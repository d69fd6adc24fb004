#include "app/gui/pages/plan/problems_panel.h"

#include <QHeaderView>
#include <QVBoxLayout>

#include "app/gui/common/text.h"
#include "app/gui/widgets/colors.h"
#include "app/gui/widgets/controls.h"
#include "app/gui/widgets/plan_text.h"
#include "app/gui/widgets/tables.h"

namespace stagecraft::gui {

ProblemsPanel::ProblemsPanel(Document& document, Selection& selection, QWidget* parent)
    : AdvicePanel(document, parent), table_(new OfferTable(tr("Problems"), 1)) {
  table_->setObjectName("problems");
  setFocusProxy(table_);
  table_->horizontalHeader()->hide();
  table_->horizontalHeader()->setSectionResizeMode(0, QHeaderView::Stretch);
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins(8, 2, 0, 0);
  column->addWidget(table_);
  const auto select_cause = [this, &selection](int row) {
    if (row < 0 || row >= count_of(problems_) || !table_->hasFocus()) return;
    if (problems_[row].cause != Subject()) selection.select(problems_[row].cause);
  };
  connect(table_, &QTableWidget::currentCellChanged, this, select_cause);
  connect(table_, &QTableWidget::cellClicked, this, select_cause);
  list_problems();
}

QIcon ProblemsPanel::icon_of(Problem::Severity severity) const {
  switch (severity) {
    case Problem::Severity::error: return make_icon("blocked", error_color(palette()));
    case Problem::Severity::warning: return make_icon("error", series_color(1));
    case Problem::Severity::limit: return make_icon("clock", accent_color(palette()));
    case Problem::Severity::note: return make_icon("news", muted_color(palette()));
  }
  return {};
}

void ProblemsPanel::outdate() { list_problems(); }

void ProblemsPanel::list_problems() {
  problems_.clear();
  table_->setRowCount(0);
  if (!shown_) return;
  problems_ = find_problems(*shown_);
  for (const Problem& problem : problems_) {
    table_->add_row({message_text(problem.text)});
    table_->item(table_->rowCount() - 1, 0)->setIcon(icon_of(problem.severity));
  }
  if (problems_.empty()) {
    const double share = share_of(shown_->simulation.breakdown.work, shown_->simulation.step_seconds);
    table_->add_row(
        {tr("Nothing holds this plan back: the passes themselves take %1 of the step.").arg(percent_text(share))});
  }
  emit problems_changed();
}

void ProblemsPanel::refresh() {
  background_.start([this, snapshot = shown_, problems = problems_](const Background::Job& job) {
    for (int row = 0; row < count_of(problems); ++row) {
      if (const auto fix = best_fix(*snapshot, problems[row], job.stop()))
        job.post([this, row, fix] { offer(row, *fix); });
    }
    job.post([this] { finish(); });
  });
}

void ProblemsPanel::offer(int row, const Problem::Fix& fix) {
  const QString change = change_text(shown_->throughput_of(fix.plan, fix.step_seconds) / shown_->throughput() - 1);
  const QString text =
      problems_[row].goal == Problem::Goal::less_memory
          ? tr("%1 (%2, speed %3)").arg(message_text(fix.text), bytes_text(fix.peak_memory_bytes), change)
          : tr("%1 (speed %2)").arg(message_text(fix.text), change);
  table_->set_offer(row, text, [this, fix, snapshot = shown_] {
    if (snapshot == shown_) document_.adopt(message_text(fix.text), fix.plan);
  });
}

}  // namespace stagecraft::gui
