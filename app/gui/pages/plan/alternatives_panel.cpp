#include "app/gui/pages/plan/alternatives_panel.h"

#include <QHeaderView>

#include <QKeyEvent>
#include "app/gui/common/wording.h"
#include "app/gui/widgets/card.h"
#include "app/gui/widgets/plan_text.h"
#include "app/gui/widgets/tables.h"
#include "core/api/open.h"
#include "core/api/plan_words.h"
#include "core/api/snapshot.h"
#include "core/base/error.h"
#include "core/planner/edits.h"

namespace stagecraft::gui {
namespace {

enum Column { kName, kLayout, kStep, kChange, kMemory, kReason, kColumns };

Settings open_request(const Snapshot& snapshot) {
  Settings request = request_of(snapshot);
  open_layout(request.options);
  return request;
}

}  // namespace

AlternativesPanel::AlternativesPanel(Document& document, QWidget* parent)
    : AdvicePanel(document, parent),
      table_(new OfferTable(tr("Alternatives"), kColumns)),
      note_(make_note()),
      why_(make_note()) {
  table_->setObjectName("alternatives");
  table_->setWordWrap(false);
  setFocusProxy(table_);
  table_->setHorizontalHeaderLabels(
      {tr("Plan"), tr("Layout"), tr("Step"), tr("Speed"), tr("Memory"), tr("Why not"), QString()});
  table_->horizontalHeader()->setSectionResizeMode(kLayout, QHeaderView::Stretch);
  note_->setAlignment(Qt::AlignCenter);
  note_->setWordWrap(true);
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins(8, 0, 0, 0);
  column->setSpacing(0);
  why_->setObjectName("why");
  why_->setWordWrap(true);
  why_->setContentsMargins(3, 2, 8, 2);
  column->addWidget(why_);
  column->addWidget(table_);
  column->addWidget(note_);
  table_->installEventFilter(this);
  connect(table_, &QTableWidget::itemSelectionChanged, this, &AlternativesPanel::preview);
  show_note({});
}

QString AlternativesPanel::name_of(Alternative::Kind kind) {
  switch (kind) {
    case Alternative::Kind::runner_up: return tr("Runner-up");
    case Alternative::Kind::one_device: return tr("One device");
    case Alternative::Kind::data_parallel: return tr("Data parallel");
    case Alternative::Kind::equal_layers: return tr("Equal layers");
    case Alternative::Kind::equal_parameters: return tr("Equal parameters");
    case Alternative::Kind::sharded: return tr("FSDP alone");
    case Alternative::Kind::megatron: return tr("Megatron's layout");
    case Alternative::Kind::pipeline: return tr("Plain pipeline");
  }
  return {};
}

void AlternativesPanel::preview() {
  const int row = table_->currentRow();
  if (row >= 0 && table_->hasFocus() && table_->selectionModel()->hasSelection())
    document_.preview_plan(alternatives_[row].plan, table_->item(row, kName)->text());
}

bool AlternativesPanel::eventFilter(QObject* /*table*/, QEvent* event) {
  const bool escapes = event->type() == QEvent::KeyPress && static_cast<QKeyEvent*>(event)->key() == Qt::Key_Escape;
  if ((escapes || event->type() == QEvent::FocusOut) && table_->selectionModel()->hasSelection()) {
    table_->clearSelection();
    document_.discard_preview();
  }
  return false;
}

// Moving a boundary, or adopting one of them, changes nothing that the planner was given.
bool AlternativesPanel::still_holds() const {
  if (!source_ || !shown_ || source_->measurement != shown_->measurement) return false;
  const auto given = [](const Snapshot& snapshot) {
    const auto [model, it, recipe, run] = open_request(snapshot);
    return std::tuple(it.devices, it.bandwidth, it.memory, it.speeds, it.pinned, it.module_cuts, it.objective,
                      it.sync_streams, it.overlap, it.framework, recipe);
  };
  return given(*source_) == given(*shown_);
}

void AlternativesPanel::show_note(const QString& text) {
  table_->setRowCount(0);
  table_->hide();
  why_->hide();
  note_->setText(text);
  note_->show();
}

void AlternativesPanel::outdate() {
  if (still_holds()) return list();
  show_note({});
}

void AlternativesPanel::refresh() {
  if (still_holds()) return finish();
  show_note(tr("Comparing plans…"));
  background_.start([this, snapshot = shown_](const Background::Job& job) {
    try {
      const Settings request = open_request(*snapshot);
      const auto report = [&](double share) {
        job.post([this, share] { note_->setText(tr("Comparing plans… %1").arg(percent_text(share))); });
      };
      PlanResult result = make_plan(snapshot->profile(), request.options, request.recipe, job.stop(), report);
      const Alternative choice{.plan = result.plan,
                               .step_seconds = result.simulation.step_seconds,
                               .peak_memory_bytes = std::ranges::max(result.simulation.peak_memory_bytes)};
      result.alternatives.insert(result.alternatives.begin(), choice);
      job.post([this, snapshot, found = result.alternatives] {
        source_ = snapshot;
        alternatives_ = found;
        list();
      });
    } catch (const InputError& error) {
      job.post([this, message = message_of(error)] { show_note(message); });
    }
    job.post([this] { finish(); });
  });
}

void AlternativesPanel::list() {
  const int current = table_->currentRow();
  note_->hide();
  table_->show();
  const Machine& machine = shown_->profile().machine;
  const Alternative& choice = alternatives_.front();
  const QString why = message_text(why_chosen(choice.plan, choice.step_seconds, alternatives_, machine));
  why_->setText(tr("The planner's choice: %1").arg(why));
  why_->setVisible(!why.isEmpty());
  table_->setRowCount(0);
  for (const Alternative& alternative : alternatives_) {
    const int row = table_->rowCount();
    const double change = shown_->throughput_of(alternative.plan, alternative.step_seconds) / shown_->throughput() - 1;
    table_->add_row({row == 0 ? tr("Planner's choice") : name_of(alternative.kind),
                     message_text(outline_of(alternative.plan)), seconds_text(alternative.step_seconds),
                     change_text(change), bytes_text(alternative.peak_memory_bytes),
                     message_text(drawback_of(alternative, machine))});

    table_->item(row, kChange)->setForeground(change_color(palette(), -change));
    const bool in_use = alternative.plan == shown_->plan;
    table_->set_offer(row, in_use ? tr("In use") : tr("Adopt"), [this, plan = alternative.plan, snapshot = shown_] {
      if (snapshot == shown_) document_.adopt(tr("Adopt Alternative"), plan);
    });
    table_->cellWidget(row, kColumns)->setEnabled(!in_use);
  }
  table_->setCurrentCell(current, kName, QItemSelectionModel::NoUpdate);
}

}  // namespace stagecraft::gui
