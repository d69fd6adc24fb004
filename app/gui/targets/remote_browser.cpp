#include "app/gui/targets/remote_browser.h"

#include <QDialogButtonBox>
#include <QDir>
#include <QJsonArray>
#include <QJsonDocument>
#include <QPushButton>
#include <QStyle>
#include "app/gui/widgets/card.h"
#include "app/gui/widgets/controls.h"

namespace stagecraft::gui {

RemoteBrowser::RemoteBrowser(QString target, QWidget* parent)
    : QDialog(parent), target_(std::move(target)), path_(new QLineEdit), entries_(new QListWidget), note_(make_note()) {
  setWindowTitle(tr("Data on %1").arg(target_));
  path_->setObjectName("remote_path");
  path_->setAccessibleName(tr("Folder"));
  entries_->setObjectName("remote_entries");
  entries_->setAccessibleName(windowTitle());
  entries_->setMinimumSize(64 * fontMetrics().horizontalAdvance('0'), 16 * fontMetrics().lineSpacing());
  note_->setWordWrap(true);
  auto* up = new QPushButton(tr("&Up"));
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
  choose_ = buttons->addButton(tr("C&hoose"), QDialogButtonBox::AcceptRole);
  choose_->setObjectName("choose");
  choose_->setEnabled(false);
  make_primary(choose_);
  auto* grid = new QGridLayout(this);
  grid->addWidget(path_, 0, 0);
  grid->addWidget(up, 0, 1);
  grid->addWidget(entries_, 1, 0, 1, 2);
  grid->addWidget(note_, 2, 0, 1, 2);
  grid->addWidget(buttons, 3, 0, 1, 2);
  connect(up, &QPushButton::clicked, this, [this] { open_folder(folder_.isEmpty() ? ".." : folder_ + "/.."); });
  connect(path_, &QLineEdit::returnPressed, this, [this] { open_folder(path_->text()); });
  connect(entries_, &QListWidget::itemActivated, this, [this](const QListWidgetItem* item) {
    item->data(Qt::UserRole).toBool() ? open_folder(QDir(folder_).filePath(item->text())) : accept();
  });
  connect(buttons, &QDialogButtonBox::accepted, this, [this] {
    if (!command_) accept();  // else Enter has just opened a folder
  });
  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
  open_folder(".");
}

QString RemoteBrowser::chosen() const {
  const QList<QListWidgetItem*> selected = entries_->selectedItems();
  return selected.isEmpty() ? folder_ : QDir(folder_).filePath(selected.front()->text());
}

void RemoteBrowser::open_folder(const QString& path) {
  delete command_;
  note_->setText(tr("Connecting…"));
  command_ = new Command({"targets", "browse", "--json", target_, path.startsWith('-') ? "./" + path : path}, this);
  connect(command_, &Command::ended, this, [this](const QString& error, const QByteArray& output) {
    std::exchange(command_, nullptr)->deleteLater();
    error.isEmpty() ? show_folder(QJsonDocument::fromJson(output).object()) : note_->setText(error);
  });
}

void RemoteBrowser::show_folder(const QJsonObject& folder) {
  folder_ = folder["path"].toString();
  path_->setText(folder_);
  choose_->setEnabled(true);
  note_->setText(folder["complete"].toBool() ? tr("Choose a file or a folder. A double click opens a folder.")
                                             : tr("Only a part of this folder is listed."));
  entries_->clear();
  for (const auto& value : folder["entries"].toArray()) {
    const QJsonObject entry = value.toObject();
    const bool is_folder = entry["folder"].toBool();
    auto* item = new QListWidgetItem(style()->standardIcon(is_folder ? QStyle::SP_DirIcon : QStyle::SP_FileIcon),
                                     entry["name"].toString(), entries_);
    item->setData(Qt::UserRole, is_folder);
  }
}

}  // namespace stagecraft::gui
