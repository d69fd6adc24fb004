#include "app/gui/pages/plan/plan_for_panel.h"

#include <QComboBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QKeyEvent>
#include <QPushButton>
#include <QSpinBox>
#include "app/gui/common/preferences.h"
#include "app/gui/widgets/card.h"
#include "app/gui/widgets/controls.h"
#include "app/gui/widgets/machine_names.h"
#include "core/api/sketch.h"
#include "core/base/resources.h"
#include "core/estimate/machine_file.h"
#include "core/planner/edits.h"
#include "core/remote/target.h"

namespace stagecraft::gui {
namespace {

constexpr int kKindRole = Qt::UserRole, kNameRole = Qt::UserRole + 1;

}  // namespace

PlanForPanel::PlanForPanel(Document& document, QWidget* parent)
    : QWidget(parent),
      document_(document),
      model_(make_note()),
      place_(new QComboBox),
      devices_(new QSpinBox),
      batch_(new QSpinBox),
      size_name_(new QLabel),
      size_(new QSpinBox),
      note_(make_note()),
      go_(new QPushButton) {
  on_card(this);
  place_->setObjectName("plan_for");
  place_->setAccessibleName(tr("Plan for"));
  place_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  place_->setMaxVisibleItems(24);
  auto* form = new QFormLayout;
  form->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
  const auto add_number = [&](const char* name, QLabel* label, QSpinBox* box, int least, int most) {
    box->setObjectName(name);
    box->setRange(least, most);
    box->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    label->setBuddy(box);
    form->addRow(label, box);
  };
  add_number("plan_for_devices", new QLabel(tr("Devices")), devices_, 1, kMaxDevices);
  add_number("plan_for_batch", new QLabel(tr("Batch")), batch_, 1, 1 << 24);
  add_number("plan_for_size", size_name_, size_, 0, 1 << 20);
  size_->setAccessibleName(tr("Input size"));
  size_->setSpecialValueText(tr("Default"));
  note_->setObjectName("plan_for_note");
  for (QLabel* text : {model_, note_}) text->setWordWrap(true);
  go_->setObjectName("plan_for_go");
  go_->setText(tr("Make a Plan"));
  make_primary(go_);
  auto* cancel = new QPushButton(tr("Cancel"));
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins(10, 8, 10, 8);
  column->setSpacing(8);
  for (QWidget* part : std::initializer_list<QWidget*>{make_heading(tr("Plan for")), model_, place_})
    column->addWidget(part);
  column->addLayout(form);
  for (QWidget* part : std::initializer_list<QWidget*>{note_, go_, cancel}) column->addWidget(part);
  column->addStretch();
  connect(place_, &QComboBox::activated, this, &PlanForPanel::place_chosen);
  connect(cancel, &QPushButton::clicked, &document, &Document::cancel);
  connect(go_, &QPushButton::clicked, this, [this] {
    const PlanFor chosen = answer();
    if (!chosen.target.isEmpty()) preference::target.set(chosen.target);
    document_.answer(chosen);
  });
  connect(&document, &Document::changed, this, &PlanForPanel::show_question);
  show_question();
}

void PlanForPanel::list_places() {
  place_->clear();
  const auto add = [this](const QString& text, Kind kind, const std::string& name = {}) {
    place_->addItem(text, static_cast<int>(kind));
    place_->setItemData(place_->count() - 1, QString::fromStdString(name), kNameRole);
  };
  add(tr("This machine"), Kind::here);
  try {
    for (const Target& target : read_targets())
      add(tr("Target %1").arg(QString::fromStdString(target.name)), Kind::target, target.name);
  } catch (const InputError& error) {
    place_->setToolTip(tooltip_text(message_of(error)));
  }
  place_->insertSeparator(place_->count());
  for (const Hardware& preset : machine_presets()) add(preset_label(preset), Kind::machine, preset.name);
  place_->insertSeparator(place_->count());
  add(tr("Machine file…"), Kind::ask_for_machine);
  add(tr("Profile…"), Kind::ask_for_profile);
}

void PlanForPanel::choose(Kind kind, const QString& name) {
  int index = place_->findData(name, kNameRole);
  while (index >= 0 && index < place_->count() &&
         (place_->itemData(index, kNameRole) != name || place_->itemData(index, kKindRole) != static_cast<int>(kind))) {
    ++index;
  }
  if ((index < 0 || index == place_->count()) && kind != Kind::target && QFileInfo(name).isFile()) {
    index = place_->count();
    place_->addItem(QFileInfo(name).fileName(), static_cast<int>(kind));
    place_->setItemData(index, name, kNameRole);
  }
  place_->setCurrentIndex(index >= 0 && index < place_->count() ? index : 0);
}

/// Whole nodes, doubled until the weights, their gradients and the optimizer leave room to work.
int PlanForPanel::enough_devices(const QString& machine) const {
  constexpr double kBytesPerParameter = 16 * 1.5;
  const Hardware hardware = load_machine(machine.toStdString());
  const double bytes = kBytesPerParameter * static_cast<double>(parameter_count(graph_->profile.dag));
  int devices = hardware.devices;
  while (!QFileInfo(machine).isFile() && devices * hardware.memory < bytes && 2 * devices <= kMaxDevices) devices *= 2;
  return devices;
}

void PlanForPanel::place_chosen() {
  const auto kind = static_cast<Kind>(place_->currentData(kKindRole).toInt());
  if (kind == Kind::ask_for_machine || kind == Kind::ask_for_profile) {
    choose(kind == Kind::ask_for_machine ? Kind::machine : Kind::profile,
           QFileDialog::getOpenFileName(this, place_->currentText().chopped(1), {}, "JSON (*.json)"));
  }
  if (!graph_) return;
  try {
    const QString machine = answer().machine;
    devices_->setValue(machine.isEmpty() ? kFirstDevices : enough_devices(machine));
    show_consequence();
  } catch (const InputError& error) {
    note_->setText(message_of(error));
  }
}

PlanFor PlanForPanel::answer() const {
  const auto name_of = [this](Kind kind) {
    return place_->currentData(kKindRole) == static_cast<int>(kind) ? place_->currentData(kNameRole).toString()
                                                                    : QString();
  };
  return {name_of(Kind::machine), name_of(Kind::target), name_of(Kind::profile),        devices_->value(),
          batch_->value(),        size_->value(),        graph_->profile.dag.tokens > 0};
}

void PlanForPanel::show_consequence() {
  const PlanFor chosen = answer();
  const Dag& dag = graph_->profile.dag;
  const bool here = chosen.machine.isEmpty() && chosen.target.isEmpty() && chosen.profile.isEmpty();
  const bool too_large = here && !fits_here(dag);
  note_->setText(too_large ? tr("Training needs at least %1, and this machine has %2. Choose a preset or a target.")
                                 .arg(bytes_text(least_memory(dag)), bytes_text(usable_memory_bytes()))
                 : here    ? tr("The model is timed here, once. A large one may take minutes.")
                 : !chosen.target.isEmpty() ? tr("The model is timed on the target.")
                 : !chosen.profile.isEmpty()
                     ? tr("The profile's times are used as they are.")
                     : tr("Times are estimated for that hardware. More devices make more nodes."));
  QPalette colors = note_->palette();
  colors.setColor(QPalette::WindowText, too_large ? error_color(colors) : muted_color(colors));
  note_->setPalette(colors);
  go_->setText(too_large                          ? tr("Measure Anyway")
               : here || !chosen.target.isEmpty() ? tr("Measure and Plan")
                                                  : tr("Make a Plan"));
  size_->setEnabled(chosen.profile.isEmpty());
}

void PlanForPanel::show_question() {
  const auto& question = document_.question();
  if (!question && isVisible()) emit answered();
  setVisible(question.has_value());
  const MeasurementPtr before = std::exchange(graph_, question ? question->graph : nullptr);
  if (before == graph_ || !question) return;
  const Dag& dag = graph_->profile.dag;
  PlanFor first = PlanFor::of(question->request, question->target, dag.tokens > 0);
  // A new model is most likely for the machine that the last one was for, unless it cannot run there.
  if (const auto last = PlanFor::remembered({});
      last && document_.opening() && (!last->machine.isEmpty() || !last->target.isEmpty())) {
    std::tie(first.machine, first.target) = std::tie(last->machine, last->target);
    if (!first.target.isEmpty()) first.devices = last->devices;
  }
  if (first.machine.isEmpty() && first.target.isEmpty() && document_.opening() && !fits_here(dag))
    first.machine = "h100";
  list_places();
  first.target.isEmpty() ? choose(Kind::machine, first.machine) : choose(Kind::target, first.target);
  if (document_.opening()) place_chosen();
  if (!document_.opening() || first.machine.isEmpty()) devices_->setValue(first.devices);
  batch_->setValue(first.batch);
  size_->setValue(first.input_size);
  size_name_->setText(label_of(*find_setting(first.takes_tokens ? "sequence-length" : "image-size")));
  model_->setText(tr("%1 has %L2 parameters.")
                      .arg(QFileInfo(QString::fromStdString(question->request.model)).fileName())
                      .arg(parameter_count(dag)));
  show_consequence();
  if (isVisible()) place_->setFocus();
}

void PlanForPanel::keyPressEvent(QKeyEvent* event) {
  if (is_enter(event->key())) return go_->click();
  event->key() == Qt::Key_Escape ? document_.cancel() : QWidget::keyPressEvent(event);
}

}  // namespace stagecraft::gui
