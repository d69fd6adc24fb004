#include "app/gui/pages/recipe/data_picker.h"

#include <QComboBox>
#include <QFileDialog>
#include <QLineEdit>
#include <QPushButton>

#include "app/gui/common/preferences.h"
#include "app/gui/widgets/card.h"
#include "core/data/store/catalogue.h"

namespace stagecraft::gui {

DataPicker::DataPicker(RecipeDraft& draft, QWidget* parent)
    : QWidget(parent),
      draft_(draft),
      choice_(new QComboBox),
      download_box_(new QWidget),
      mirror_(new QLineEdit(preference::data_mirror.get())),
      checksum_(new QLineEdit),
      download_(new QPushButton),
      progress_(make_note()) {
  choice_->setObjectName("data");
  choice_->setAccessibleName(tr("Data"));
  choice_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  mirror_->setObjectName("mirror");
  mirror_->setAccessibleName(tr("Mirror"));
  mirror_->setPlaceholderText(tr("Mirror (optional)"));
  mirror_->setToolTip(tr("The address of a folder with a copy of the archive, in place of its makers' site"));
  checksum_->setObjectName("checksum");
  checksum_->setAccessibleName(tr("MD5 of the mirror's copy, if that differs"));
  checksum_->setPlaceholderText(checksum_->accessibleName());
  download_->setObjectName("download");
  progress_->setObjectName("download_progress");
  progress_->setWordWrap(true);

  auto* row = new QHBoxLayout;
  row->addWidget(mirror_, 1);
  row->addWidget(download_);
  auto* box = new QVBoxLayout(download_box_);
  box->setContentsMargins({});
  box->addLayout(row);
  box->addWidget(checksum_);
  box->addWidget(progress_);
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins({});
  column->addWidget(choice_);
  column->addWidget(download_box_);

  connect(choice_, &QComboBox::activated, this, &DataPicker::choose);
  connect(mirror_, &QLineEdit::textChanged, this, &DataPicker::show_draft);
  connect(download_, &QPushButton::clicked, this, &DataPicker::toggle_download);
  connect(&draft, &RecipeDraft::changed, this, &DataPicker::show_draft);
  show_draft();
}

void DataPicker::show_draft() {
  const QString data = QString::fromStdString(draft_.recipe().data);
  const NamedData* named = QFileInfo::exists(data) ? nullptr : find_named_data(draft_.recipe().data);
  choice_->clear();
  for (const NamedData& set : kNamedData) {
    const QString name = QString::fromUtf8(set.name);
    const QString text = set.generated() ? tr("%1 (generated)") : set.ready() ? "%1" : tr("%1 (to download)");
    choice_->addItem(text.arg(name), name);
    if (&set == named) choice_->setCurrentIndex(choice_->count() - 1);
  }
  if (named == nullptr) {
    choice_->addItem(QFileInfo(QDir::cleanPath(data)).fileName(), data);
    choice_->setCurrentIndex(choice_->count() - 1);
  }
  choice_->setToolTip(tooltip_text(data));
  choice_->insertSeparator(choice_->count());
  choice_->addItems({tr("Folder…"), tr("File or archive…")});
  download_box_->setVisible(downloader_ || (named != nullptr && !named->ready()));
  download_->setText(downloader_ ? tr("Cancel") : tr("Download"));
  checksum_->setVisible(!mirror_->text().isEmpty());
  progress_->setVisible(!progress_->text().isEmpty());
}

void DataPicker::choose(int index) {
  QString data = choice_->itemData(index).toString();
  if (index == choice_->count() - 2) data = QFileDialog::getExistingDirectory(this, tr("Data Folder"));
  if (index == choice_->count() - 1) data = QFileDialog::getOpenFileName(this, tr("Data File"));
  if (!downloader_) progress_->clear();
  if (data.isEmpty()) return show_draft();
  take(data.toStdString());
}

void DataPicker::take(const std::string& data) { draft_.change({find_setting("data"), data}); }

void DataPicker::toggle_download() {
  if (downloader_) {
    delete downloader_;
    progress_->clear();
    return show_draft();
  }
  const std::string name = draft_.recipe().data;
  const QString mirror = mirror_->text().trimmed();
  preference::data_mirror.set(mirror);
  QStringList arguments{"data", "get", QString::fromStdString(name)};
  if (!mirror.isEmpty()) arguments << "--from=" + mirror;
  if (!mirror.isEmpty() && !checksum_->text().isEmpty()) arguments << "--md5=" + checksum_->text().trimmed();
  downloader_ = new Command(arguments, this);
  progress_->setText(tr("Downloading…"));
  connect(downloader_, &Command::progress, progress_, &QLabel::setText);
  connect(downloader_, &Command::ended, this, [this, name](const QString& error) {
    std::exchange(downloader_, nullptr)->deleteLater();
    progress_->setText(error);
    if (error.isEmpty() && draft_.recipe().data == name) take(name);
    show_draft();
  });
  show_draft();
}

}  // namespace stagecraft::gui
