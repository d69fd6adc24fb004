#pragma once

#include <QWidget>
#include <array>

#include "app/gui/document/document.h"

class QLabel;

namespace stagecraft::gui {

/// The simulator's four main figures for the plan.
class Prediction : public QWidget {
  Q_OBJECT

 public:
  explicit Prediction(Document& document, QWidget* parent = nullptr);

 private:
  void show_document();

  Document& document_;
  QLabel* heading_;
  std::array<QLabel*, 4> values_{};
  std::array<QLabel*, 4> units_{};
};

}  // namespace stagecraft::gui
