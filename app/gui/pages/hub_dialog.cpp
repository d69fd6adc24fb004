#include "app/gui/pages/hub_dialog.h"

#include <QDialogButtonBox>
#include <QFileDialog>
#include <QGridLayout>
#include <QLineEdit>
#include <QPushButton>
#include "app/gui/widgets/card.h"
#include "app/gui/widgets/controls.h"
#include "core/api/open.h"
#include "core/planner/edits.h"

namespace stagecraft::gui {
namespace {

std::string path_in(const QLineEdit& line) {
  const QString text = line.text().trimmed();
  return (text.startsWith("~/") ? QDir::homePath() + text.mid(1) : text).toStdString();
}

}  // namespace

HubDialog::HubDialog(QWidget* parent) : QDialog(parent), model_(new QLineEdit), data_(new QLineEdit) {
  setWindowTitle(tr("Open a Hugging Face Model"));
  auto* grid = new QGridLayout(this);
  grid->setContentsMargins(16, 16, 16, 12);
  const auto add_row = [&](int row, const QString& text, QLineEdit* line, const char* name, const QString& example,
                           const QString& help) {
    auto* label = new QLabel(text);
    label->setBuddy(line);
    line->setObjectName(name);
    line->setPlaceholderText(example);
    line->setMinimumWidth(40 * fontMetrics().horizontalAdvance('0'));
    grid->addWidget(label, row, 0);
    grid->addWidget(line, row, 1);
    QLabel* note = make_note(help);
    note->setMinimumWidth(note->sizeHint().width());
    note->setContentsMargins(0, 0, 0, 8);
    grid->addWidget(note, row + 1, 1, 1, 3);
  };
  const auto add_browser = [&](int row, int column, QLineEdit* line, bool folder) {
    auto* button = new QPushButton(folder ? tr("Folder…") : tr("File…"));
    button->setAutoDefault(false);
    grid->addWidget(button, row, column);
    connect(button, &QPushButton::clicked, this, [this, line, folder] {
      const QString path = folder ? QFileDialog::getExistingDirectory(this) : QFileDialog::getOpenFileName(this);
      if (!path.isEmpty()) line->setText(path);
    });
  };
  add_row(0, tr("&Model"), model_, "hub_model", "distilbert/distilgpt2",
          tr("A name on the Hub, a model's folder, or a config.json"));
  add_row(2, tr("&Data"), data_, "hub_data", tr("none yet"), tr("Text, a table, or a folder of images for each class"));
  for (const bool folder : {true, false}) {
    add_browser(0, folder ? 2 : 3, model_, folder);
    add_browser(2, folder ? 2 : 3, data_, folder);
  }
  setTabOrder(model_, data_);
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Open | QDialogButtonBox::Cancel);
  QPushButton* open = buttons->button(QDialogButtonBox::Open);
  open->setEnabled(false);
  make_primary(open);
  grid->addWidget(buttons, 4, 0, 1, 4);
  connect(model_, &QLineEdit::textChanged, open,
          [open](const QString& text) { open->setEnabled(!text.trimmed().isEmpty()); });
  connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
}

Settings HubDialog::settings() const {
  Settings settings = open_source(path_in(*model_)).settings;
  settings.options = {.devices = kFirstDevices, .stages = kFirstDevices};
  if (const std::string data = path_in(*data_); !data.empty()) settings.recipe.data = data;
  return settings;
}

}  // namespace stagecraft::gui
