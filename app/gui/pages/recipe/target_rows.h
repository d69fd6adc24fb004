#pragma once

#include <QCheckBox>
#include <QComboBox>
#include <QObject>
#include "app/gui/pages/recipe/recipe_form.h"
#include "app/gui/pages/recipe/training.h"

namespace stagecraft::gui {

/// The rows of the Launch card that say where a run trains, and on which data there.
class TargetRows : public QObject {
  Q_OBJECT

 public:
  TargetRows(RecipeForm& form, Training& training, QWidget* page);

  /// Shows the targets and the choices as they are now.
  void refresh();

 signals:
  void changed();

 private:
  RecipeForm& form_;
  Training& training_;
  QComboBox* target_;
  QLineEdit* data_;
  QCheckBox* copy_;
  int data_row_ = 0;
};

}  // namespace stagecraft::gui
