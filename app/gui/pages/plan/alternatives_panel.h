#pragma once

#include "app/gui/pages/plan/advice_panel.h"
#include "core/planner/planner.h"

class QLabel;

namespace stagecraft::gui {

class OfferTable;

/// What the planner would choose for these devices and this batch, and what it compared that with. The selected one is
/// previewed for as long as the table has the focus.
class AlternativesPanel : public AdvicePanel {
  Q_OBJECT

 public:
  explicit AlternativesPanel(Document& document, QWidget* parent = nullptr);

 protected:
  void refresh() override;
  void outdate() override;
  bool eventFilter(QObject* table, QEvent* event) override;

 private:
  static QString name_of(Alternative::Kind kind);
  void preview();
  bool still_holds() const;
  void show_note(const QString& text);
  void list();

  OfferTable* table_;
  QLabel* note_;
  QLabel* why_;
  SnapshotPtr source_;                     ///< what the alternatives were planned from
  std::vector<Alternative> alternatives_;  ///< the planner's choice first
};

}  // namespace stagecraft::gui
