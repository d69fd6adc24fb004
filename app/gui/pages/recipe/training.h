#pragma once

#include <QAction>
#include <QPointer>
#include <QTemporaryDir>

#include <QDialog>
#include "app/gui/common/command.h"
#include "app/gui/document/recipe_draft.h"
#include "app/gui/runs/run_list.h"

namespace stagecraft::gui {

/// What hands the open plan to `stagecraft`. Each action waits for an edit that is still being planned.
class Training : public QObject {
  Q_OBJECT

 public:
  Training(Document& document, const RecipeDraft& draft, RunList& runs, QObject* parent);

  /// Empty if the plan cannot be trained. Throws InputError.
  QStringList command(bool write_files) const;

  /// On a target: the data's path there, if it is not the plan's, or else whether the data is copied.
  QString data_there;
  bool copies_data = false;

  QAction* train;
  QAction* copy;
  QAction* verify;

 signals:
  void started(stagecraft::gui::Run& run);
  void reported(const QString& news);
  void failed(const QString& message);
  /// The user wants to choose where to train.
  void target_wanted();

 private:
  QAction* add(const char* name, const QString& text, void (Training::*act)());
  bool trainable() const;
  QStringList target_options() const;
  void go_on();
  void confirm_run();
  void start_run();
  void copy_command();
  void start_verification();
  void cancel_verification();
  void end_verification();

  Document& document_;
  const RecipeDraft& draft_;
  RunList& runs_;
  void (Training::*waiting_)() = nullptr;
  std::string data_;  ///< that `data_there` stands for
  QTemporaryDir scratch_;
  QPointer<Command> verifier_;
  QPointer<QDialog> summary_;
};

}  // namespace stagecraft::gui
