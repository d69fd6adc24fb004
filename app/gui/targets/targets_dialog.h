#pragma once

#include <QDialog>
#include <QFormLayout>
#include <QLabel>
#include <QListWidget>
#include <QPointer>
#include "app/gui/common/command.h"
#include "core/remote/target.h"

namespace stagecraft::gui {

/// Adds, edits, tests and removes targets. Save, Test and Install write them.
class TargetsDialog : public QDialog {
  Q_OBJECT

 public:
  explicit TargetsDialog(QWidget* parent);

 private:
  QWidget* make_form();
  void add_row(const char* name, const QString& label, QWidget* field, const QString& help);
  void add_line(const char* name, const QString& label, std::string Target::* member, const QString& example,
                const QString& help);
  void add_words(const char* name, const QString& label, std::vector<std::string> Target::* member,
                 const QString& example, const QString& help);
  QWidget* add_lines(const char* name, const QString& label, std::vector<std::string> Target::* member,
                     const QString& example, const QString& help);
  void edit(const std::function<void(Target&)>& change);
  void add_target();
  void remove_target();
  void show_target();
  void say(const QString& text, bool is_error = false);
  bool save();
  void install();
  /// `stagecraft targets`, on the target that is shown.
  void ask(const QStringList& words, const QString& activity);

  std::vector<Target> targets_;
  std::vector<std::function<void(const Target&)>> fillers_;
  bool is_filling_ = false, is_damaged_ = false;
  QListWidget* list_;
  QFormLayout* form_;
  QLabel* note_;
  QList<QWidget*> for_a_target_;
  QPointer<Command> command_;
};

}  // namespace stagecraft::gui
