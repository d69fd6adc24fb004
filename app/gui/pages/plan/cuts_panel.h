#pragma once

#include "app/gui/document/cut_table.h"
#include "app/gui/document/selection.h"
#include "app/gui/pages/plan/advice_panel.h"

class QLabel;
class QTableView;

namespace stagecraft::gui {

class CutDiagram;

/// The DAG of cuts beside the dynamic programming table. Both follow the selection, and select in the graph.
class CutsPanel : public AdvicePanel {
  Q_OBJECT

 public:
  CutsPanel(Document& document, Selection& selection, QWidget* parent = nullptr);

  /// Null while it is being worked out.
  const CutTable* table() const { return table_.get(); }
  CutDiagram& diagram() const { return *diagram_; }

 protected:
  void refresh() override;
  void outdate() override;

 private:
  class Model;

  Cut focus() const;
  Subject subject_of(int state) const;
  void show_table(const std::shared_ptr<const CutTable>& table);
  void follow_selection();
  void show_current(int state);
  void move_boundary_to(int state);

  Selection& selection_;
  std::shared_ptr<const CutTable> table_;
  SnapshotPtr source_;  ///< of the table
  CutDiagram* diagram_;
  Model* model_;
  QTableView* view_;
  QLabel* note_;
  bool following_ = false;  ///< the table's current row is being set from the selection
};

}  // namespace stagecraft::gui
