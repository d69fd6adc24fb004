#include "app/gui/pages/recipe/recipe_form.h"

#include <QLabel>

#include "app/gui/widgets/colors.h"

namespace stagecraft::gui {

RecipeForm::RecipeForm(RecipeDraft& draft) : draft_(draft) {
  setContentsMargins({});
  setHorizontalSpacing(12);
  setVerticalSpacing(6);
  setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
}

void RecipeForm::follow(const std::function<void(const Recipe&)>& show) {
  show(draft_.recipe());
  connect(&draft_, &RecipeDraft::changed, this, [this, show] { show(draft_.recipe()); });
}

void RecipeForm::add_control(const char* name, const QString& label, QWidget* control, const QString& help) {
  control->setObjectName(name);
  control->setAccessibleName(label);
  control->setToolTip(help);
  addRow(label, control);
  labelForField(control)->setToolTip(help);
}

void RecipeForm::add_beside(QWidget* field, QWidget* button) {
  int row = 0;
  getWidgetPosition(field, &row, nullptr);
  removeWidget(field);
  auto* both = new QHBoxLayout;
  both->addWidget(field, 1);
  both->addWidget(button);
  setLayout(row, QFormLayout::FieldRole, both);
}

void RecipeForm::show_when(QWidget* control, const std::function<bool(const Recipe&)>& applies) {
  follow([this, control, applies](const Recipe& recipe) { setRowVisible(control, applies(recipe)); });
}

QCheckBox* RecipeForm::add_switch(const char* name, const QString& label, bool Recipe::* member, const QString& help) {
  auto* box = new QCheckBox(label);
  box->setObjectName(name);
  box->setToolTip(help);
  addRow(QString(), box);
  connect(box, &QCheckBox::clicked, this,
          [=, this](bool on) { draft_.change(label, [&](Recipe& recipe) { recipe.*member = on; }); });
  follow([=](const Recipe& recipe) { box->setChecked(recipe.*member); });
  return box;
}

QLineEdit* RecipeForm::add_line(const char* name, const QString& label, const QString& help, const QString& blank,
                                const std::function<QString(const Recipe&)>& write,
                                const std::function<bool(const QString&, Recipe&)>& read) {
  auto* line = new QLineEdit;
  line->setPlaceholderText(blank);
  add_control(name, label, line, help);
  connect(line, &QLineEdit::editingFinished, this, [=, this] {
    if (!line->isModified()) return;
    line->setModified(false);
    const QString text = line->text().trimmed();
    if (Recipe trial; read(text, trial)) {
      draft_.change(label, [&](Recipe& recipe) { read(text, recipe); });
    } else {
      draft_.refuse(
          label,
          tr("%1 cannot be “%2”. Write a count like 1000, and other numbers like 0.05 or 5e-4.").arg(label, text));
    }
  });
  follow([=, this](const Recipe& recipe) {
    QPalette colors;
    if (draft_.refused(label)) {
      colors.setColor(QPalette::Text, error_color(colors));
    } else if (!line->isModified()) {
      line->setText(write(recipe));  // which also empties the field's own undo list, so Ctrl+Z reaches the document's
    }
    line->setPalette(colors);
  });
  return line;
}

}  // namespace stagecraft::gui
