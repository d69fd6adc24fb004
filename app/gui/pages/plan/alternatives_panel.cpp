#include "app/gui/pages/plan/alternatives_panel.h"

#include <QHeaderView>

#include "app/gui/common/wording.h"
#include "app/gui/widgets/card.h"
#include "app/gui/widgets/plan_text.h"
#include "app/gui/widgets/tables.h"
#include "core/api/open.h"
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
    : AdvicePanel(document, parent), table_(new OfferTable(tr("Alternatives"), kColumns)), note_(make_note()) {
  table_->setObjectName("alternatives");
  table_->setWordWrap(false);
  setFocusProxy(table_);
  table_->setHorizontalHeaderLabels(
      {tr("Plan"), tr("Layout"), tr("Step"), tr("Speed"), tr("Memory"), tr("Loses to"), QString()});
  table_->horizontalHeader()->setSectionResizeMode(kLayout, QHeaderView::Stretch);
  note_->setAlignment(Qt::AlignCenter);
  note_->setWordWrap(true);
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins(8, 0, 0, 0);
  column->addWidget(table_);
  column->addWidget(note_);
  show_note({});
}

QString AlternativesPanel::name_of(Alternative::Kind kind) {
  switch (kind) {
    case Alternative::Kind::runner_up: return tr("Runner-up");
    case Alternative::Kind::one_device: return tr("One device");
    case Alternative::Kind::data_parallel: return tr("Data parallel");
    case Alternative::Kind::equal_layers: return tr("Equal layers");
    case Alternative::Kind::equal_parameters: return tr("Equal parameters");
  }
  return {};
}

QString AlternativesPanel::reason_of(const Alternative& alternative) {
  switch (alternative.reason) {
    case Alternative::Reason::none: return {};
    case Alternative::Reason::memory: return tr("the memory limit");
    case Alternative::Reason::fewer_devices: return tr("idle devices");
    case Alternative::Reason::recomputation: return tr("recomputation");
    case Alternative::Reason::slower_passes: return tr("slower passes");
    case Alternative::Reason::imbalance: return tr("uneven loads");
    case Alternative::Reason::bubble: return tr("the bubble");
    case Alternative::Reason::transfers: return tr("transfers");
    case Alternative::Reason::reduction: return tr("reductions");
    case Alternative::Reason::update: return tr("the update");
    case Alternative::Reason::loading: return tr("loading data");
  }
  return {};
}

QString AlternativesPanel::layout_of(const Plan& plan) {
  std::vector<int> replicas;
  QStringList counts;
  for (const StageSettings& stage : plan.stages) counts << QString::number(replicas.emplace_back(stage.replicas));
  QString stages = tr("%n stage(s)", nullptr, count_of(plan.stages));
  if (std::ranges::max(replicas) > 1) stages += " ×" + (all_equal(replicas) ? counts.front() : counts.join('-'));
  QStringList parts{stages, tr("%n micro-batch(es)", nullptr, plan.micro_batches)};
  if (plan.stages.size() > 1) parts << QString::fromStdString(plan.schedule);
  const int streams =
      std::max(plan.stage_streams, std::ranges::max(plan.stages, {}, &StageSettings::layer_streams).layer_streams);
  if (streams > 1) parts << tr("%n stream(s)", nullptr, streams);
  if (std::ranges::any_of(plan.stages, &StageSettings::recompute)) parts << tr("recomputation");
  return parts.join(", ");
}

// Moving a boundary, or adopting one of them, changes nothing that the planner was given.
bool AlternativesPanel::still_holds() const {
  if (!source_ || !shown_ || source_->measurement != shown_->measurement) return false;
  const auto given = [](const Snapshot& snapshot) {
    const auto [model, it, recipe, run] = open_request(snapshot);
    return std::tuple(it.devices, it.bandwidth, it.memory, it.speeds, it.pinned, it.module_cuts, it.objective,
                      it.sync_streams, it.overlap, recipe);
  };
  return given(*source_) == given(*shown_);
}

void AlternativesPanel::show_note(const QString& text) {
  table_->setRowCount(0);
  table_->hide();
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
  table_->setRowCount(0);
  for (const Alternative& alternative : alternatives_) {
    const int row = table_->rowCount();
    const double change = shown_->throughput_of(alternative.plan, alternative.step_seconds) / shown_->throughput() - 1;
    table_->add_row({row == 0 ? tr("Planner's choice") : name_of(alternative.kind), layout_of(alternative.plan),
                     seconds_text(alternative.step_seconds), change_text(change),
                     bytes_text(alternative.peak_memory_bytes), reason_of(alternative)});
    table_->item(row, kChange)->setForeground(change_color(palette(), -change));
    const bool in_use = alternative.plan == shown_->plan;
    table_->set_offer(row, in_use ? tr("In use") : tr("Adopt"), [this, plan = alternative.plan, snapshot = shown_] {
      if (snapshot == shown_) document_.adopt(tr("Adopt Alternative"), plan);
    });
    table_->cellWidget(row, kColumns)->setEnabled(!in_use);
  }
  table_->setCurrentCell(current, kName);
}

}  // namespace stagecraft::gui
