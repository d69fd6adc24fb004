#pragma once

#include <QWidget>
#include <memory>
#include "app/gui/pages/results/scores.h"
#include "app/gui/widgets/figure.h"

namespace stagecraft::gui {

/// Labels down, predictions across. A click or the arrow keys choose a cell. It belongs in a scroll area.
class ConfusionMatrix : public QWidget {
  Q_OBJECT

 public:
  explicit ConfusionMatrix(QWidget* parent = nullptr);

  void show_scores(std::shared_ptr<const Scores> scores);
  QRect cell(int label, int predicted) const { return grid_for(rect()).cell(label, predicted); }
  void choose(int label, int predicted);
  Figure figure() const;

 signals:
  /// -1 and -1 for none.
  void chosen(int label, int predicted);

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  struct Grid {
    QPoint origin;
    int side = 1;

    QRect cell(int label, int predicted) const { return {origin + QPoint(predicted, label) * side, QSize(side, side)}; }
  };

  int classes() const { return scores_ ? static_cast<int>(scores_->classes.size()) : 0; }
  Grid grid_for(const QRect& area) const;
  /// The prediction and the label; -1 and -1 outside the cells.
  QPoint cell_at(QPoint point) const;
  void paint(QPainter& painter, const QRect& area, const QRect& visible) const;

  std::shared_ptr<const Scores> scores_;
  int names_width_ = 0;
  QPoint chosen_{-1, -1};
};

}  // namespace stagecraft::gui
