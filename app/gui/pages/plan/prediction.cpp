#include "app/gui/pages/plan/prediction.h"

#include <QGridLayout>
#include "app/gui/common/wording.h"
#include "app/gui/widgets/card.h"
#include "app/gui/widgets/memory_parts.h"
#include "app/gui/widgets/plan_text.h"
#include "core/estimate/trust.h"
#include "core/planner/headroom.h"
#include "core/planner/totals.h"

namespace stagecraft::gui {
namespace {

void color_text(QLabel& label, const QColor& color) {
  if (label.palette().color(label.foregroundRole()) == color) return;
  QPalette colors = label.palette();
  colors.setColor(label.foregroundRole(), color);
  label.setPalette(colors);
}

}  // namespace

Prediction::Prediction(Document& document, QWidget* parent)
    : QWidget(parent), document_(document), heading_(make_heading(tr("Predicted"))) {
  on_card(this);
  auto* grid = new QGridLayout(this);
  grid->setContentsMargins(10, 7, 6, 6);
  grid->setSpacing(0);
  heading_->setObjectName("prediction");
  heading_->setWordWrap(true);
  heading_->setMinimumWidth(1);
  grid->addWidget(heading_, 0, 0, 1, 2);
  const std::array<std::pair<const char*, QString>, kTiles> tiles{
      {{"step", tr("The simulated time of one training step.")},
       {"throughput", tr("What a step trains on, divided by its time.")},
       {"bubble", tr("The share of the step in which the lanes that compute are idle.")},
       {"memory", {}},
       {"tokens", tr("Over all devices.")},
       {"mfu", tr("Model FLOPs utilization: the share of the devices' peak that the model's own arithmetic takes.")},
       {"run", tr("Without evaluations and checkpoints. The recipe's steps or epochs, or the total tokens, give the "
                  "length of the run.")},
       {"batch", tr("The largest that fits the memory, in this layout and as many micro-batches.")},
       {"cost", tr("Of the whole run, at the price of a GPU for an hour.")}}};
  for (int index = 0; index < kTiles; ++index) {
    QLabel* value = values_[index] = new QLabel(this);
    QLabel* unit = units_[index] = make_note();
    unit->setParent(this);
    value->setObjectName(QString("predicted_") + tiles[index].first);
    unit->setObjectName(value->objectName() + "_unit");
    value->setFont(scaled(font(), 1.2, QFont::Bold));
    value->setContentsMargins(0, 2, 0, 0);
    unit->setFont(scaled(font(), 0.85));
    for (QLabel* label : {value, unit}) {
      label->setToolTip(tiles[index].second);
      label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    }
  }
  connect(&document, &Document::changed, this, &Prediction::show_document);
  show_document();
}

void Prediction::set_brief(bool brief) {
  brief_ = brief;
  place_tiles();
}

void Prediction::show_tile(Tile tile, const QString& value, const QString& unit) {
  values_[tile]->setText(value);
  units_[tile]->setText(unit);
  color_text(*units_[tile], muted_color(palette()));
}

/// Those that have a value, without holes.
void Prediction::place_tiles() {
  std::vector<int> wanted;
  for (int tile = 0; tile < (brief_ ? kTokens : kTiles); ++tile) {
    if (!values_[tile]->text().isEmpty()) wanted.push_back(tile);
  }
  if (std::exchange(placed_, wanted) == wanted) return;
  auto* grid = static_cast<QGridLayout*>(layout());
  for (int tile = 0, place = 0; tile < kTiles; ++tile) {
    const bool shown = contains(wanted, tile);
    int row = 1 + place / 2 * 2;
    for (QLabel* label : {values_[tile], units_[tile]}) {
      grid->removeWidget(label);
      if (shown) grid->addWidget(label, row++, place % 2);
      label->setVisible(shown);
    }
    place += shown ? 1 : 0;
  }
}

void Prediction::show_document() {
  const SnapshotPtr shown = document_.snapshot();
  if (!shown) {
    show_tile(kStep, "–", tr("per step"));
    return place_tiles();
  }
  const auto trust = trust_in(shown->profile(), shown->plan);
  heading_->setToolTip(trust ? tooltip_text(tr("Estimated"), {message_text(trust->text())}) : QString());
  heading_->setText(!document_.previewed().isEmpty() ? (trust ? tr("Preview, estimated") : tr("Preview, predicted"))
                    : trust                          ? tr("Estimated, mean error %1").arg(percent_text(trust->error))
                    : shown->plan.cuda_graphs        ? tr("Predicted (CUDA graphs on)")
                                                     : tr("Predicted"));
  const auto mfu = flops_utilization(shown->profile(), shown->plan, shown->simulation.step_seconds);
  const int tokens = shown->dag().tokens;
  show_tile(kStep, seconds_text(shown->simulation.step_seconds), tr("per step"));
  show_tile(kThroughput, rate_text(shown->throughput()), shown->sized() ? tr("samples/s") : tr("micro-batches/s"));
  show_tile(kBubble, percent_text(shown->simulation.bubble_fraction), tr("bubble"));
  show_tile(kTokens, tokens > 0 ? rate_text(shown->throughput() * tokens) : QString(), tr("tokens/s"));
  show_tile(kMfu, mfu ? percent_text(*mfu) : QString(), tr("MFU"));
  show_memory(*shown);
  show_totals(*shown);
  const SnapshotPtr baseline = document_.previewed().isEmpty() ? document_.baseline() : document_.committed();
  if (baseline) show_changes(*shown, *baseline);
  find_largest_batch();
  place_tiles();
}

void Prediction::show_changes(const Snapshot& shown, const Snapshot& baseline) {
  const auto add = [this](Tile tile, const QString& name, double change, double sign) {
    units_[tile]->setText(name + ' ' + change_text(change));
    color_text(*units_[tile], change_color(palette(), sign * change));
  };
  add(kStep, tr("step"), shown.simulation.step_seconds / baseline.simulation.step_seconds - 1, 1);
  add(kThroughput, tr("speed"), shown.throughput() / baseline.throughput() - 1, -1);
  add(kBubble, tr("bubble"), shown.simulation.bubble_fraction - baseline.simulation.bubble_fraction, 1);
  if (baseline.peak_memory() > 0) add(kMemory, tr("peak"), shown.peak_memory() / baseline.peak_memory() - 1, 1);
}

void Prediction::show_memory(const Snapshot& shown) {
  show_tile(kMemory, bytes_text(shown.peak_memory()) + (shown.fits() ? "" : " !"), tr("peak memory"));
  color_text(*values_[kMemory], shown.fits() ? text_color(palette()) : error_color(palette()));
  QStringList lines = memory_lines(std::ranges::max(shown.simulation.memory_breakdown, {}, &MemoryBreakdown::total));
  if (const double reserved = reserved_memory(shown.profile().machine); reserved > 0 && !shown.plan.memory)
    lines << tr("Left free for CUDA, NCCL and fragmentation: %1").arg(bytes_text(reserved));
  for (QLabel* label : {values_[kMemory], units_[kMemory]})
    label->setToolTip(tooltip_text(tr("On the fullest device"), lines));
}

void Prediction::show_totals(const Snapshot& shown) {
  // Generated data is all that a model timed here is trained on, but only stands in for that of an estimate.
  Settings counted = shown.request;
  if (!counted.options.epoch_samples && !shown.profile().machine.estimated)
    counted.options.epoch_samples = shown.profile().train_samples;
  const auto totals = totals_of(shown.profile(), counted, shown.plan, shown.simulation.step_seconds);
  const int tokens = shown.dag().tokens;
  if (totals) {
    show_tile(kRun, duration_text(totals->seconds), tr("whole run"));
  } else {
    const double samples = tokens > 0 ? 1e9 / tokens : 1e6;
    show_tile(kRun, shown.sized() ? duration_text(samples / shown.throughput()) : QString(),
              tokens > 0 ? tr("per 1B tokens") : tr("per 1M samples"));
  }
  show_tile(kCost,
            totals && totals->cost ? QLocale().toString(*totals->cost, 'f', *totals->cost < 100 ? 2 : 0) : QString(),
            tr("cost"));
}

void Prediction::find_largest_batch() {
  const SnapshotPtr it = document_.previewed().isEmpty() ? document_.committed() : document_.snapshot();
  if (std::exchange(searched_, it) == it) return;
  search_.cancel();
  const bool has_limit = it->memory_limit() != kUnlimited && it->sized() && it->profile().fixed_samples == 0;
  show_tile(kBatch, has_limit ? "…" : "", tr("largest batch"));
  if (!has_limit) return;
  search_.ask(
      [it](const std::stop_token& stop) { return largest_batch(it->profile(), it->plan, it->request.recipe, stop); },
      [this](std::optional<int> batch) {
        values_[kBatch]->setText(!batch ? "–" : *batch == 0 ? tr("none") : QLocale().toString(*batch));
      },
      [this](const QString&) { values_[kBatch]->setText("–"); });
}

}  // namespace stagecraft::gui
