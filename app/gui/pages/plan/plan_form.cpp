#include "app/gui/pages/plan/plan_form.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QKeyEvent>
#include <QLineEdit>
#include <QListView>
#include <QRegularExpression>
#include <QSpinBox>
#include <QToolButton>

#include "app/gui/common/text.h"
#include "app/gui/widgets/card.h"
#include "app/gui/widgets/controls.h"
#include "app/gui/widgets/machine_names.h"
#include "core/api/open.h"
#include "core/api/snapshot.h"
#include "core/base/error.h"
#include "core/estimate/machine_file.h"
#include "core/planner/edits.h"
#include "core/schedule/generators.h"
#include "core/settings/choices.h"

namespace stagecraft::gui {
namespace {

QString text_of(std::string_view text) { return QString::fromUtf8(QByteArrayView(text)); }

/// The list is as wide as its entries, however narrow the box.
QComboBox* make_combo(const QStringList& choices) {
  auto* box = new QComboBox;
  box->addItems(choices);
  box->view()->setMinimumWidth(box->view()->sizeHintForColumn(0) + 40);
  return box;
}

}  // namespace

PlanForm::PlanForm(Document& document, QWidget* parent)
    : QWidget(parent), document_(document), form_(new QFormLayout(this)), more_(new QToolButton) {
  form_->setContentsMargins(10, 6, 10, 4);
  form_->setVerticalSpacing(4);
  form_->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
  add_machine(*find_setting("machine"));
  add_group(Group::plan);

  more_->setObjectName("more_options");
  more_->setText(tr("More options"));
  more_->setCheckable(true);
  more_->setAutoRaise(true);
  more_->setIconSize({10, 10});
  more_->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  form_->addRow(more_);
  first_other_ = form_->rowCount();
  add_group(Group::advanced);
  connect(more_, &QToolButton::toggled, this, &PlanForm::show_rows);
  show_rows();
  connect(&document, &Document::changed, this, &PlanForm::show_document);
  show_document();
}

void PlanForm::show_only(const std::optional<QStringList>& keys) {
  only_ = keys;
  QPalette colors;
  if (keys) colors.setColor(QPalette::Window, tint(colors, series_color(1), 0.25F));
  setPalette(colors);
  setBackgroundRole(keys ? QPalette::Window : QPalette::Base);
  setAutoFillBackground(true);
  setSizePolicy(QSizePolicy::Preferred, keys ? QSizePolicy::Maximum : QSizePolicy::Preferred);
  show_rows();
}

bool PlanForm::has_rows() const {
  return !only_ ||
         std::ranges::any_of(*only_, [this](const QString& key) { return findChild<QWidget*>(key) != nullptr; });
}

void PlanForm::show_rows() {
  more_->setArrowType(more_->isChecked() ? Qt::DownArrow : Qt::RightArrow);
  for (int row = 0; row < form_->rowCount(); ++row) {
    const QString key = form_->itemAt(row, QFormLayout::FieldRole)->widget()->objectName();
    form_->setRowVisible(row, only_ ? only_->contains(key) : row < first_other_ || more_->isChecked());
  }
}

void PlanForm::show_document() {
  setEnabled(document_.snapshot() && !document_.opening());
  const bool previews = !document_.previewed().isEmpty();
  if (!document_.snapshot() || (document_.snapshot() != document_.committed() && !previews)) return;
  const Settings settings = previews ? request_of(*document_.snapshot()) : document_.request();
  for (const auto& update : updates_) update(settings);
}

bool PlanForm::eventFilter(QObject* control, QEvent* event) {
  // The wheel scrolls the form, and must not change the fields that pass under the pointer.
  if (event->type() == QEvent::Wheel && !static_cast<QWidget*>(control)->hasFocus()) {
    event->ignore();
    return true;
  }
  // A text field would keep Undo and Redo for its own text, just when the user wants to take back the setting.
  if (event->type() != QEvent::ShortcutOverride && event->type() != QEvent::KeyRelease) return false;
  const auto* key = static_cast<QKeyEvent*>(event);
  if (event->type() == QEvent::KeyRelease) {
    if (is_enter(key->key()) && qobject_cast<QLineEdit*>(control) != nullptr) emit entered();
    return false;
  }
  // A number has no use for the letters that are the page's keys.
  const bool is_letter = key->key() >= Qt::Key_A && key->key() <= Qt::Key_Z && key->modifiers() == Qt::NoModifier;
  return (is_letter && qobject_cast<QSpinBox*>(control) != nullptr) || key->matches(QKeySequence::Undo) ||
         key->matches(QKeySequence::Redo);
}

void PlanForm::add_group(Group group) {
  for (const Setting& setting : all_settings()) {
    if (setting.group != group || setting.name == "machine") continue;
    const auto add = setting.name == "schedule" ? &PlanForm::add_schedule

                     : setting.name == "epoch-samples"                 ? &PlanForm::add_text
                     : setting.field.kind == SettingField::Kind::whole ? &PlanForm::add_number
                     : setting.field.kind == SettingField::Kind::flag  ? &PlanForm::add_switch
                     : setting.allowed_words().empty()                 ? &PlanForm::add_text
                                                                       : &PlanForm::add_choice;
    (this->*add)(setting);
  }
}

void PlanForm::add_row(const Setting& setting, QWidget* control) {
  control->setObjectName(QString::fromStdString(setting.key()));
  control->setAccessibleName(label_of(setting));
  control->setToolTip(help_of(setting));
  control->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  control->setFocusPolicy(Qt::StrongFocus);
  control->installEventFilter(this);
  // The names of machines need the whole width.
  if (qobject_cast<QCheckBox*>(control) != nullptr || setting.name == "machine") return form_->addRow(control);
  form_->addRow(label_of(setting), control);
}

void PlanForm::change(const Setting& setting, const std::function<SettingValue()>& read) {
  document_.edit(tr("Change “%1”").arg(label_of(setting)),
                 [&](Settings& next) { edit_setting(next, {&setting, read()}); });
}

QString PlanForm::special_text(const Setting& setting) const {
  if (setting.name == "micro-batches") return tr("Auto (%1)").arg(document_.snapshot()->plan.micro_batches);
  return setting.field.get(document_.request()).size() > 1 ? tr("Per stage") : QString();
}

QString PlanForm::placeholder(const Setting& setting) const {
  const Machine& machine = document_.snapshot()->profile().machine;
  if (setting.name == "speeds") return machine.speeds.empty() ? tr("Equal") : tr("The machine's");
  if (setting.name != "memory" && setting.name != "bandwidth") return blank_of(setting);
  const double bytes = setting.name == "memory" ? memory_limit(machine, std::nullopt) : machine.bandwidth;
  return bytes == kUnlimited ? tr("Unlimited") : field_text(setting, bytes);
}

void PlanForm::add_number(const Setting& setting) {
  auto* box = new QSpinBox;
  box->setRange(1, static_cast<int>(std::min<double>(setting.range.high, INT_MAX)));
  box->setKeyboardTracking(false);
  connect(box, &QSpinBox::valueChanged, this, [this, &setting](int value) {
    if (setting.field.depth > 0) return change(setting, [=] { return SettingValue::array({std::max(value, 1)}); });
    change(setting, [=] { return value > 0 ? SettingValue(value) : SettingValue(); });
  });
  updates_.emplace_back([this, box, &setting](const Settings& settings) {
    // Setting what is set already would wipe out a number that is being typed.
    const QSignalBlocker blocker(box);
    const QString special = special_text(setting);
    if (box->specialValueText() != special) {
      box->setMinimum(special.isEmpty() ? 1 : 0);
      box->setSpecialValueText(special);
    }
    SettingValue value = setting.field.get(settings);
    if (value.is_null() && special.isEmpty()) value = setting.field.get(plan_file_of(*document_.snapshot()));
    if (value.is_null() && setting.name == "tensor-parallel") value = 1;
    const int number = value.size() == 1 ? value.front().get<int>() : 0;
    if (box->value() != number) box->setValue(number);
  });
  add_row(setting, box);
}

void PlanForm::add_choice(const Setting& setting) {
  QComboBox* box = make_combo(choice_labels(setting));
  const Words& words = setting.allowed_words();
  connect(box, &QComboBox::activated, this,
          [this, &setting, &words](int index) { change(setting, [&] { return SettingValue(words[index]); }); });
  updates_.emplace_back([box, &setting, &words](const Settings& settings) {
    const SettingValue value = setting.field.get(settings);
    const auto word = std::ranges::find(words, value.is_null() ? setting.blank : value.get<std::string>());
    box->setCurrentIndex(static_cast<int>(word - words.begin()));
  });
  add_row(setting, box);
}

void PlanForm::add_switch(const Setting& setting) {
  auto* box = new QCheckBox(label_of(setting));
  connect(box, &QCheckBox::clicked, this,
          [this, &setting](bool on) { change(setting, [on] { return SettingValue(on); }); });
  updates_.emplace_back([this, box, &setting](const Settings& settings) {
    const bool is_implied = setting.name == "channels-last"
                                ? document_.snapshot()->profile().machine.channels_last
                                : setting.name == "shard-optimizer" && sharding_of(settings.options) != Sharding::none;
    box->setChecked(is_implied || setting.field.get(settings) == true);
  });
  add_row(setting, box);
}

void PlanForm::add_text(const Setting& setting) {
  auto* line = new QLineEdit;
  connect(line, &QLineEdit::editingFinished, this, [this, &setting, line] {
    if (!line->isModified()) return;
    line->setModified(false);
    change(setting, [&] { return read_field(setting, line->text()); });
  });
  updates_.emplace_back([this, line, &setting](const Settings& settings) {
    line->setPlaceholderText(placeholder(setting));
    if (!line->isModified()) line->setText(field_text(setting, setting.field.get(settings)));
  });
  add_row(setting, line);
}

void PlanForm::add_schedule(const Setting& setting) {
  QStringList names;
  for (const Generator& generator : generators()) names << text_of(generator.name);
  QComboBox* box = make_combo(names + QStringList{tr("CSV file…")});
  connect(box, &QComboBox::activated, this, [this, &setting, names](int index) {
    const QString chosen = index < names.size() ? names[index]
                                                : QFileDialog::getOpenFileName(this, tr("Choose a Schedule"), {},
                                                                               tr("Schedules (*.csv);;All files (*)"));
    if (!chosen.isEmpty()) change(setting, [&] { return SettingValue(chosen.toStdString()); });
    show_document();
  });
  updates_.emplace_back([box, names](const Settings& settings) {
    const qsizetype index = names.indexOf(text_of(*settings.options.schedule));
    box->setCurrentIndex(static_cast<int>(index < 0 ? names.size() : index));
  });
  add_row(setting, box);
}

void PlanForm::add_machine(const Setting& setting) {
  QStringList presets, labels;
  for (const Hardware& preset : machine_presets()) {
    presets << text_of(preset.name);
    labels << preset_label(preset);
  }
  QComboBox* box = make_combo(QStringList{tr("As profiled")} + labels + QStringList{tr("Machine file…")});
  const int ask = box->count() - 1;
  connect(box, &QComboBox::activated, this, [this, &setting, presets, ask](int index) {
    QString machine = presets.value(index - 1);
    if (index == ask)
      machine = QFileDialog::getOpenFileName(this, tr("Choose a Machine File"), {}, tr("Machine files (*.json)"));
    if (index < ask || (index == ask && !machine.isEmpty()))
      change(setting, [&] { return SettingValue(machine.toStdString()); });
    show_document();
  });
  updates_.emplace_back([this, box, presets, ask](const Settings& settings) {
    const Measurement& costs = *document_.snapshot()->measurement;
    box->setItemText(0, costs.conditions.is_null() ? tr("As profiled")
                        : costs.target.empty()     ? tr("This machine")
                                                   : text_of(costs.target));
    const QString machine = text_of(settings.options.machine);
    const bool is_file = !machine.isEmpty() && !presets.contains(machine);
    box->removeItem(ask + 1);
    if (is_file) box->addItem(QFileInfo(machine).fileName());
    box->setCurrentIndex(is_file ? ask + 1 : static_cast<int>(presets.indexOf(machine)) + 1);
  });
  add_row(setting, box);
}

}  // namespace stagecraft::gui
