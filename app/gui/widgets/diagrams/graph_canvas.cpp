#include "app/gui/widgets/diagrams/graph_canvas.h"

#include <QGuiApplication>
#include <QPainter>
#include <QTimer>
#include <cmath>

#include <QPaintEvent>
#include "app/gui/common/text.h"
#include "app/gui/widgets/appearance.h"
#include "app/gui/widgets/colors.h"
#include "app/gui/widgets/plan_text.h"
#include "core/api/open.h"
#include "core/api/snapshot.h"
#include "core/export/graphviz.h"
#include "core/planner/edits.h"

namespace stagecraft::gui {
namespace {

constexpr QMarginsF kMargins(12, 6, 12, 4);
constexpr double kLegendHeight = 18;
constexpr QSizeF kMinimap(150, 84);
constexpr double kReadableScale = 0.55;
constexpr int kFewestBoxes = 8;  // that are worth collapsing a graph to
constexpr QSizeF kFigureRoom(1600, 1000);

}  // namespace

GraphCanvas::GraphCanvas(Document& document, Selection& selection, const Playback& playback, QWidget* parent)
    : QWidget(parent), document_(document), selection_(selection), playback_(playback) {
  setAccessibleName(tr("Graph"));
  setMinimumSize(320, 110);
  setAttribute(Qt::WA_OpaquePaintEvent);
  connect(&document, &Document::changed, this, &GraphCanvas::show_document);
  connect(&document, &Document::opened, this, &GraphCanvas::fit);
  connect(&selection, &Selection::selected_changed, this, &GraphCanvas::reveal_selection);
  connect(&selection, &Selection::selected_changed, this, &GraphCanvas::follow_cut);
  connect(&document, &Document::moved, this, [this] {
    if (picture_) show_stages();
    update();
  });
  connect(&selection, &Selection::changed, this, qOverload<>(&QWidget::update));
  connect(&playback, &Playback::changed, this, qOverload<>(&QWidget::update));
  show_document();
}

GraphCanvas::~GraphCanvas() { dot_.cancel(); }

// The graph of what is being opened is shown at once, so that Graphviz and the planner work side by side.
void GraphCanvas::show_document() {
  const MeasurementPtr incoming = document_.incoming();
  const SnapshotPtr previous = std::exchange(shown_, incoming ? nullptr : document_.snapshot());
  const MeasurementPtr before = std::exchange(measurement_, shown_ ? shown_->measurement : incoming);
  // A prediction that follows a drag changes only the badge beside the handle.
  const int dragged = baseline_ && shown_ != document_.committed() ? selection_.selected().boundary() : -1;
  if (dragged >= 0 && editable() && before == measurement_ && picture_->stage_of() == document_.stage_of())
    return update(picture_->handle(dragged).toRect().adjusted(-12 * fontMetrics().height(), -12,
                                                              12 * fontMetrics().height(), 12));
  update();
  if (before != measurement_ &&
      !(before && measurement_ && same_nodes(before->profile.dag, measurement_->profile.dag))) {
    dot_.cancel();
    // A sketch and the graph that follows it mostly have the same boxes.
    if (!incoming || before == (previous ? previous->measurement : nullptr)) layouts_.clear();
    picture_.reset();
    outline_.reset();
    size_is_judged_ = false;
    fitted_ = true;
    search(search_);
    emit laid_out();
    if (!measurement_) return;
    outline_.emplace(measurement_->profile.dag).fold_views(folds_views_);
    lay_out(-1);
  } else if (picture_ && previous != shown_) {
    show_stages();
    const bool same_costs = previous && shown_ && before == measurement_ &&
                            previous->plan.batch == shown_->plan.batch &&
                            previous->plan.tensor_parallel == shown_->plan.tensor_parallel &&
                            previous->plan.micro_batches == shown_->plan.micro_batches;
    if (!same_costs) measure_boxes();
  }
}

void GraphCanvas::show_stages() {
  if (shown_) return picture_->set_stages(document_.stage_of(), shown_->stage_count());
  picture_->set_stages(StageOf(measurement_->profile.dag.nodes.size()), 1);
}

void GraphCanvas::lay_out(int anchor) {
  dot_.cancel();
  const GraphLayout sketch = sketch_layout(measurement_->profile.dag, *outline_);
  const QByteArray source = dot_source(sketch);
  if (layouts_.contains(source)) return place(sketch, layouts_[source], anchor);
  dot_.ask(
      [source](const std::stop_token& stop) {
        return QByteArray::fromStdString(run_dot(source.toStdString(), "json0", stop));
      },
      [this, sketch, source, anchor](const QByteArray& json) { place(sketch, layouts_[source] = json, anchor); },
      [this](const QString& message) { emit failed(message); });
}

void GraphCanvas::place(GraphLayout sketch, const QByteArray& json, int anchor) {
  auto layout = parse_layout(std::move(sketch), *outline_, json);
  if (!layout) {
    layouts_.clear();
    emit failed(tr("Graphviz could not lay out the graph."));
    return;
  }
  const std::optional<GraphPicture> old = std::exchange(picture_, GraphPicture(std::move(*layout)));
  show_stages();
  measure_boxes();
  const bool keeps_view = old && !fitted_;
  fit();
  if (!old && coarsen()) return;
  if (keeps_view) {
    if (anchor < 0) anchor = old->layout().boxes[old->nearest_box(rect().center())].item.first;
    zoom_at(old->scale() / picture_->scale(), {});
    pan(old->rect_of(old->layout().box_of[anchor]).topLeft() -
        picture_->rect_of(picture_->layout().box_of[anchor]).topLeft());
    reveal_selection();
  }
  emit laid_out();
}

// Labels can only grow with the other text if there are fewer of them.
bool GraphCanvas::coarsen() {
  if (!picture_ || !isVisible() || !fitted_ || holds_still()) return false;
  size_is_judged_ = shown_ != nullptr;
  if (picture_->scale() >= (text_scale() > 1 ? 1 : kReadableScale)) return false;
  Outline coarser = *outline_;
  coarser.collapse_level();
  if (const int boxes = count_of(coarser.items()); boxes < kFewestBoxes || boxes >= count_of(box_marks_)) return false;
  outline_ = coarser;
  picture_.reset();
  lay_out(-1);
  return true;
}

void GraphCanvas::set_collapsed(int block, bool collapsed) {
  outline_->set_collapsed(block, collapsed);
  lay_out(outline_->blocks()[block].first);
}

void GraphCanvas::fold_views(bool on) {
  folds_views_ = on;
  if (!outline_) return;
  outline_->fold_views(on);
  lay_out(-1);
}

// Later, and never under a pressed button: a new layout would end a drag.
void GraphCanvas::follow_cut() {
  QTimer::singleShot(0, this, [this] {
    const Subject& subject = selection_.selected();
    if (!editable() || holds_still() || subject.has_nodes()) return;
    if (outline_->open_across(subject.boundary() >= 0 ? subject.cut_in(*shown_) : Cut())) lay_out(-1);
  });
}

void GraphCanvas::expand_level() {
  if (!outline_) return;
  outline_->expand_level();
  lay_out(-1);
}

void GraphCanvas::collapse_level() {
  if (!outline_) return;
  outline_->collapse_level();
  lay_out(-1);
}

void GraphCanvas::measure_boxes() {
  update();
  if (!picture_) return;
  const GraphLayout& layout = picture_->layout();
  const Dag& dag = measurement_->profile.dag;
  const Costs costs = shown_ ? shown_->costs() : measurement_->profile.costs.back();
  box_marks_.assign(layout.boxes.size(), {.new_shape = true, .dimmed = !matches_.empty()});
  std::vector<double> heat(layout.boxes.size());
  const TensorSplit* split = shown_ ? split_of(dag, shown_->plan.tensor_parallel) : nullptr;
  for (int node = 0; node < count_of(dag.nodes); ++node) {
    heat[layout.box_of[node]] += overlay_ == Overlay::time ? costs.nodes[node].total() : costs.nodes[node].saved_bytes;
    if (split != nullptr && split->nodes[node] < 1) box_marks_[layout.box_of[node]].ranks = split->degree;
    if (!matches_.empty() && matches_[node]) box_marks_[layout.box_of[node]].dimmed = false;
  }
  hottest_ = std::ranges::max(heat);
  for (int box = 0; box < count_of(heat) && overlay_ != Overlay::stages; ++box) {
    box_marks_[box].heat = hottest_ > 0 ? heat[box] / hottest_ : 0;
  }
  if (!shapes_) return;
  for (const GraphLayout::Edge& edge : layout.edges) {
    const auto bytes = [&](int tensor) { return costs.tensor_bytes[tensor]; };
    // A node's own result says more than a view of it.
    const Outline::Item& item = layout.boxes[edge.from].item;
    const auto own = item.block < 0 && item.end > item.first + 1
                         ? std::ranges::find(dag.tensors, item.first, &DagTensor::producer)
                         : dag.tensors.end();
    const int tensor = own != dag.tensors.end() ? static_cast<int>(own - dag.tensors.begin())
                                                : std::ranges::max(edge.tensors, {}, bytes);
    const std::string& shape = dag.tensors[tensor].shape;
    box_marks_[edge.from].output = shape.empty() ? bytes_text(bytes(tensor)) : shape_text(shape);
  }
  for (const GraphLayout::Edge& edge : layout.edges) {
    if (box_marks_[edge.to].output == box_marks_[edge.from].output) box_marks_[edge.to].new_shape = false;
  }
}

void GraphCanvas::set_overlay(Overlay overlay) {
  overlay_ = overlay;
  measure_boxes();
  if (fitted_) fit();
}

void GraphCanvas::show_shapes(bool shown) {
  shapes_ = shown;
  measure_boxes();
}

void GraphCanvas::search(const QString& text) {
  search_ = text.trimmed();
  matches_.clear();
  if (measurement_ && !search_.isEmpty()) {
    const auto holds = [&](const std::string& name) {
      return QString::fromStdString(name).contains(search_, Qt::CaseInsensitive);
    };
    for (const DagNode& node : measurement_->profile.dag.nodes) {
      matches_.push_back(holds(node.name) || holds(node.op) || holds(node.module));
    }
  }
  measure_boxes();
}

void GraphCanvas::go_to_match(int direction) {
  if (!editable() || !contains(matches_, true)) return;
  const int count = count_of(matches_);
  int node = selection_.selected().has_nodes() ? selection_.selected().index : direction > 0 ? -1 : 0;
  do {
    node = (node + direction + count) % count;
  } while (!matches_[node]);
  if (picture_->scale() < kReadableScale)
    zoom_at(1 / picture_->scale(), picture_->rect_of(picture_->layout().box_of[node]).center());
  selection_.select(Subject::of_nodes(node, node + 1));
  if (picture_->layout().boxes[picture_->layout().box_of[node]].item.block < 0) return;
  outline_->reveal(node);
  lay_out(node);
}

void GraphCanvas::reveal_selection() {
  if (!editable() || fitted_) return;
  const Subject& subject = selection_.selected();
  if (subject.kind == Subject::Kind::none || subject.kind == Subject::Kind::stage) return;
  const QPointF point = subject.has_nodes()
                            ? picture_->rect_of(picture_->layout().box_of[subject.index]).center()
                            : picture_->to_view(picture_->line_of(subject.cut_in(*shown_)).boundingRect().center());
  // What the pointer has just pressed must not slide away under it.
  const bool pressed = underMouse() && QGuiApplication::mouseButtons() != Qt::NoButton;
  if (!pressed && !rect().contains(point.toPoint())) pan(rect().center() - point);
}

void GraphCanvas::fit() {
  fitted_ = true;
  const double legend = overlay_ == Overlay::stages ? 0 : kLegendHeight;
  if (picture_) picture_->fit(QRectF(rect()).marginsRemoved(kMargins).adjusted(0, 0, 0, -legend));
  update();
}

void GraphCanvas::zoom(double factor) {
  zoom_at(factor, rect().center());
  reveal_selection();
}

void GraphCanvas::zoom_at(double factor, QPointF anchor) {
  if (!picture_) return;
  fitted_ = false;
  picture_->zoom(factor, anchor);
  update();
}

void GraphCanvas::pan(QPointF distance) {
  fitted_ = false;
  picture_->pan(distance, rect());
  update();
}

void GraphCanvas::resizeEvent(QResizeEvent* /*event*/) {
  if (fitted_) fit();
}

QRectF GraphCanvas::minimap() const {
  if (!picture_ || fitted_ || QRectF(rect()).contains(picture_->page())) return {};
  QRectF map({}, picture_->page().size().scaled(kMinimap, Qt::KeepAspectRatio));
  map.moveBottomRight(rect().bottomRight() - QPointF(10, 10));
  return map;
}

void GraphCanvas::pan_to_minimap(QPointF point) {
  const QRectF map = minimap();
  const QRectF page = picture_->page();
  if (!map.isEmpty()) pan(rect().center() - page.topLeft() - (point - map.topLeft()) * (page.width() / map.width()));
}

GraphMarks GraphCanvas::marks() const {
  GraphMarks marks{.boxes = box_marks_};
  if (!shown_) return marks;
  const std::vector<int>& box_of = picture_->layout().box_of;
  const StageOf& stage_of = shown_->plan.stage_of;
  const Subject &selected = selection_.selected(), &hovered = selection_.hovered();
  marks.pinned = shown_->pinned;
  marks.selected = selected.boundary();
  marks.hovered = hovered.boundary();
  marks.hovered_bracket = hovered_bracket_;
  marks.lit_stage = selection_.lit_stage();
  marks.targets = targets_;
  marks.ghost = hovered.cut.empty() ? selected.cut : hovered.cut;
  if (hovered.has_nodes()) marks.boxes[box_of[hovered.index]].hovered = true;
  for (int node = selected.index; node < selected.end; ++node) marks.boxes[box_of[node]].selected = true;
  if (selected.has_nodes() && baseline_) {
    for (int node = 0; node < count_of(stage_of); ++node) {
      if (stage_of[node] != baseline_->plan.stage_of[node]) marks.boxes[box_of[node]].ringed = true;
    }
  } else if (marks.selected >= 0 || !marks.ghost.empty()) {
    for (const int node : antichain(shown_->dag(), marks.ghost.empty() ? selected.cut_in(*shown_) : marks.ghost)) {
      marks.boxes[box_of[node]].ringed = true;
    }
  }
  for (const auto& [span, done] : playback_.passes()) {
    std::vector<int> nodes;
    for (int node = 0; node < count_of(stage_of); ++node) {
      if (stage_of[node] == span.stage) nodes.push_back(node);
    }
    const bool forward = span.action == Action::forward;
    if (!forward) std::ranges::reverse(nodes);
    const int node = nodes[std::min(static_cast<int>(done * count_of(nodes)), count_of(nodes) - 1)];
    marks.tokens.push_back(
        {box_of[node], span.stage, forward, pass_letter(span.action) + QString::number(span.micro_batch)});
  }
  return marks;
}

void GraphCanvas::paintEvent(QPaintEvent* event) {
  QPainter painter(this);
  painter.fillRect(rect(), palette().base());
  if (!picture_) {
    painter.setPen(muted_color(palette()));
    painter.drawText(rect(), Qt::AlignCenter,
                     measurement_          ? tr("Laying out the graph…")
                     : document_.opening() ? tr("Reading the model…")
                                           : tr("Drop a model, a plan or a profile here, or use the File menu."));
    return;
  }
  // The view shrinks when the plan's other views appear.
  if (shown_ && !std::exchange(size_is_judged_, true)) QTimer::singleShot(0, this, &GraphCanvas::coarsen);
  GraphPainter(painter, palette(), *picture_, marks()).paint(rect(), event->rect());
  painter.setRenderHint(QPainter::Antialiasing);
  paint_change(painter);
  paint_legend(painter, rect());
  paint_minimap(painter);
}

void GraphCanvas::paint_change(QPainter& painter) const {
  const Subject& subject = selection_.selected();
  if (!baseline_ || !shown_ || (!subject.has_nodes() && subject.boundary() < 0)) return;
  const double change = shown_->simulation.step_seconds / baseline_->simulation.step_seconds - 1;
  const QString text = tr("step %1").arg(change_text(change));
  const QRectF beside = subject.has_nodes()
                            ? picture_->rect_of(picture_->layout().box_of[subject.index]).translated(0, -22)
                            : picture_->handle(subject.index);
  painter.setFont(scaled(font(), 0.9, QFont::Bold));
  QRectF pill(0, 0, painter.fontMetrics().horizontalAdvance(text) + 14, painter.fontMetrics().height() + 3);
  pill.moveCenter(beside.center());
  pill.moveLeft(beside.right() + pill.width() + 6 < width() ? beside.right() + 3 : beside.left() - pill.width() - 3);
  pill.moveTop(std::max(pill.top(), 0.0));
  const QColor fill = change_color(palette(), change);
  painter.setPen(Qt::NoPen);
  painter.setBrush(fill);
  painter.drawRoundedRect(pill, 4, 4);
  painter.setPen(ink_on(fill));
  painter.drawText(pill, Qt::AlignCenter, text);
}

void GraphCanvas::paint_legend(QPainter& painter, const QRectF& view) const {
  if (overlay_ == Overlay::stages) return;
  const QString text = overlay_ == Overlay::time ? tr("%1, forward and backward").arg(seconds_text(hottest_))
                                                 : tr("%1, kept for the backward pass").arg(bytes_text(hottest_));
  painter.setFont(scaled(font(), 0.85));
  const QRectF line(view.left(), view.bottom() - kLegendHeight, 112 + painter.fontMetrics().horizontalAdvance(text),
                    kLegendHeight + 1);
  const QRectF bar(line.left() + 24, line.center().y() - 4, 76, 8);
  painter.fillRect(line, palette().base());
  QLinearGradient gradient(bar.topLeft(), bar.topRight());
  gradient.setStops({{0, heat_color(palette(), 0)}, {1, heat_color(palette(), 1)}});
  painter.fillRect(bar, gradient);
  painter.setPen(muted_color(palette()));
  painter.drawText(line.adjusted(12, 0, 0, 0), Qt::AlignVCenter, QString::number(0));
  painter.drawText(line.adjusted(106, 0, 0, 0), Qt::AlignVCenter, text);
}

void GraphCanvas::paint_minimap(QPainter& painter) const {
  const QRectF map = minimap();
  if (map.isEmpty()) return;
  const QRectF page = picture_->page();
  const double scale = map.width() / page.width();
  const auto mapped = [&](const QRectF& rect) {
    return QRectF(map.topLeft() + (rect.topLeft() - page.topLeft()) * scale, rect.size() * scale);
  };
  painter.setPen(tint(palette(), text_color(palette()), 0.35F));
  painter.setBrush(palette().base());
  painter.drawRoundedRect(map.adjusted(-4, -4, 4, 4), 4, 4);
  for (int box = 0; box < count_of(box_marks_); ++box) {
    const GraphMarks::Box& mark = box_marks_[box];
    const int stage = picture_->stage_of()[picture_->layout().boxes[box].item.first];
    const QColor color = mark.heat >= 0 ? heat_color(palette(), mark.heat) : series_color(stage);
    painter.fillRect(mapped(picture_->rect_of(box)), mark.dimmed ? grid_color(palette()) : color);
  }
  QColor shade = accent_color(palette());
  painter.setPen(QPen(shade, 1.5));
  shade.setAlphaF(0.12F);
  painter.setBrush(shade);
  painter.drawRect(mapped(rect()) & map.adjusted(-2, -2, 2, 2));
}

Figure GraphCanvas::figure() const {
  const auto size = [this] {
    if (!picture_) return QWidget::size();
    const GraphRows rows(picture_->layout(), kFigureRoom);
    return rows.page_size().grownBy(kMargins).toSize() + QSize(0, static_cast<int>(kLegendHeight));
  };
  return {tr("Graph"), size, [this](QPainter& painter, const QRect& area) {
            painter.fillRect(area, palette().base());
            if (!picture_) return;
            GraphPicture whole = *picture_;
            whole.fit(QRectF(area).marginsRemoved(kMargins).adjusted(0, 0, 0, -kLegendHeight));
            const GraphMarks plain{.boxes = box_marks_, .pinned = marks().pinned};
            GraphPainter(painter, palette(), whole, plain).paint(area, area);
            paint_legend(painter, area);
          }};
}

}  // namespace stagecraft::gui
