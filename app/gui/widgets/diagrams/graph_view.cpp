#include "app/gui/widgets/diagrams/graph_view.h"

#include <QApplication>
#include <QMouseEvent>
#include <QToolTip>
#include <cmath>
#include <numeric>

#include "app/gui/common/text.h"
#include "app/gui/widgets/controls.h"
#include "app/gui/widgets/plan_text.h"

namespace stagecraft::gui {

GraphView::GraphView(Document& document, Selection& selection, const Playback& playback, QWidget* parent)
    : GraphCanvas(document, selection, playback, parent) {
  setMouseTracking(true);
  setFocusPolicy(Qt::StrongFocus);
  const auto forget_move = [this] {
    // Undo, or the planner's answer, may come in the middle of a drag.
    if (gesture_ == Gesture::drag && (!editable() || document_.committed() != baseline_)) gesture_ = Gesture::none;
    if (gesture_ != Gesture::drag) {
      baseline_.reset();
      targets_.clear();
    }
    emit status_changed();
  };
  connect(&document, &Document::changed, this, forget_move);
  connect(&selection, &Selection::selected_changed, this, forget_move);
  connect(&document, &Document::move_committed, this, [this](const SnapshotPtr& before) {
    baseline_ = before;
    update();
    emit status_changed();
  });
  connect(this, &GraphCanvas::laid_out, this, [this] { end_gesture(false); });
}

Subject GraphView::subject_of(int box) const {
  const Outline::Item& item = picture()->layout().boxes[box].item;
  return Subject::of_nodes(item.first, item.end);
}

Subject GraphView::subject_at(QPointF point) const {
  if (!editable()) return {};
  if (const int boundary = picture()->boundary_at(point); boundary >= 0) return Subject::of_boundary(boundary);
  const int box = picture()->box_at(point);
  return box < 0 ? Subject() : subject_of(box);
}

void GraphView::mousePressEvent(QMouseEvent* event) {
  if (!picture() || gesture_ != Gesture::none) return;
  anchor_ = event->position();
  if (event->button() == Qt::LeftButton && minimap().contains(anchor_)) {
    gesture_ = Gesture::minimap;
    return pan_to_minimap(anchor_);
  }
  pressed_ = event->button() == Qt::MiddleButton ? Subject() : subject_at(anchor_);
  if (pressed_ != Subject() || event->button() == Qt::RightButton) selection_.select(pressed_);
  if (event->button() != Qt::RightButton) gesture_ = event->button() == Qt::LeftButton ? Gesture::press : Gesture::pan;
}

void GraphView::mouseMoveEvent(QMouseEvent* event) {
  if (!picture()) return;
  const QPointF point = event->position();
  // A mere click must not straighten a cut that the planner drew across branches.
  if (gesture_ == Gesture::press && (point - anchor_).manhattanLength() >= QApplication::startDragDistance())
    begin_drag();
  if (gesture_ == Gesture::drag) {
    drag_to(point);
  } else if (gesture_ == Gesture::pan) {
    setCursor(Qt::ClosedHandCursor);
    pan(point - std::exchange(anchor_, point));
  } else if (gesture_ == Gesture::minimap) {
    pan_to_minimap(point);
  } else if (gesture_ == Gesture::none) {
    const bool on_map = minimap().contains(point);
    const Subject subject = on_map ? Subject() : subject_at(point);
    const int bracket = on_map || subject != Subject() ? -1 : picture()->bracket_at(point);
    selection_.hover(subject);
    if (std::exchange(hovered_bracket_, bracket) != bracket) update();
    setCursor(subject.boundary() >= 0  ? (document_.settled() ? Qt::SplitHCursor : Qt::BusyCursor)
              : bracket >= 0 || on_map ? Qt::PointingHandCursor
                                       : Qt::ArrowCursor);
  }
}

void GraphView::begin_drag() {
  gesture_ = Gesture::pan;
  if (pressed_ == Subject() || pressed_ != selection_.selected() || !editable() || !document_.settled() ||
      shown_->stage_count() < 2) {
    return;
  }
  gesture_ = Gesture::drag;
  baseline_ = document_.committed();
  selection_.hover({});
  if (pressed_.has_nodes()) setCursor(Qt::DragMoveCursor);
  const GraphLayout& layout = picture()->layout();
  for (int gap = 1; gap < layout.column_count() && !pressed_.has_nodes(); ++gap) {
    if (with_boundary_moved(baseline_->plan.stage_of, pressed_.index, layout.cut_at(gap))) targets_.push_back(gap);
  }
  update();
  emit status_changed();
}

void GraphView::drag_to(QPointF point) {
  if (pressed_.has_nodes()) {
    const int box = picture()->nearest_box(point);
    const bool is_home = subject_of(box) == pressed_;
    const int stage = baseline_->plan.stage_of[subject_of(box).index];
    if (is_home || !document_.preview_nodes(pressed_.index, pressed_.end, stage)) document_.discard_preview();
  } else if (!targets_.empty()) {
    document_.preview_boundary(pressed_.index, picture()->layout().cut_at(picture()->nearest_gap(point, targets_)));
  }
}

void GraphView::mouseReleaseEvent(QMouseEvent* event) {
  if (event->button() == Qt::RightButton) return;
  const bool clicked_background = gesture_ == Gesture::press && pressed_ == Subject();
  end_gesture(true);
  if (pressed_.boundary() >= 0) follow_cut();
  if (!clicked_background) return;
  selection_.select({});
  if (const int block = picture()->bracket_at(event->position()); block >= 0) set_collapsed(block, true);
}

void GraphView::end_gesture(bool keep) {
  const bool dragged = std::exchange(gesture_, Gesture::none) == Gesture::drag;
  hovered_bracket_ = -1;
  unsetCursor();
  if (dragged && keep) document_.commit_preview(-1);
  if (dragged && !keep) document_.discard_preview();
  emit status_changed();
}

void GraphView::mouseDoubleClickEvent(QMouseEvent* event) {
  const QPointF point = event->position();
  if (!editable() || event->button() != Qt::LeftButton || !picture()->covers(point) || minimap().contains(point) ||
      picture()->boundary_at(point) >= 0) {
    return mousePressEvent(event);
  }
  const int box = picture()->box_at(point);
  if (box >= 0 && picture()->layout().boxes[box].item.block >= 0) {
    selection_.select({});
    set_collapsed(picture()->layout().boxes[box].item.block, false);
  } else if (box >= 0) {
    document_.split_stage(subject_of(box).stage_in(shown_->plan), subject_of(box).cut_in(*shown_));
  } else if (picture()->bracket_at(point) < 0) {
    split_at(point);
  }
}

void GraphView::split_at(QPointF point) {
  std::vector<int> gaps(picture()->layout().gaps.size());
  std::iota(gaps.begin(), gaps.end(), 0);
  document_.split_at(picture()->layout().cut_at(picture()->nearest_gap(point, gaps)));
}

void GraphView::wheelEvent(QWheelEvent* event) {
  if (!picture()) return;
  if (event->modifiers().testFlag(Qt::ControlModifier)) {
    zoom_at(std::pow(1.2, event->angleDelta().y() / 120.0), event->position());
  } else {
    const QPoint delta = event->angleDelta();
    pan(QPointF(event->modifiers().testFlag(Qt::ShiftModifier) ? delta.transposed() : delta) / 2);
  }
}

void GraphView::keyPressEvent(QKeyEvent* event) {
  const int key = event->key();
  const bool idle = editable() && gesture_ == Gesture::none;
  const QPoint arrow(static_cast<int>(key == Qt::Key_Right) - static_cast<int>(key == Qt::Key_Left),
                     static_cast<int>(key == Qt::Key_Down) - static_cast<int>(key == Qt::Key_Up));
  if (key == Qt::Key_Escape && gesture_ != Gesture::none) {
    end_gesture(false);
  } else if (!idle || (arrow.isNull() && !is_enter(key))) {
    QWidget::keyPressEvent(event);
  } else if (arrow.isNull()) {
    toggle_block();
  } else if (event->modifiers().testFlag(Qt::ControlModifier)) {
    pan(-arrow * height() / 4);
  } else if (selection_.selected().has_nodes()) {
    walk(arrow);
  } else if (shown_->stage_count() < 2) {
    select_node();
  } else if (arrow.x() != 0) {
    nudge(arrow.x());
  } else {
    selection_.select(
        Subject::of_boundary(std::clamp(selection_.selected().boundary() + arrow.y(), 0, shown_->stage_count() - 2)));
  }
}

void GraphView::focusOutEvent(QFocusEvent* /*event*/) { end_gesture(false); }

void GraphView::leaveEvent(QEvent* /*event*/) {
  hovered_bracket_ = -1;
  selection_.hover({});
  update();
}

void GraphView::nudge(int direction) {
  const int boundary = std::max(selection_.selected().boundary(), 0);
  selection_.select(Subject::of_boundary(boundary));
  const GraphLayout& layout = picture()->layout();
  int gap = picture()->gap_of(boundary);
  // From within a block, the gap after it is already a step forward.
  if (direction < 0 || picture()->line(boundary).front().x() == layout.gaps[gap]) gap += direction;
  if (!document_.preview_boundary(boundary, layout.cut_at(gap))) return;
  document_.commit_preview(boundary);
  const QPointF handle = picture()->handle(boundary).center();
  if (!rect().contains(handle.toPoint())) pan(rect().center() - handle);
}

void GraphView::walk(QPoint direction) {
  const GraphLayout& layout = picture()->layout();
  const GraphLayout::Box& here = layout.boxes[layout.box_of[selection_.selected().index]];
  std::pair best(kUnlimited, -1);
  for (int box = 0; box < count_of(layout.boxes); ++box) {
    const double drop = layout.boxes[box].rect.top() - here.rect.top();
    const bool lies_there =
        layout.boxes[box].column == here.column + direction.x() && (direction.y() == 0 || drop * direction.y() > 0);
    if (lies_there) best = std::min(best, {std::abs(drop), box});
  }
  if (best.second >= 0) selection_.select(subject_of(best.second));
}

void GraphView::select_node() {
  if (!editable()) return;
  const std::vector<int> last =
      antichain(shown_->dag(), cut_of(shown_->plan.stage_of, std::max(selection_.selected().boundary(), 0)));
  if (!selection_.selected().has_nodes()) selection_.select(subject_of(picture()->layout().box_of[last.back()]));
  setFocus();
}

void GraphView::select_boundary() {
  if (!editable() || shown_->stage_count() < 2) return;
  const Cut cut = selection_.selected().cut_in(*shown_);
  selection_.select(Subject::of_boundary(cut.empty() ? 0 : std::max(nearest_boundary(shown_->plan.stage_of, cut), 0)));
  setFocus();
}

void GraphView::shift_selection(int direction) {
  const Subject& subject = selection_.selected();
  if (!editable() || !subject.has_nodes() || gesture_ != Gesture::none) return;
  const auto stages = shown_->plan.stage_of.begin();
  const auto [first, last] = std::minmax_element(stages + subject.index, stages + subject.end);
  const int stage = direction > 0 ? *first + 1 : *last - 1;
  if (document_.preview_nodes(subject.index, subject.end, stage)) return document_.commit_preview(-1);
  if (stage < 0 || stage >= shown_->stage_count() || !document_.settled()) return;
  emit failed(tr("That would take along every node of a stage. To remove the stage, merge it with its neighbour."));
}

void GraphView::toggle_block() {
  if (!editable() || !selection_.selected().has_nodes()) return;
  const Outline::Item item = picture()->layout().boxes[picture()->layout().box_of[selection_.selected().index]].item;
  if (item.block >= 0) {
    selection_.select(Subject::of_nodes(item.first, item.first + 1));
    set_collapsed(item.block, false);
  } else if (item.parent >= 0) {
    selection_.select(Subject::of_nodes(outline().blocks()[item.parent].first, outline().blocks()[item.parent].end));
    set_collapsed(item.parent, true);
  }
}

QString GraphView::cut_status(const Cut& cut) const {
  const std::vector<int> tensors = crossing_tensors(shown_->dag(), cut);
  const double bytes = summed_bytes(shown_->costs(), tensors);
  return tr("Cut after %1 · %n tensor(s) of %2 in all", nullptr, count_of(tensors))
      .arg(node_list(shown_->dag(), antichain(shown_->dag(), cut), 2), bytes_text(bytes));
}

QString GraphView::search_status() const {
  const Costs costs = shown_->costs();
  const NodeCost all = cost_of(costs, [](int) { return true; });
  const NodeCost found = cost_of(costs, [&](int node) { return matches()[node]; });
  const int count = static_cast<int>(std::ranges::count(matches(), true));
  if (count == 0) return tr("No node has that in its name, operator or module.");
  return tr("%n match(es) · %1 of the time · %2 of the activation memory", nullptr, count)
      .arg(percent_text(share_of(found.total(), all.total()), 1),
           percent_text(share_of(found.saved_bytes, all.saved_bytes), 1));
}

QString GraphView::status() const {
  if (!shown_) return {};
  if (!document_.previewed().isEmpty()) return tr("A preview. Adopt the plan to edit it.");
  const Subject& subject = selection_.selected();
  if (baseline_) {
    const StageOf &before = baseline_->plan.stage_of, &after = shown_->plan.stage_of;
    const int moved =
        std::inner_product(before.begin(), before.end(), after.begin(), 0, std::plus(), std::not_equal_to());
    const QString what =
        subject.has_nodes() ? tr("%n node(s) moved", nullptr, moved) : cut_status(subject.cut_in(*shown_));
    return tr("%1 · step %2 → %3")
        .arg(what, seconds_text(baseline_->simulation.step_seconds), seconds_text(shown_->simulation.step_seconds));
  }
  if (!matches().empty()) return search_status();
  if (subject.boundary() >= 0) return tr("%1 · ← → move it").arg(cut_status(subject.cut_in(*shown_)));
  if (subject.kind == Subject::Kind::cut) return cut_status(subject.cut);
  if (subject.has_nodes()) return tr("Drag it to another stage, or press Shift+← →. Insert splits the stage after it.");
  return shown_->stage_count() > 1 ? tr("Drag a boundary or a node. Double-click a gap to split a stage there.")
                                   : tr("Double-click a gap to split the model there.");
}

bool GraphView::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip || !editable()) return QWidget::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  QToolTip::showText(help->globalPos(), tooltip_at(help->pos()), this);
  return true;
}

QString GraphView::tooltip_at(QPointF point) const {
  const Dag& dag = shown_->dag();
  const Subject subject = subject_at(point);
  if (const int boundary = subject.boundary(); boundary >= 0) {
    return tooltip_text(tr("Between stages %1 and %2").arg(boundary).arg(boundary + 1),
                        {cut_status(subject.cut_in(*shown_))});
  }
  if (!subject.has_nodes()) {
    const int block = picture()->bracket_at(point);
    return block < 0 ? QString()
                     : tooltip_text(QString::fromStdString(outline().blocks()[block].path), {tr("Click to collapse")});
  }
  const Costs costs = shown_->costs();
  const NodeCost cost = cost_of(costs, [&](int node) { return subject.holds(node); });
  const QString times =
      tr("Forward %1, backward %2").arg(seconds_text(cost.forward), seconds_text(cost.input_grad + cost.weight_grad));
  if (const int block = picture()->layout().boxes[picture()->box_at(point)].item.block; block >= 0) {
    return tooltip_text(QString::fromStdString(outline().blocks()[block].path),
                        {times, tr("Double-click to show its %n node(s)", nullptr, subject.end - subject.index)});
  }
  const DagNode& node = dag.nodes[subject.index];
  QStringList lines{tr("%1 in stage %2").arg(operator_name(node), QString::number(subject.stage_in(shown_->plan))),
                    times};
  for (int tensor = 0; tensor < count_of(dag.tensors); ++tensor) {
    if (dag.tensors[tensor].producer == subject.end - 1) lines << tr("Output %1").arg(tensor_text(dag, costs, tensor));
  }
  return tooltip_text(node_name(dag, subject.index), lines);
}

}  // namespace stagecraft::gui
