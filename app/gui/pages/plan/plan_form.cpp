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

#include "core/api/requests.h"
#include "app/gui/common/text.h"
#include "core/base/error.h"
#include "core/estimate/machine_file.h"
#include "core/settings/choices.h"
#include "core/schedule/generators.h"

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
  add_main_fields();
  add_schedule();
  add_machine();

  more_->setObjectName("more_options");
  more_->setText(tr("More options"));
  more_->setCheckable(true);
  more_->setAutoRaise(true);
  more_->setIconSize({10, 10});
  more_->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  form_->addRow(more_);
  const int first_other = form_->rowCount();
  add_other_fields();
  const auto show_others = [this, first_other](bool shown) {
    more_->setArrowType(shown ? Qt::DownArrow : Qt::RightArrow);
    for (int row = first_other; row < form_->rowCount(); ++row) form_->setRowVisible(row, shown);
  };
  connect(more_, &QToolButton::toggled, this, show_others);
  show_others(false);
  connect(&document, &Document::changed, this, &PlanForm::show_document);
  show_document();
}

void PlanForm::show_document() {
  setEnabled(document_.snapshot() && !document_.opening());
  if (!document_.snapshot() || document_.snapshot() != document_.committed()) return;
  const PlanRequest options = document_.request().options;
  for (const auto& update : updates_) update(options);
}

bool PlanForm::eventFilter(QObject* control, QEvent* event) {
  // The wheel scrolls the form, and must not change the fields that pass under the pointer.
  if (event->type() == QEvent::Wheel && !static_cast<QWidget*>(control)->hasFocus()) {
    event->ignore();
    return true;
  }
  // A text field would keep Undo and Redo for its own text, just when the user wants to take back the setting.
  if (event->type() != QEvent::ShortcutOverride) return false;
  const auto* key = static_cast<QKeyEvent*>(event);
  return key->matches(QKeySequence::Undo) || key->matches(QKeySequence::Redo);
}

void PlanForm::add_row(const Field& field, QWidget* control) {
  control->setObjectName(field.name);
  control->setAccessibleName(field.label);
  control->setToolTip(field.help);
  control->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  control->setFocusPolicy(Qt::StrongFocus);
  control->installEventFilter(this);
  if (qobject_cast<QCheckBox*>(control) != nullptr) return form_->addRow(control);
  form_->addRow(field.label, control);
}

void PlanForm::change(const Field& field, const std::function<void(PlanRequest&)>& apply) {
  document_.edit(tr("Change “%1”").arg(field.label), [&](Settings& next) { apply(next.options); });
}

void PlanForm::add_number(const Field& field, int most, const Getter<int>& get, const Setter<int>& set,
                          const std::function<QString()>& instead) {
  auto* box = new QSpinBox;
  box->setRange(1, most);
  box->setKeyboardTracking(false);
  connect(box, &QSpinBox::valueChanged, this,
          [this, field, set](int value) { change(field, [&](PlanRequest& it) { set(it, value); }); });
  updates_.emplace_back([box, get, instead](const PlanRequest& options) {
    // Setting what is set already would wipe out a number that is being typed.
    const QSignalBlocker blocker(box);
    if (const QString special = instead ? instead() : QString(); box->specialValueText() != special) {
      box->setMinimum(special.isEmpty() ? 1 : 0);
      box->setSpecialValueText(special);
    }
    if (box->value() != get(options)) box->setValue(get(options));
  });
  add_row(field, box);
}

void PlanForm::add_choice(const Field& field, const QStringList& choices, const Getter<int>& get,
                          const Setter<int>& set) {
  QComboBox* box = make_combo(choices);
  connect(box, &QComboBox::activated, this,
          [this, field, set](int index) { change(field, [&](PlanRequest& it) { set(it, index); }); });
  updates_.emplace_back([box, get](const PlanRequest& options) { box->setCurrentIndex(get(options)); });
  add_row(field, box);
}

void PlanForm::add_switch(const Field& field, const Getter<bool>& get, const Setter<bool>& set) {
  auto* box = new QCheckBox(field.label);
  connect(box, &QCheckBox::clicked, this,
          [this, field, set](bool on) { change(field, [&](PlanRequest& it) { set(it, on); }); });
  updates_.emplace_back([box, get](const PlanRequest& options) { box->setChecked(get(options)); });
  add_row(field, box);
}

void PlanForm::add_text(const Field& field, const Getter<QString>& get, const Setter<std::string>& set,
                        const std::function<QString()>& placeholder) {
  auto* line = new QLineEdit;
  connect(line, &QLineEdit::editingFinished, this, [this, field, set, line] {
    if (!line->isModified()) return;
    line->setModified(false);
    change(field, [&](PlanRequest& it) {
      set(it, line->text().normalized(QString::NormalizationForm_KC).trimmed().toStdString());
    });
  });
  updates_.emplace_back([line, get, placeholder](const PlanRequest& options) {
    line->setPlaceholderText(placeholder());
    if (!line->isModified()) line->setText(get(options));
  });
  add_row(field, line);
}

void PlanForm::add_bytes(const Field& field, std::optional<double> PlanRequest::* option, double Machine::* otherwise,
                         const QString& unit) {
  add_text(
      field,
      [option, unit](const PlanRequest& it) { return it.*option ? bytes_text(*(it.*option)) + unit : QString(); },
      [option, parse = unit.isEmpty() ? parse_bytes : parse_rate, label = field.label.toStdString()](
          PlanRequest& it, const std::string& text) {
        it.*option = text.empty() ? std::nullopt : std::optional(parse(text, label.c_str()));
      },
      [this, otherwise, unit] {
        const double bytes = document_.snapshot()->profile().machine.*otherwise;
        return bytes == kUnlimited ? tr("Unlimited") : bytes_text(bytes) + unit;
      });
}

void PlanForm::add_main_fields() {
  add_number(
      {"devices", tr("Devices"), tr("GPUs, or sets of CPU cores.")}, kMaxDevices,
      [](const PlanRequest& it) { return *it.devices; }, set_devices);
  add_number(
      {"stages", tr("Stages"),
       tr("The planner places the boundaries that are not pinned. If there are too few devices, stages share them.")},
      kMaxDevices, [](const PlanRequest& it) { return *it.stages; }, set_stages);
  add_number(
      {"replicas", tr("Replicas"), tr("Copies of every stage. The stage table sets them one by one.")}, kMaxDevices,
      [](const PlanRequest& it) { return it.replicas.size() > 1 ? 0 : settings_for_stage(it, 0).replicas; },
      [](PlanRequest& it, int value) { it.replicas = {std::max(value, 1)}; },
      [this] { return document_.request().options.replicas.size() > 1 ? tr("Per stage") : QString(); });
  add_number(
      {"batch", tr("Batch"), tr("Samples in a step, over all replicas.")}, kMaxBatch,
      [](const PlanRequest& it) { return *it.batch; }, [](PlanRequest& it, int value) { it.batch = value; });
  add_number(
      {"micro_batches", tr("Micro-batches"),
       tr("The parts of a batch. At 0, the planner chooses; where the count changes the result, as under BatchNorm or "
          "dropout, it follows from the batch and the layout alone.")},
      kMaxMicroBatches, [](const PlanRequest& it) { return it.micro_batches.value_or(0); },
      [](PlanRequest& it, int value) { it.micro_batches = value > 0 ? std::optional(value) : std::nullopt; },
      [this] { return tr("Auto (%1)").arg(document_.snapshot()->plan.micro_batches); });
}

void PlanForm::add_schedule() {
  const Field field{"schedule", tr("Schedule"), tr("The order of each lane's passes.")};
  QStringList names;
  for (const Generator& generator : generators()) names << text_of(generator.name);
  QComboBox* box = make_combo(names + QStringList{tr("CSV file…")});
  connect(box, &QComboBox::activated, this, [this, field, names](int index) {
    if (index < names.size())
      return change(field, [&](PlanRequest& it) { set_schedule(it, names[index].toStdString()); });
    const QString path =
        QFileDialog::getOpenFileName(this, tr("Choose a Schedule"), {}, tr("Schedules (*.csv);;All files (*)"));
    if (!path.isEmpty()) change(field, [&](PlanRequest& it) { set_schedule_file(it, path.toStdString()); });
    show_document();
  });
  updates_.emplace_back([box, names](const PlanRequest& options) {
    const qsizetype index = names.indexOf(text_of(*options.schedule));
    box->setCurrentIndex(static_cast<int>(index < 0 ? names.size() : index));
  });
  add_row(field, box);
}

void PlanForm::add_machine() {
  const Field field{"machine", tr("Machine"),
                    tr("The hardware to plan for. A preset's times are estimates from its data sheet.")};
  QStringList presets;
  for (const Hardware& preset : machine_presets()) presets << text_of(preset.name);
  QComboBox* box = make_combo(QStringList{tr("As profiled")} + presets + QStringList{tr("Machine file…")});
  const int ask = box->count() - 1;
  connect(box, &QComboBox::activated, this, [this, field, box, ask](int index) {
    QString machine = index == 0 ? QString() : box->itemText(index);
    if (index == ask)
      machine = QFileDialog::getOpenFileName(this, tr("Choose a Machine File"), {}, tr("Machine files (*.json)"));
    if (index < ask || (index == ask && !machine.isEmpty()))
      change(field, [&](PlanRequest& it) { set_machine(it, machine.toStdString()); });
    show_document();
  });
  updates_.emplace_back([box, presets, ask](const PlanRequest& options) {
    const QString machine = text_of(options.machine);
    const bool is_file = !machine.isEmpty() && !presets.contains(machine);
    box->removeItem(ask + 1);
    if (is_file) box->addItem(QFileInfo(machine).fileName());
    box->setCurrentIndex(is_file ? ask + 1 : static_cast<int>(presets.indexOf(machine)) + 1);
  });
  add_row(field, box);
}

void PlanForm::add_other_fields() {
  add_bytes({"memory", tr("Memory"), tr("The limit on each device, such as 16 GiB.")}, &PlanRequest::memory,
            &Machine::memory, {});
  add_bytes({"bandwidth", tr("Bandwidth"), tr("Of each link, such as 10 GB/s, or 25 Gb/s in bits.")},
            &PlanRequest::bandwidth, &Machine::bandwidth, "/s");
  add_text(
      {"speeds", tr("Speeds"), tr("One for each device, as multiples of the profile's: 1, 0.5")},
      [](const PlanRequest& it) {
        QStringList speeds;
        for (const double speed : it.speeds) speeds << QString::number(speed);
        return speeds.join(", ");
      },
      [](PlanRequest& it, const std::string& text) {
        it.speeds.clear();
        for (const QString& word : text_of(text).split(QRegularExpression("[,;、\\s]+"), Qt::SkipEmptyParts)) {
          bool valid = false;
          it.speeds.push_back(word.toDouble(&valid));
          if (!valid)
            throw InputError(
                tr("Speeds: “%1” is not a number. Give one for each device, such as 1, 0.5.").arg(word).toStdString());
        }
      },
      [this] { return document_.snapshot()->profile().machine.speeds.empty() ? tr("Equal") : tr("The machine's"); });
  add_number(
      {"stage_streams", tr("Stage streams"), tr("Neighbouring stages that share a device, each on its own stream.")},
      kMaxStreams,
      [this](const PlanRequest& it) { return it.stage_streams.value_or(document_.snapshot()->plan.stage_streams); },
      [](PlanRequest& it, int value) { it.stage_streams = value; });
  add_number(
      {"sync_streams", tr("Sync streams"), tr("Streams that reduce gradients.")}, kMaxStreams,
      [](const PlanRequest& it) { return it.sync_streams.value_or(1); },
      [](PlanRequest& it, int value) { it.sync_streams = value; });
  QStringList precisions;
  for (const std::string_view word : words_for(Precision())) precisions << text_of(word);
  add_choice(
      {"precision", tr("Precision"), tr("Of the passes. Weights stay in float32, and tf32 needs a GPU.")}, precisions,
      [](const PlanRequest& it) { return static_cast<int>(it.precision.value_or(Precision::fp32)); },
      [](PlanRequest& it, int index) { it.precision = static_cast<Precision>(index); });
  const QStringList backends{"auto", "cpu", "cuda"};
  add_choice(
      {"backend", tr("Back end"), tr("Automatic takes the GPUs if there are enough.")},
      {tr("Automatic"), "CPU", "CUDA"},
      [backends](const PlanRequest& it) {
        return static_cast<int>(backends.indexOf(text_of(it.backend.value_or("auto"))));
      },
      [backends](PlanRequest& it, int index) { it.backend = backends[index].toStdString(); });
  add_choice(
      {"objective", tr("Objective"), tr("What the planner makes as small as it can.")},
      {tr("Step time"), tr("Bottleneck")}, [](const PlanRequest& it) { return static_cast<int>(it.objective); },
      [](PlanRequest& it, int index) {
        it.objective = static_cast<Objective>(index);
        open_cuts(it);
      });
  add_switch(
      {"overlap", tr("Overlap reductions"), tr("Starts reducing gradients during the last backward pass.")},
      [](const PlanRequest& it) { return it.overlap.value_or(true); },
      [](PlanRequest& it, bool on) { it.overlap = on; });
  add_switch(
      {"module_cuts", tr("Cut between modules only"), tr("The planner cuts only where a module begins or ends.")},
      [](const PlanRequest& it) { return it.module_cuts; },
      [](PlanRequest& it, bool on) {
        it.module_cuts = on;
        if (on) open_cuts(it);
      });
}

}  // namespace stagecraft::gui
