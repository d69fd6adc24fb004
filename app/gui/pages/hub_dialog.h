#pragma once

#include <QDialog>
#include "core/settings/settings.h"

class QLineEdit;

namespace stagecraft::gui {

/// Asks for a Hugging Face model and the data to fine-tune it on.
class HubDialog : public QDialog {
  Q_OBJECT

 public:
  explicit HubDialog(QWidget* parent);

  /// With the recipe that such a model starts with. Throws InputError.
  Settings settings() const;

 private:
  QLineEdit* model_;
  QLineEdit* data_;
};

}  // namespace stagecraft::gui
