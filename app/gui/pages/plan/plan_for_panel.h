#pragma once

#include <QWidget>
#include "app/gui/document/document.h"

class QComboBox;
class QLabel;
class QPushButton;
class QSpinBox;

namespace stagecraft::gui {

/// Puts the document's question: what to plan for. It hides while there is none.
class PlanForPanel : public QWidget {
  Q_OBJECT

 public:
  explicit PlanForPanel(Document& document, QWidget* parent = nullptr);

 signals:
  /// Or cancelled. It is about to hide, and the focus needs a place.
  void answered();

 protected:
  void keyPressEvent(QKeyEvent* event) override;

 private:
  enum class Kind { here, target, machine, ask_for_machine, profile, ask_for_profile };

  void show_question();
  void list_places();
  /// Adds it if it is a file.
  void choose(Kind kind, const QString& name);
  void place_chosen();
  int enough_devices(const QString& machine) const;
  PlanFor answer() const;
  void show_consequence();

  Document& document_;
  MeasurementPtr graph_;  ///< of the question that is shown
  QLabel* model_;
  QComboBox* place_;
  QSpinBox* devices_;
  QSpinBox* batch_;
  QLabel* size_name_;
  QSpinBox* size_;
  QLabel* note_;
  QPushButton* go_;
};

}  // namespace stagecraft::gui
