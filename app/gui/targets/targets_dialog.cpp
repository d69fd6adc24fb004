#include "app/gui/targets/targets_dialog.h"

#include <fmt/ranges.h>
#include <QCheckBox>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QJsonDocument>
#include <QJsonObject>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QProcess>
#include <QPushButton>
#include "app/gui/widgets/card.h"
#include "app/gui/widgets/controls.h"
#include "core/base/indices.h"
#include "core/remote/install.h"

namespace stagecraft::gui {

TargetsDialog::TargetsDialog(QWidget* parent)
    : QDialog(parent), list_(new QListWidget), form_(new QFormLayout), note_(make_note()) {
  setWindowTitle(tr("Targets"));
  const int letter = fontMetrics().horizontalAdvance('0');
  const auto button = [this](const char* name, const QString& text, const std::function<void()>& act) {
    auto* made = new QPushButton(text);
    made->setObjectName(name);
    made->setAutoDefault(false);
    connect(made, &QPushButton::clicked, this, act);
    return made;
  };
  list_->setObjectName("targets");
  list_->setAccessibleName(tr("Targets"));
  list_->setFixedWidth(24 * letter);
  note_->setObjectName("target_note");
  note_->setWordWrap(true);
  note_->setAlignment(Qt::AlignTop);
  note_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  note_->setMinimumSize(64 * letter, 3 * fontMetrics().lineSpacing());
  QWidget* form = make_form();
  QPushButton* add = button("add_target", tr("&Add"), [this] { add_target(); });
  QPushButton* remove = button("remove_target", tr("&Remove"), [this] { remove_target(); });
  QPushButton* test = button("test_target", tr("&Test"), [this] { ask({"test"}, tr("Connecting…")); });
  QPushButton* put = button("install_target", tr("&Install…"), [this] { install(); });
  put->setToolTip(tr("Put Stagecraft there, without root"));
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Save | QDialogButtonBox::Cancel);
  buttons->button(QDialogButtonBox::Save)->setObjectName("save_targets");
  make_primary(buttons->button(QDialogButtonBox::Save));
  for_a_target_ = {form, remove, test, put};

  auto *left = new QHBoxLayout, *right = new QHBoxLayout;
  for (QHBoxLayout* row : {left, right}) row->setSpacing(6);
  left->addWidget(add);
  left->addWidget(remove);
  right->addWidget(test);
  right->addWidget(put);
  right->addWidget(buttons, 1);
  auto* grid = new QGridLayout(this);
  grid->setContentsMargins(16, 16, 16, 12);
  grid->setHorizontalSpacing(16);
  grid->addWidget(list_, 0, 0, 2, 1);
  grid->addWidget(form, 0, 1);
  grid->addWidget(note_, 1, 1);
  grid->addLayout(left, 2, 0);
  grid->addLayout(right, 2, 1);
  grid->setRowStretch(1, 1);
  connect(buttons, &QDialogButtonBox::accepted, this, [this] {
    if (save()) accept();
  });
  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
  connect(list_, &QListWidget::currentRowChanged, this, &TargetsDialog::show_target);
  try {
    targets_ = read_targets();
    for (const Target& target : targets_) list_->addItem(QString::fromStdString(target.name));
    list_->setCurrentRow(0);
    show_target();
  } catch (const InputError& error) {
    show_target();
    say(message_of(error), true);
    is_damaged_ = true;
    add->setEnabled(false);
  }
}

QWidget* TargetsDialog::make_form() {
  auto* form = new QWidget;
  form->setLayout(form_);
  form_->setContentsMargins({});
  add_line("target_name", tr("Name"), &Target::name, {}, tr("What --on takes"));
  add_line("target_host", tr("Host"), &Target::host, "me@login.example.org",
           tr("As ssh takes it. Empty for this machine, if it can run sbatch"));
  add_words("target_ssh", tr("Options of ssh"), &Target::ssh_options, "-p 2222",
            tr("Your own configuration of ssh applies too"));
  auto* slurm = new QCheckBox(tr("Submit jobs to Slurm"));
  add_row("target_slurm", {}, slurm, {});
  QWidget* options = add_lines("target_sbatch", tr("Options of sbatch"), &Target::sbatch_options,
                               "--gpus-per-node=4\n--time=2:00:00", tr("One on each line"));
  fillers_.emplace_back([slurm, options](const Target& target) {
    slurm->setChecked(target.slurm);
    options->setEnabled(target.slurm || !target.sbatch_options.empty());
  });
  connect(slurm, &QCheckBox::clicked, this, [this](bool on) {
    edit([on](Target& target) { target.slurm = on; });
    show_target();
  });
  add_line("target_program", tr("Program"), &Target::program, tr("on the PATH; Install sets it"),
           tr("The path of stagecraft there"));
  add_line("target_data", tr("Folder for data"), &Target::data, tr("the home folder"),
           tr("Relative paths of data start from it"));
  add_line("target_runs", tr("Folder for runs"), &Target::runs, {}, tr("On a cluster, one that all machines see"));
  add_words("target_launcher", tr("Launcher"), &Target::launcher, tr("srun under Slurm, else none"),
            tr("What goes before the program"));
  add_lines("target_setup", tr("Before each job"), &Target::setup, "module load cuda", tr("Lines of shell"));
  return form;
}

void TargetsDialog::add_row(const char* name, const QString& label, QWidget* field, const QString& help) {
  field->setObjectName(name);
  field->setAccessibleName(label);
  field->setToolTip(help);
  form_->addRow(label, field);
}

void TargetsDialog::add_line(const char* name, const QString& label, std::string Target::* member,
                             const QString& example, const QString& help) {
  auto* line = new QLineEdit;
  line->setPlaceholderText(example);
  add_row(name, label, line, help);
  fillers_.emplace_back([=](const Target& target) { line->setText(QString::fromStdString(target.*member)); });
  connect(line, &QLineEdit::textEdited, this, [this, member](const QString& text) {
    edit([&](Target& target) { target.*member = text.trimmed().toStdString(); });
  });
}

void TargetsDialog::add_words(const char* name, const QString& label, std::vector<std::string> Target::* member,
                              const QString& example, const QString& help) {
  auto* line = new QLineEdit;
  line->setPlaceholderText(example);
  add_row(name, label, line, help);
  fillers_.emplace_back([=](const Target& target) {
    QStringList words;
    for (const std::string& word : target.*member) {
      const QString text = QString::fromStdString(word).replace('"', R"(""")");
      words << (text.contains(' ') ? '"' + text + '"' : text);
    }
    line->setText(words.join(' '));
  });
  connect(line, &QLineEdit::textEdited, this, [this, member](const QString& text) {
    edit([&](Target& target) { target.*member = std_strings(QProcess::splitCommand(text)); });
  });
}

QWidget* TargetsDialog::add_lines(const char* name, const QString& label, std::vector<std::string> Target::* member,
                                  const QString& example, const QString& help) {
  auto* box = new QPlainTextEdit;
  box->setPlaceholderText(example);
  box->setTabChangesFocus(true);
  box->setFixedHeight(3 * fontMetrics().lineSpacing() + 12);
  add_row(name, label, box, help);
  fillers_.emplace_back([=](const Target& target) {
    box->setPlainText(QString::fromStdString(fmt::to_string(fmt::join(target.*member, "\n"))));
  });
  connect(box, &QPlainTextEdit::textChanged, this, [this, box, member] {
    QStringList lines = box->toPlainText().split('\n');
    for (QString& line : lines) line = line.trimmed();
    lines.removeAll(QString());
    edit([&](Target& target) { target.*member = std_strings(lines); });
  });
  return box;
}

void TargetsDialog::edit(const std::function<void(Target&)>& change) {
  if (is_filling_ || list_->currentRow() < 0) return;
  Target& target = targets_.at(list_->currentRow());
  change(target);
  list_->currentItem()->setText(QString::fromStdString(target.name));
}

void TargetsDialog::add_target() {
  Target target{"server"};
  for (int copy = 2; std::ranges::count(targets_, target.name, &Target::name) > 0; ++copy)
    target.name = fmt::format("server-{}", copy);
  targets_.push_back(target);
  list_->addItem(QString::fromStdString(target.name));
  list_->setCurrentRow(list_->count() - 1);
  auto* name = findChild<QLineEdit*>("target_name");
  name->setFocus();
  name->selectAll();
}

void TargetsDialog::remove_target() {
  const int row = list_->currentRow();
  {
    const QSignalBlocker quiet(list_);
    targets_.erase(targets_.begin() + row);
    delete list_->takeItem(row);
  }
  show_target();
}

void TargetsDialog::show_target() {
  const int row = list_->currentRow();
  is_filling_ = true;
  for (const auto& fill : fillers_) fill(row >= 0 ? targets_.at(row) : Target{.runs = ""});
  is_filling_ = false;
  for (QWidget* widget : std::as_const(for_a_target_)) widget->setEnabled(row >= 0);
  say(row >= 0 ? QString()
               : tr("A target is a server that you reach with ssh, or a Slurm cluster. Add one to train there."));
}

void TargetsDialog::say(const QString& text, bool is_error) {
  QPalette colors = note_->palette();
  colors.setColor(QPalette::WindowText, is_error ? error_color(palette()) : text_color(palette()));
  note_->setPalette(colors);
  note_->setText(text);
}

bool TargetsDialog::save() try {
  if (!is_damaged_) write_targets(targets_);
  return true;
} catch (const InputError& error) {
  say(message_of(error), true);
  return false;
}

void TargetsDialog::install() {
  if (is_packaged()) return ask({"install"}, tr("Installing…"));
  const QString archive = QFileDialog::getOpenFileName(this, tr("A Headless Archive of Stagecraft"), {}, "*.tar.gz");
  if (!archive.isEmpty()) ask({"install", "--from=" + archive}, tr("Installing…"));
}

void TargetsDialog::ask(const QStringList& words, const QString& activity) {
  if (!save()) return;
  delete command_;
  say(activity);
  const std::string name = targets_.at(list_->currentRow()).name;
  command_ = new Command(QStringList("targets") + words + QStringList{"--json", QString::fromStdString(name)}, this);
  connect(command_, &Command::ended, this, [this, name](const QString& error, const QByteArray& output) {
    std::exchange(command_, nullptr)->deleteLater();
    if (!error.isEmpty()) return say(error, true);
    const QJsonObject facts = QJsonDocument::fromJson(output).object();
    const auto own = std::ranges::find(targets_, name, &Target::name);
    if (own != targets_.end() && facts.contains("installed"))
      own->program = facts["installed"].toString().toStdString();
    show_target();
    say(tr("%1 answers, with Stagecraft %2. Runs go to %3, where %4 are free.")
            .arg(facts["host"].toString(), facts["version"].toString(), facts["runs"].toString(),
                 bytes_text(facts["free_bytes"].toDouble())));
  });
}

}  // namespace stagecraft::gui
