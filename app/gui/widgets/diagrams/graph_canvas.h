#pragma once

#include <QHash>
#include <QPointer>
#include <QWidget>
#include <optional>

#include "app/gui/common/background.h"
#include "app/gui/document/playback.h"
#include "app/gui/document/selection.h"
#include "app/gui/widgets/diagrams/graph_painter.h"
#include "app/gui/widgets/figure.h"

namespace stagecraft::gui {

/// Shows the graph: its blocks, stages, overlays and minimap. GraphView adds the input.
class GraphCanvas : public QWidget {
  Q_OBJECT

 public:
  enum class Overlay { stages, time, memory };

  GraphCanvas(Document& document, Selection& selection, const Playback& playback, QWidget* parent = nullptr);
  ~GraphCanvas() override;

  /// Null until Graphviz has laid out the open graph.
  const GraphPicture* picture() const { return picture_ ? &*picture_ : nullptr; }
  /// What the next paint shows. Needs a picture.
  GraphMarks marks() const;
  /// Empty while the whole graph is in view.
  QRectF minimap() const;
  bool has_blocks() const { return outline_ && !outline_->blocks().empty(); }
  Figure figure() const;

  void fit();
  void zoom(double factor);
  void set_overlay(Overlay overlay);
  void show_shapes(bool shown);
  /// Dims the nodes whose name, operator and module do not hold the text.
  void search(const QString& text);
  /// Per node; empty without a search.
  const std::vector<bool>& matches() const { return matches_; }
  /// Selects the next (1) or previous (-1) match, and brings it into view.
  void go_to_match(int direction);

  void set_collapsed(int block, bool collapsed);
  /// Whether an operator that only views a tensor in another shape shares the box before it.
  void fold_views(bool on);
  void expand_level();
  void collapse_level();

 signals:
  void failed(const QString& message);
  /// There is a new picture, or none.
  void laid_out();

 protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;

  /// Whether the picture shows a plan, and not a graph that is still being opened.
  bool editable() const { return picture_ && shown_; }
  void zoom_at(double factor, QPointF anchor);
  void pan(QPointF distance);
  /// Centres the view on that point of the minimap.
  void pan_to_minimap(QPointF point);
  /// Opens the blocks that the selected boundary runs through.
  void follow_cut();
  /// Whether a gesture needs the layout to stay.
  virtual bool holds_still() const = 0;
  const Outline& outline() const { return *outline_; }

  Document& document_;
  Selection& selection_;
  SnapshotPtr shown_;
  // What the input adds to the picture.
  SnapshotPtr baseline_;  ///< from before the move that is being made or was just made
  std::vector<int> targets_;
  int hovered_bracket_ = -1;

 private:
  void show_document();
  void show_stages();
  void measure_boxes();
  /// `anchor` is a node that should stay where it is in the view, or -1.
  void lay_out(int anchor);
  void place(GraphLayout sketch, const QByteArray& json, int anchor);
  /// Collapses a level of a new graph that is too small to read. Returns whether it has.
  bool coarsen();
  void reveal_selection();
  void paint_minimap(QPainter& painter) const;
  void paint_legend(QPainter& painter, const QRectF& view) const;
  void paint_change(QPainter& painter) const;

  const Playback& playback_;
  MeasurementPtr measurement_;
  std::optional<Outline> outline_;
  std::optional<GraphPicture> picture_;
  Background dot_;
  QHash<QByteArray, QByteArray> layouts_;  ///< Graphviz's answers for this graph, by their source
  bool fitted_ = true;                     ///< until the user zooms or pans
  Overlay overlay_ = Overlay::stages;
  bool shapes_ = true;
  bool folds_views_ = true;
  bool size_is_judged_ = false;
  QString search_;
  std::vector<bool> matches_;
  std::vector<GraphMarks::Box> box_marks_;  ///< what costs and the search give, which a drag leaves alone
  double hottest_ = 0;
};

}  // namespace stagecraft::gui
