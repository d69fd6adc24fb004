#pragma once

#include <QFormLayout>
#include <QLineEdit>

#include "app/gui/document/recipe_draft.h"

namespace stagecraft::gui {

/// Rows that each edit one setting of the table. Its key becomes the control's object name.
class RecipeForm : public QFormLayout {
  Q_OBJECT

 public:
  RecipeForm(const Document& document, RecipeDraft& draft);

  /// A row for each of the group's settings, but for the data, which has a picker of its own. It is shown only where it
  /// bears on the result.
  void add_group(Group group);
  void add_control(const QString& name, const QString& label, QWidget* control, const QString& help);
  /// Puts a button beside the row's field.
  void add_browse_button(QWidget* field, const QString& name, const std::function<void()>& browse);

 private:
  /// Calls `show` now, and after every change.
  void follow(const std::function<void(const Settings&)>& show);
  QWidget* add_switch(const Setting& setting);
  QWidget* add_choice(const Setting& setting);
  QWidget* add_line(const Setting& setting);
  void add_row(const Setting& setting, QWidget* control);

  const Document& document_;
  RecipeDraft& draft_;
};

}  // namespace stagecraft::gui
