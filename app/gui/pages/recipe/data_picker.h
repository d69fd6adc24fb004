#pragma once

#include <QPointer>
#include <QWidget>

#include "app/gui/common/command.h"
#include "app/gui/document/recipe_draft.h"

class QComboBox;
class QLabel;
class QLineEdit;
class QPushButton;

namespace stagecraft::gui {

/// Chooses the recipe's data: a named set, which it offers to download, or a folder or a file.
class DataPicker : public QWidget {
  Q_OBJECT

 public:
  explicit DataPicker(RecipeDraft& draft, QWidget* parent = nullptr);

 private:
  void choose(int index);
  void take(const std::string& data);
  void toggle_download();
  void show_draft();

  RecipeDraft& draft_;
  QComboBox* choice_;
  QWidget* download_box_;
  QLineEdit* mirror_;
  QLineEdit* checksum_;
  QPushButton* download_;
  QLabel* progress_;
  QPointer<Command> downloader_;
};

}  // namespace stagecraft::gui
