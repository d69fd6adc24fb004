#pragma once

#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QLineEdit>

#include "app/gui/common/field_text.h"
#include "app/gui/document/recipe_draft.h"

namespace stagecraft::gui {

/// Rows that each edit one member of the recipe. `name` becomes the control's object name.
class RecipeForm : public QFormLayout {
  Q_OBJECT

 public:
  explicit RecipeForm(RecipeDraft& draft);

  /// An empty field stands for the member's default, which `blank` describes.
  template <typename T>
  QLineEdit* add_text(const char* name, const QString& label, T Recipe::* member, const QString& help,
                      const QString& blank = {}) {
    const auto write = [member](const Recipe& recipe) { return field_text(recipe.*member); };
    const auto read = [member](const QString& text, Recipe& recipe) {
      recipe.*member = Recipe{}.*member;
      return text.isEmpty() || read_field(text, recipe.*member);
    };
    return add_line(name, label, help, blank, write, read);
  }

  /// `words` stand for `values`.
  template <typename T>
  QComboBox* add_choice(const char* name, const QString& label, T Recipe::* member, const QList<T>& values,
                        const QStringList& words, const QString& help) {
    auto* box = new QComboBox;
    box->addItems(words);
    add_control(name, label, box, help);
    connect(box, &QComboBox::activated, this,
            [=, this](int index) { draft_.change(label, [&](Recipe& recipe) { recipe.*member = values[index]; }); });
    follow([=](const Recipe& recipe) { box->setCurrentIndex(static_cast<int>(values.indexOf(recipe.*member))); });
    return box;
  }

  /// `words` are in the enum's order.
  template <typename Choice>
  void add_choice(const char* name, const QString& label, Choice Recipe::* member, const QStringList& words) {
    QList<Choice> values;
    for (int index = 0; index < words.size(); ++index) values << static_cast<Choice>(index);
    add_choice(name, label, member, values, words, {});
  }

  QCheckBox* add_switch(const char* name, const QString& label, bool Recipe::* member, const QString& help);
  void add_control(const char* name, const QString& label, QWidget* control, const QString& help);
  /// Puts a button beside the row's field.
  void add_beside(QWidget* field, QWidget* button);
  /// Shows the control's row only for recipes that it bears on.
  void show_when(QWidget* control, const std::function<bool(const Recipe&)>& applies);
  /// Calls `show` now, and after every change.
  void follow(const std::function<void(const Recipe&)>& show);

 private:
  QLineEdit* add_line(const char* name, const QString& label, const QString& help, const QString& blank,
                      const std::function<QString(const Recipe&)>& write,
                      const std::function<bool(const QString&, Recipe&)>& read);

  RecipeDraft& draft_;
};

}  // namespace stagecraft::gui
