#include "app/gui/widgets/diagrams/cost_strip.h"

#include <QHelpEvent>
#include <QToolTip>
#include <numeric>
#include "app/gui/common/text.h"
#include "app/gui/widgets/colors.h"
#include "app/gui/widgets/plan_text.h"

namespace stagecraft::gui {

CostStrip::CostStrip(Document& document, Selection& selection, QWidget* parent)
    : QWidget(parent), document_(document), selection_(selection) {
  setAccessibleName(tr("Costs along the model"));
  setFixedHeight(2 * QFontMetrics(scaled(font(), 0.85)).height() + 2);
  setAttribute(Qt::WA_OpaquePaintEvent);
  setMouseTracking(true);
  connect(&document, &Document::changed, this, &CostStrip::show_document);
  connect(&document, &Document::moved, this, qOverload<>(&QWidget::update));
  show_document();
}

void CostStrip::show_document() {
  const SnapshotPtr before = std::exchange(shown_, document_.opening() ? nullptr : document_.snapshot());
  update();
  const auto samples = [](const Snapshot& it) { return divide_up(it.plan.batch, it.plan.micro_batches); };
  if (!shown_ || (before && before->measurement == shown_->measurement && samples(*before) == samples(*shown_))) return;
  const Costs costs = shown_->costs();
  seconds_.clear();
  for (const NodeCost& node : costs.nodes) seconds_.push_back(node.total());
  bytes_.assign(seconds_.size(), 0);
  for (int index = 0; index < count_of(costs.tensor_bytes); ++index) {
    const DagTensor& tensor = shown_->dag().tensors[index];
    if (tensor.readers.empty()) continue;
    bytes_[tensor.producer] += costs.tensor_bytes[index];
    bytes_[tensor.readers.back()] -= costs.tensor_bytes[index];
  }
  std::partial_sum(bytes_.begin(), bytes_.end(), bytes_.begin());
}

QRectF CostStrip::plot() const {
  const int names = QFontMetrics(scaled(font(), 0.85)).horizontalAdvance(tr("bytes at a cut"));
  return QRectF(rect()).adjusted(names + 20, 2, -12, -1);
}

double CostStrip::x_of(int node) const { return plot().left() + (node + 0.5) * plot().width() / count_of(seconds_); }

int CostStrip::node_at(double x) const {
  const QRectF area = plot();
  const auto at = [&](double place) {
    return seconds_.begin() + std::clamp(static_cast<int>((place - area.left()) / area.width() * count_of(seconds_)), 0,
                                         count_of(seconds_) - 1);
  };
  return static_cast<int>(std::max_element(at(x), at(x + 1) + 1) - seconds_.begin());
}

bool CostStrip::event(QEvent* event) {
  if (!shown_) return QWidget::event(event);
  if (event->type() == QEvent::Leave) selection_.hover({});
  if (event->type() == QEvent::MouseMove || event->type() == QEvent::MouseButtonPress) {
    const int node = node_at(static_cast<QMouseEvent*>(event)->position().x());
    const Subject subject = Subject::of_nodes(node, node + 1);
    event->type() == QEvent::MouseMove ? selection_.hover(subject) : selection_.select(subject);
  }
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  const int node = node_at(help->x());
  QToolTip::showText(help->globalPos(),
                     tooltip_text(node_name(shown_->dag(), node),
                                  {tr("%1, forward and backward").arg(seconds_text(seconds_[node])),
                                   tr("A cut after it sends %1").arg(bytes_text(std::max(bytes_[node], 0.0)))}),
                     this);
  return true;
}

void CostStrip::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), palette().base());
  if (!shown_) return;
  const QRectF area = plot(), names(0, 0, area.left() - 8, height());
  painter.setFont(scaled(font(), 0.85));
  painter.setPen(muted_color(palette()));
  painter.drawText(names, Qt::AlignRight | Qt::AlignTop, tr("time"));
  painter.drawText(names, Qt::AlignRight | Qt::AlignBottom, tr("bytes at a cut"));
  const double middle = std::round(area.center().y()), half = area.height() / 2 - 1;
  const std::vector<DagNode>& nodes = shown_->dag().nodes;
  const double pitch = area.width() / count_of(nodes);
  // A bar has the time of all its nodes, and the bytes of the cheapest cut among them. Where single nodes are too
  // narrow, it is a whole block, or equal blocks would look unequal.
  struct Bar {
    int first = 0, end = 0;
    double seconds = 0, bytes = kUnlimited;
  };
  std::vector<Bar> bars;
  for (int node = 0; node < count_of(nodes); ++node) {
    const bool in_block = node > 0 && nodes[node].block == nodes[node - 1].block;
    if (!in_block || pitch >= 2 || (nodes[node].block < 0 && (node - bars.back().first) * pitch >= 3))
      bars.push_back({node});
    bars.back() = {bars.back().first, node + 1, bars.back().seconds + seconds_[node],
                   std::min(bars.back().bytes, std::max(bytes_[node], 0.0))};
  }
  const double longest = std::ranges::max(bars, {}, &Bar::seconds).seconds,
               most = std::ranges::max(bars, {}, &Bar::bytes).bytes;
  const QColor grey = tint(palette(), text_color(palette()), 0.3F);
  for (const Bar& bar : bars) {
    const double x = area.left() + bar.first * pitch, whole = (bar.end - bar.first) * pitch,
                 width = whole > 5 ? whole - 1 : std::max(whole, 2.0);
    const double height = std::max(half * share_of(bar.seconds, longest), 1.0);
    painter.fillRect(QRectF(x, middle - height, width, height), series_color(document_.stage_of()[bar.first]));
    painter.fillRect(QRectF(x, middle + 1, width, half * share_of(bar.bytes, most)), grey);
  }
}

}  // namespace stagecraft::gui
