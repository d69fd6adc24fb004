#pragma once

#include <QDialog>
#include <QJsonObject>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QPointer>
#include "app/gui/common/command.h"

namespace stagecraft::gui {

/// Chooses a file or a folder on a target.
class RemoteBrowser : public QDialog {
  Q_OBJECT

 public:
  RemoteBrowser(QString target, QWidget* parent);

  /// The selected entry, or else the folder that is shown.
  QString chosen() const;

 private:
  void open_folder(const QString& path);
  void show_folder(const QJsonObject& folder);

  QString target_, folder_;
  QLineEdit* path_;
  QListWidget* entries_;
  QLabel* note_;
  QPushButton* choose_ = nullptr;
  QPointer<Command> command_;
};

}  // namespace stagecraft::gui
