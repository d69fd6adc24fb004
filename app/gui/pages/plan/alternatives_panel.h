#pragma once

#include "app/gui/pages/plan/advice_panel.h"
#include "core/planner/planner.h"

class QLabel;

namespace stagecraft::gui {

class OfferTable;

/// What the planner would choose for these devices and this batch, and what it compared that with.
class AlternativesPanel : public AdvicePanel {
  Q_OBJECT

 public:
  explicit AlternativesPanel(Document& document, QWidget* parent = nullptr);

 protected:
  void refresh() override;
  void outdate() override;

 private:
  static QString name_of(Alternative::Kind kind);
  static QString reason_of(const Alternative& alternative);
  static QString layout_of(const Plan& plan);
  bool still_holds() const;
  void show_note(const QString& text);
  void list();

  OfferTable* table_;
  QLabel* note_;
  SnapshotPtr source_;                     ///< what the alternatives were planned from
  std::vector<Alternative> alternatives_;  ///< the planner's choice first
};

}  // namespace stagecraft::gui
