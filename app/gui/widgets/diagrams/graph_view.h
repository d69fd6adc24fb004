#pragma once

#include "app/gui/widgets/diagrams/graph_canvas.h"

namespace stagecraft::gui {

/// Turns mouse and keys on the graph into selections and edits.
class GraphView : public GraphCanvas {
  Q_OBJECT

 public:
  GraphView(Document& document, Selection& selection, const Playback& playback, QWidget* parent = nullptr);

  /// One line on the move in progress, the search or the selection; else a hint. Plain text.
  QString status() const;
  /// Moves the selected nodes to the next (1) or previous (-1) stage.
  void shift_selection(int direction);
  /// Expands the selected block, or collapses the one around the selected node.
  void toggle_block();
  /// Selects the last node before the selected boundary, or the boundary next to the selected node.
  void select_node();
  void select_boundary();

 protected:
  bool event(QEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void focusOutEvent(QFocusEvent* event) override;
  void leaveEvent(QEvent* event) override;
  bool holds_still() const override { return gesture_ != Gesture::none; }

 signals:
  void status_changed();

 private:
  enum class Gesture { none, press, pan, minimap, drag };

  Subject subject_at(QPointF point) const;
  Subject subject_of(int box) const;
  void begin_drag();
  void drag_to(QPointF point);
  void end_gesture(bool keep);
  void split_at(QPointF point);
  void nudge(int direction);
  void walk(QPoint direction);
  QString cut_status(const Cut& cut) const;
  QString search_status() const;
  QString tooltip_at(QPointF point) const;

  Gesture gesture_ = Gesture::none;
  QPointF anchor_;
  Subject pressed_;
};

}  // namespace stagecraft::gui
