#include "app/gui/pages/recipe/recipe_form.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFileDialog>
#include <QLabel>
#include <QToolButton>

#include "app/gui/common/wording.h"
#include "app/gui/widgets/colors.h"
#include "app/gui/widgets/controls.h"
#include "core/base/hub_names.h"
#include "core/model/zoo/zoo.h"

namespace stagecraft::gui {
namespace {

/// What a switch that is left open does; nothing if that depends.
std::optional<bool> open_state(const Setting& setting) {
  const std::string_view blank = setting.blank;
  return blank == "on" || blank == "off" ? std::optional(blank == "on") : std::nullopt;
}

QString placeholder_for(const Setting& setting, const Recipe& recipe) {
  const Recipe usual{.optimizer = recipe.optimizer, .fine_tune = recipe.fine_tune};
  if (setting.name == "lr") return field_text(setting, usual.base_rate());
  return setting.name == "weight-decay" ? field_text(setting, usual.decay()) : blank_of(setting);
}

}  // namespace

RecipeForm::RecipeForm(const Document& document, RecipeDraft& draft) : document_(document), draft_(draft) {
  setContentsMargins({});
  setHorizontalSpacing(12);
  setVerticalSpacing(6);
  setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
}

void RecipeForm::follow(const std::function<void(const Settings&)>& show) {
  show(draft_.settings());
  connect(&draft_, &RecipeDraft::changed, this, [this, show] { show(draft_.settings()); });
}

void RecipeForm::add_group(Group group) {
  for (const Setting& setting : all_settings()) {
    if (setting.group != group || setting.unit == Unit::data_path) continue;
    const bool is_switch = setting.field.kind == SettingField::Kind::flag;
    QWidget* control = is_switch && (!setting.field.may_be_open || open_state(setting)) ? add_switch(setting)
                       : is_switch || !setting.allowed_words().empty()                  ? add_choice(setting)
                                                                                        : add_line(setting);
    follow([this, control, &setting, row = rowCount() - 1](const Settings& it) {
      const bool is_export = document_.snapshot() && !is_zoo_name(document_.snapshot()->request.model);
      const bool from_hub =
          (setting.for_hub || setting.for_exports) && is_export && is_hub_model(document_.snapshot()->request.model);
      const bool bears =
          setting.applies(it) && (setting.for_hub ? from_hub : !setting.for_exports || (is_export && !from_hub));
      const bool is_refused =
          (setting.needs.strict || setting.for_exports || setting.for_hub) && !setting.is_default(it);
      setRowVisible(row, bears || is_refused || control->hasFocus());
    });
  }
}

void RecipeForm::add_control(const QString& name, const QString& label, QWidget* control, const QString& help) {
  control->setObjectName(name);
  control->setAccessibleName(label);
  control->setToolTip(help);
  addRow(label, control);
  labelForField(control)->setToolTip(help);
}

void RecipeForm::add_row(const Setting& setting, QWidget* control) {
  add_control(QString::fromStdString(setting.key()), label_of(setting), control, help_of(setting));
}

void RecipeForm::add_browse_button(QWidget* field, const QString& name, const std::function<void()>& browse) {
  QToolButton* button = make_more_button(name);
  connect(button, &QToolButton::clicked, button, browse);
  int row = 0;
  getWidgetPosition(field, &row, nullptr);
  removeWidget(field);
  auto* both = new QHBoxLayout;
  both->addWidget(field, 1);
  both->addWidget(button);
  setLayout(row, QFormLayout::FieldRole, both);
}

QWidget* RecipeForm::add_switch(const Setting& setting) {
  auto* box = new QCheckBox(label_of(setting));
  box->setObjectName(QString::fromStdString(setting.key()));
  box->setToolTip(help_of(setting));
  addRow(QString(), box);
  connect(box, &QCheckBox::clicked, this, [this, &setting](bool on) { draft_.change({&setting, on}); });
  follow([box, &setting](const Settings& it) {
    const SettingValue value = setting.field.get(it);
    box->setChecked(value.is_null() ? open_state(setting) == true : value == true);
  });
  return box;
}

QWidget* RecipeForm::add_choice(const Setting& setting) {
  const bool is_switch = setting.field.kind == SettingField::Kind::flag;
  const SettingValue values = is_switch ? SettingValue{nullptr, true, false} : SettingValue(setting.allowed_words());
  QString open = blank_of(setting);
  open.replace(0, 1, open.left(1).toUpper());
  auto* box = new QComboBox;
  box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  box->addItems(is_switch ? QStringList{open, tr("Yes"), tr("No")} : choice_labels(setting));
  add_row(setting, box);
  connect(box, &QComboBox::activated, this,
          [this, &setting, values](int index) { draft_.change({&setting, values[index]}); });
  follow([box, &setting, values](const Settings& it) {
    box->setCurrentIndex(
        static_cast<int>(std::find(values.begin(), values.end(), setting.field.get(it)) - values.begin()));
  });
  return box;
}

QWidget* RecipeForm::add_line(const Setting& setting) {
  auto* line = new QLineEdit;
  add_row(setting, line);
  connect(line, &QLineEdit::editingFinished, this, [this, line, &setting] {
    if (!line->isModified()) return;
    line->setModified(false);
    try {
      draft_.change({&setting, read_field(setting, line->text())});
    } catch (const InputError& error) {
      draft_.refuse(setting, message_of(error));
    }
  });
  follow([this, line, &setting](const Settings& it) {
    QPalette colors;
    if (draft_.refused(setting)) {
      colors.setColor(QPalette::Text, error_color(colors));
    } else if (!line->isModified()) {
      // This also empties the field's own undo list, so Ctrl+Z reaches the document's.
      line->setText(field_text(setting, setting.field.get(it)));
    }
    line->setPalette(colors);
    line->setPlaceholderText(placeholder_for(setting, it.recipe));
  });
  if (setting.unit != Unit::path) return line;
  add_browse_button(line, tr("Choose a file for “%1”").arg(label_of(setting)), [this, line, &setting] {
    const QString path = QFileDialog::getOpenFileName(line, label_of(setting));
    if (!path.isEmpty()) draft_.change({&setting, path.toStdString()});
  });
  return line;
}

}  // namespace stagecraft::gui
