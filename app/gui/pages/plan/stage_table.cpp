#include "app/gui/pages/plan/stage_table.h"

#include <QGuiApplication>
#include <QHeaderView>
#include <QKeyEvent>
#include <QPainter>
#include <QSpinBox>
#include <QStyledItemDelegate>

#include "app/gui/common/text.h"
#include "app/gui/widgets/colors.h"
#include "app/gui/widgets/controls.h"
#include "app/gui/widgets/memory_parts.h"
#include "app/gui/widgets/plan_text.h"
#include "app/gui/widgets/tables.h"
#include "core/api/open.h"
#include "core/api/snapshot.h"
#include "core/model/blocks.h"
#include "core/planner/edits.h"

namespace stagecraft::gui {
namespace {

/// What a bar says where its whole text has no room.
constexpr int kShortTextRole = StageModel::kMostRole + 1;

class StageDelegate : public QStyledItemDelegate {
 public:
  StageDelegate(const Selection& selection, QObject* parent) : QStyledItemDelegate(parent), selection_(selection) {}

  QWidget* createEditor(QWidget* parent, const QStyleOptionViewItem& /*option*/,
                        const QModelIndex& index) const override {
    auto* box = new QSpinBox(parent);
    box->setAccessibleName(index.model()->headerData(index.column(), Qt::Horizontal).toString());
    box->setRange(index.column() == StageModel::kDevice ? 0 : 1, index.data(StageModel::kMostRole).toInt());
    box->setKeyboardTracking(false);
    box->setPalette(QGuiApplication::palette());
    return box;
  }

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    const QPalette& palette = option.palette;
    const QColor color = series_color(index.row());
    QStyleOptionViewItem plain = option;
    plain.state &= ~(QStyle::State_Selected | QStyle::State_MouseOver);
    if (index.row() == selection_.lit_stage()) painter->fillRect(option.rect, tint(palette, color, 0.16F));
    if (const auto mark = index.data(Qt::BackgroundRole); mark.isValid())
      painter->fillRect(option.rect, mark.value<QColor>());
    painter->save();
    painter->setRenderHint(QPainter::Antialiasing);
    painter->setPen(Qt::NoPen);
    const QRectF inner = QRectF(option.rect).adjusted(3, 3, -10, -3);
    if (index.column() == StageModel::kStage) {
      const QRectF chip(inner.topLeft(), QSizeF(std::min(inner.width(), 30.0), inner.height()));
      painter->setBrush(color);
      painter->drawRoundedRect(chip, 4, 4);
      painter->setPen(ink_on(color));
      painter->drawText(chip, Qt::AlignCenter, index.data().toString());
    } else if (const QVariant share = index.data(StageModel::kShareRole); share.isValid()) {
      const bool fits = option.fontMetrics.horizontalAdvance(index.data().toString()) + 10 < inner.width();
      const MemoryBreakdown memory = static_cast<const StageModel*>(index.model())->memory_parts_of(index.row());
      paint_bar(*painter, option, inner, share.toDouble(), color,
                index.column() == StageModel::kMemory ? &memory : nullptr,
                index.data(fits ? Qt::DisplayRole : kShortTextRole).toString());
    } else {
      if (index.flags().testFlag(Qt::ItemIsEditable)) {  // a frame says that it can be edited
        painter->setPen(tint(palette, text_color(palette), 0.22F));
        painter->drawRoundedRect(inner.adjusted(-0.5, -0.5, 0.5, 0.5), 3, 3);
        plain.rect.adjust(4, 0, -8, 0);
      }
      QStyledItemDelegate::paint(painter, plain, index);
    }
    painter->restore();
  }

 private:
  static void paint_bar(QPainter& painter, const QStyleOptionViewItem& option, QRectF bar, double share,
                        const QColor& color, const MemoryBreakdown* memory, const QString& text) {
    const QPalette& palette = option.palette;
    painter.setBrush(tint(palette, text_color(palette), 0.07F));
    painter.drawRoundedRect(bar, 3, 3);
    const QRectF label = bar.adjusted(6, 0, -2, 0);
    bar.setWidth(bar.width() * std::min(share, 1.0));
    painter.setBrush(tint(palette, color, 0.45F));
    memory != nullptr ? paint_memory_bar(painter, palette, bar, *memory, memory->total())
                      : painter.drawRoundedRect(bar, 3, 3);
    if (share > 1) {
      painter.setPen(QPen(error_color(palette), 2));
      painter.setBrush(Qt::NoBrush);
      painter.drawRect(bar);
    }
    painter.setPen(text_color(palette));
    painter.drawText(
        label, Qt::AlignVCenter,
        option.fontMetrics.elidedText(share > 1 ? "! " + text : text, Qt::ElideRight, qRound(label.width())));
  }

  const Selection& selection_;
};

}  // namespace

StageModel::StageModel(Document& document, QObject* parent) : QAbstractTableModel(parent), document_(document) {
  connect(&document, &Document::changed, this, &StageModel::show_document);
  show_document();
}

void StageModel::show_document() {
  const SnapshotPtr next = document_.snapshot();
  if (next == shown_) return;
  const bool same_rows = shown_ && shown_->stage_count() == next->stage_count();
  if (!same_rows) beginResetModel();
  const SnapshotPtr before = std::exchange(shown_, next);
  placement_ = place(shown_->plan);
  if (!same_rows) return endResetModel();
  // A drag changes few cells, and painting all would take a good part of its frame.
  const auto differs = [&](int stage, int column) {
    const Simulation &was = before->simulation, &is = shown_->simulation;
    if (column == kLoad)
      return was.stage_loads[stage] != is.stage_loads[stage] ||
             std::ranges::max(was.stage_loads) != std::ranges::max(is.stage_loads);
    const int device = placement_.lanes[stage].front().device;
    if (column == kMemory)
      return was.peak_memory_bytes[device] != is.peak_memory_bytes[device] || shown_->memory_limit() == kUnlimited;
    return (column == kNodes || column == kRecompute) && was.stage_loads[stage] != is.stage_loads[stage];
  };
  if (shown_ == document_.committed() || !document_.previewed().isEmpty())
    return emit dataChanged(index(0, 0), index(shown_->stage_count() - 1, kColumns - 1));
  for (int stage = 0; stage < shown_->stage_count(); ++stage) {
    for (int column = 0; column < kColumns; ++column) {
      if (differs(stage, column)) emit dataChanged(index(stage, column), index(stage, column));
    }
  }
}

void StageModel::highlight_settings(bool on) {
  highlights_ = on;
  if (shown_) emit dataChanged(index(0, kDevice), index(shown_->stage_count() - 1, kRecompute));
}

int StageModel::rowCount(const QModelIndex& parent) const {
  return shown_ && !parent.isValid() ? shown_->stage_count() : 0;
}

QVariant StageModel::headerData(int column, Qt::Orientation orientation, int role) const {
  if (orientation != Qt::Horizontal || (role != Qt::DisplayRole && role != Qt::ToolTipRole)) return {};
  const std::pair<QString, QString> headers[] = {
      {tr("Stage"), {}},
      {tr("Nodes"), {}},
      {tr("Device"), tr("Choosing another swaps the two devices' stages.")},
      {tr("Replicas"), tr("Copies of the stage. Devices are added if they need them.")},
      {tr("Streams"), tr("Layer streams: they run parts of one layer, and independent branches, side by side.")},
      {tr("Recompute"), tr("Keeps only the input of each repeated block, or of a stage that has none, and runs it "
                           "again for the backward pass. 3/8 means three blocks of eight.")},
      {tr("Load"), tr("Passes and transfers for one micro-batch, divided by the replicas.")},
      {tr("Memory"), tr("The peak on the stage's device, against the limit if there is one.")}};
  return role == Qt::DisplayRole ? headers[column].first : headers[column].second;
}

double StageModel::memory_of(int stage) const {
  double bytes = 0;
  for (const LaneId& lane : placement_.lanes[stage])
    bytes = std::max(bytes, shown_->simulation.peak_memory_bytes[lane.device]);
  return bytes;
}

MemoryBreakdown StageModel::memory_parts_of(int stage) const {
  const auto peak = [&](const LaneId& lane) { return shown_->simulation.peak_memory_bytes[lane.device]; };
  return shown_->simulation.memory_breakdown[std::ranges::max(placement_.lanes[stage], {}, peak).device];
}

QString StageModel::text(int stage, int column) const {
  const Plan& plan = shown_->plan;
  switch (column) {
    case kStage: return QString::number(stage);
    case kNodes: return QString::number(std::ranges::count(plan.stage_of, stage));
    case kDevice: {
      std::vector<int> devices;
      for (const LaneId& lane : placement_.lanes[stage]) {
        for (int rank = 0; rank < plan.tensor_parallel; ++rank) devices.push_back(lane.device + rank);
      }
      return devices_text(devices);
    }
    case kReplicas: return QString::number(plan.stages[stage].replicas);
    case kStreams: return QString::number(plan.stages[stage].layer_streams);
    case kRecompute: {
      const int blocks = blocks_in(shown_->dag(), plan.stage_of, stage), some = plan.stages[stage].recomputed_blocks;
      return some > 0 && some < blocks ? QString("%1/%2").arg(some).arg(blocks) : QString();
    }
    case kLoad: return seconds_text(shown_->simulation.stage_loads[stage]);
    case kMemory:
      if (shown_->memory_limit() == kUnlimited) return bytes_text(memory_of(stage));
      return tr("%1 of %2").arg(bytes_text(memory_of(stage)), bytes_text(shown_->memory_limit()));
    default: return {};
  }
}

QVariant StageModel::data(const QModelIndex& index, int role) const {
  const int stage = index.row(), column = index.column();
  const Simulation& simulation = shown_->simulation;
  if (role == Qt::DisplayRole) return text(stage, column);
  if (role == kShortTextRole) return column == kMemory ? bytes_text(memory_of(stage)) : text(stage, column);
  if (role == Qt::EditRole)
    return column == kDevice ? placement_.lanes[stage].front().device : text(stage, column).toInt();
  if (role == Qt::ToolTipRole && column == kMemory) {
    return tooltip_text(text(stage, column), memory_lines(memory_parts_of(stage)));
  }
  if (role == Qt::ToolTipRole && column >= kDevice)
    return tooltip_text(text(stage, column), {headerData(column, Qt::Horizontal, role).toString()});
  if (role == Qt::BackgroundRole && highlights_ && column >= kDevice && column <= kRecompute)
    return tint(QGuiApplication::palette(), series_color(1), 0.25F);
  if (role == Qt::CheckStateRole && column == kRecompute)
    return shown_->plan.stages[stage].recompute ? Qt::Checked : Qt::Unchecked;
  if (role == kMostRole)
    return column == kDevice ? shown_->plan.devices - 1 : column == kReplicas ? kMaxDevices : kMaxStreams;
  if (role == kShareRole && column == kLoad)
    return share_of(simulation.stage_loads[stage], std::ranges::max(simulation.stage_loads));
  if (role == kShareRole && column == kMemory) {
    return share_of(memory_of(stage),
                    shown_->memory_limit() == kUnlimited ? shown_->peak_memory() : shown_->memory_limit());
  }
  return {};
}

Qt::ItemFlags StageModel::flags(const QModelIndex& index) const {
  const int column = index.column();
  Qt::ItemFlags flags = QAbstractTableModel::flags(index);
  flags.setFlag(Qt::ItemIsEditable,
                (column == kDevice && shown_->plan.tensor_parallel == 1) || column == kReplicas || column == kStreams);
  return flags.setFlag(Qt::ItemIsUserCheckable, column == kRecompute);
}

bool StageModel::setData(const QModelIndex& index, const QVariant& value, int role) {
  if (value.toInt() == data(index, role).toInt()) return true;
  const int stage = index.row(), column = index.column(), number = value.toInt();
  const QString name = column == kDevice ? tr("Change Device") : tr("Change Stage %1").arg(stage);
  document_.edit(name, [&](Settings& next) {
    if (column == kDevice) return swap_devices(next.options, placement_.lanes[stage].front().device, number);
    if (stage >= *next.options.stages) return;  // an edit that is being planned removes it
    StageSettings settings = settings_for_stage(next.options, stage);
    if (column == kReplicas) settings.replicas = number;
    if (column == kStreams) settings.layer_streams = number;
    if (column == kRecompute) settings.recompute = number == Qt::Checked;
    set_stage_settings(next.options, stage, settings);
  });
  return true;
}

StageTable::StageTable(Document& document, Selection& selection, QWidget* parent)
    : QTableView(parent), selection_(selection) {
  style_table(*this, tr("Stages"));
  setObjectName("stage_table");
  setModel(new StageModel(document, this));
  setItemDelegate(new StageDelegate(selection, this));
  setEditTriggers(EditKeyPressed | AnyKeyPressed);
  setWordWrap(false);
  setMouseTracking(true);
  for (int column = 0; column < StageModel::kLoad; ++column) {
    setColumnWidth(column, std::max(horizontalHeader()->sectionSizeHint(column) + 8,
                                    fontMetrics().horizontalAdvance('0') * (column < StageModel::kDevice ? 5 : 7)));
  }
  for (const int column : {StageModel::kLoad, StageModel::kMemory})
    horizontalHeader()->setSectionResizeMode(column, QHeaderView::Stretch);
  connect(&document, &Document::opened, selectionModel(), &QItemSelectionModel::clear);
  connect(&selection, &Selection::changed, viewport(), qOverload<>(&QWidget::update));
  connect(this, &QTableView::clicked, this, [this](const QModelIndex& index) {
    selection_.select(Subject::of_stage(index.row()));
    if (index.flags().testFlag(Qt::ItemIsEditable)) edit(index);
  });
  connect(&selection, &Selection::selected_changed, this, [this, &document] {
    const int stage = document.snapshot() ? selection_.selected().stage_in(document.snapshot()->plan) : -1;
    if (stage >= 0) scrollTo(model()->index(stage, 0));
  });
}

bool StageTable::viewportEvent(QEvent* event) {
  if (event->type() == QEvent::Leave) selection_.hover({});
  if (event->type() == QEvent::MouseMove)
    selection_.hover(Subject::of_stage(rowAt(static_cast<QMouseEvent*>(event)->pos().y())));
  return QTableView::viewportEvent(event);
}

void StageTable::keyPressEvent(QKeyEvent* event) {
  if (is_enter(event->key()) && state() != EditingState && currentIndex().flags().testFlag(Qt::ItemIsEditable))
    return edit(currentIndex());
  // Not whenever the row changes: getting the focus sets one too.
  const int row = currentIndex().row();
  QTableView::keyPressEvent(event);
  if (currentIndex().row() != row) selection_.select(Subject::of_stage(currentIndex().row()));
}

}  // namespace stagecraft::gui
