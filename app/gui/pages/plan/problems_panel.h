#pragma once

#include "app/gui/pages/plan/advice_panel.h"
#include "core/api/problems.h"

namespace stagecraft::gui {

class OfferTable;

/// What limits the plan, with a button for each fix that the simulator has confirmed. A click selects the cause.
class ProblemsPanel : public AdvicePanel {
  Q_OBJECT

 public:
  ProblemsPanel(Document& document, Selection& selection, QWidget* parent = nullptr);

  /// Known at once, even while the panel is hidden.
  const std::vector<Problem>& problems() const { return problems_; }
  QIcon icon_of(Problem::Severity severity) const;

 signals:
  void problems_changed();

 protected:
  void refresh() override;
  void outdate() override;

 private:
  void list_problems();
  void offer(int row, const Problem::Fix& fix);

  OfferTable* table_;
  std::vector<Problem> problems_;
};

}  // namespace stagecraft::gui
