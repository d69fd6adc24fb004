#include "app/gui/pages/recipe/target_rows.h"

#include "app/gui/common/preferences.h"
#include "app/gui/common/text.h"
#include "app/gui/targets/remote_browser.h"
#include "app/gui/targets/targets_dialog.h"

namespace stagecraft::gui {

TargetRows::TargetRows(RecipeForm& form, Training& training, QWidget* page)
    : QObject(page),
      form_(form),
      training_(training),
      target_(new QComboBox),
      data_(new QLineEdit),
      copy_(new QCheckBox(tr("Copy the data there"))) {
  target_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  form.add_control("target", tr("Run on"), target_, tr("This machine, an SSH host or a Slurm cluster"));
  form.add_browse_button(target_, tr("Manage the targets"), [this, page] {
    TargetsDialog(page).exec();
    emit changed();
  });
  data_row_ = form.rowCount();
  data_->setPlaceholderText(tr("the same path or name"));
  form.add_control("data_there", tr("Data there"), data_, tr("The path of the same data on the target"));
  form.add_browse_button(data_, tr("Browse the target"), [this, page] {
    RemoteBrowser browser(preference::target.get(), page);
    if (browser.exec() != QDialog::Accepted) return;
    training_.data_there = browser.chosen();
    training_.copies_data = false;
    emit changed();
  });
  copy_->setObjectName("copy_data");
  copy_->setToolTip(tr("It is copied once, and again only if it changes"));
  form.addRow(QString(), copy_);
  connect(target_, &QComboBox::activated, this, [this] {
    preference::target.set(target_->currentData().toString());
    training_.data_there.clear();
    emit changed();
  });
  connect(data_, &QLineEdit::editingFinished, this, [this] {
    training_.data_there = data_->text().trimmed();
    emit changed();
  });
  connect(copy_, &QCheckBox::clicked, this, [this](bool on) {
    training_.copies_data = on;
    emit changed();
  });
}

void TargetRows::refresh() {
  const QString chosen = preference::target.get();
  target_->clear();
  target_->addItem(tr("This machine"), QString());
  try {
    for (const Target& target : read_targets())
      target_->addItem(QString::fromStdString(target.name), QString::fromStdString(target.name));
  } catch (const InputError& error) {
    target_->setToolTip(tooltip_text(message_of(error)));
  }
  // A job for a cluster must not start on the laptop because its target is gone.
  if (!chosen.isEmpty() && target_->findData(chosen) < 0) target_->addItem(tr("%1 (missing)").arg(chosen), chosen);
  target_->setCurrentIndex(chosen.isEmpty() ? 0 : target_->findData(chosen));
  for (const int row : {data_row_, data_row_ + 1}) form_.setRowVisible(row, !chosen.isEmpty());
  if (!data_->hasFocus()) data_->setText(training_.data_there);
  data_->setEnabled(!training_.copies_data);
  copy_->setChecked(training_.copies_data);
}

}  // namespace stagecraft::gui
