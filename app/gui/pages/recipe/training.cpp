#include "app/gui/pages/recipe/training.h"

#include <QApplication>
#include <QClipboard>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QWidget>

#include "app/gui/common/preferences.h"
#include "app/gui/common/wording.h"
#include "app/gui/pages/recipe/launch_dialog.h"
#include "app/gui/runs/command_line.h"
#include "core/api/command_line.h"
#include "core/api/open.h"
#include "core/api/snapshot.h"
#include "core/base/error.h"
#include "core/planner/edits.h"

namespace stagecraft::gui {

Training::Training(Document& document, const RecipeDraft& draft, RunList& runs, QObject* parent)
    : QObject(parent), document_(document), draft_(draft), runs_(runs) {
  train = add("train", tr("&Train"), &Training::confirm_run);
  train->setShortcut(QKeySequence("Ctrl+R"));
  train->setToolTip(tr("See what a run of this plan and recipe would do, and start it"));
  copy = add("copy_command", tr("&Copy as Command"), &Training::copy_command);
  copy->setShortcut(QKeySequence("Ctrl+Shift+C"));
  verify = add("verify", tr("&Verify"), &Training::start_verification);
  verify->setToolTip(tr("Compare a few steps under this plan with the same on one device"));
  connect(&document, &Document::failed, this, [this] { waiting_ = nullptr; });
  // Its verdict would be taken for the new plan's.
  connect(&document, &Document::opened, this, &Training::cancel_verification);
  connect(&document, &Document::changed, this, [this] {
    const std::string data = document_.committed() ? document_.committed()->request.recipe.data : "";
    if (std::exchange(data_, data) != data) data_there.clear();
  });
  // Later, so that the draft has heard of the change too.
  connect(&document, &Document::changed, this, &Training::go_on, Qt::QueuedConnection);
  go_on();
}

QAction* Training::add(const char* name, const QString& text, void (Training::*act)()) {
  auto* action = new QAction(text, this);
  action->setObjectName(name);
  connect(action, &QAction::triggered, this, [this, action, act] {
    if (action == verify && verifier_) return cancel_verification();
    if (QWidget* field = QApplication::focusWidget()) {  // takes in what is still being typed
      field->clearFocus();
      field->setFocus();
    }
    waiting_ = act;
    go_on();
  });
  return action;
}

bool Training::trainable() const {
  // Costs that Stagecraft did not measure have no model behind them.
  const SnapshotPtr snapshot = document_.committed();
  return snapshot && !document_.is_exercise() && !is_profile(plan_file_of(*snapshot).model);
}

void Training::go_on() {
  if (document_.question()) waiting_ = nullptr;
  const auto act = document_.busy() ? nullptr : std::exchange(waiting_, nullptr);
  const bool has_plan =
      !document_.question() && (document_.opening() || (document_.committed() && !document_.is_exercise()));
  for (QAction* action : {train, copy, verify}) action->setEnabled(has_plan && waiting_ == nullptr);
  if (act == nullptr || !has_plan) return;
  try {
    if (!trainable()) {
      emit failed(
          tr("A profile from elsewhere holds costs but no model, so it cannot be trained. Open a .pt2 file or a "
             "model of the zoo."));
    } else if (const QString problem = draft_.problem(); !problem.isEmpty()) {
      emit failed(tr("Correct or revert the recipe first. %1").arg(problem));
    } else {
      (this->*act)();
    }
  } catch (const InputError& error) {
    emit failed(message_of(error));
  }
}

QStringList Training::target_options() const {
  if (preference::target.get().isEmpty()) return {};
  QStringList options{"--on", preference::target.get()};
  if (copies_data) return options << "--copy-data";
  return data_there.isEmpty() ? options : options << "--data" << data_there;
}

void Training::confirm_run() {
  if (summary_ && summary_->isVisible()) return;
  auto* summary = new LaunchDialog(document_, runs_, qobject_cast<QWidget*>(parent()));
  summary_ = summary;
  summary->setAttribute(Qt::WA_DeleteOnClose);
  connect(summary, &QDialog::accepted, this, &Training::start_run);
  connect(summary, &LaunchDialog::target_wanted, this, &Training::target_wanted);
  summary->open();
}

void Training::start_run() {
  try {
    emit started(runs_.start(plan_file_of(*document_.committed()), target_options()));
  } catch (const InputError& error) {
    emit failed(message_of(error));
  }
}

QStringList Training::command(bool write_files) const {
  if (!trainable()) return {};
  const SnapshotPtr snapshot = document_.committed();
  Settings file = plan_file_of(*snapshot);
  const QStringList remote = target_options();
  if (remote.contains("--data")) file.recipe.data = data_there.toStdString();
  const QString out = new_run_folder(file.model);
  QStringList arguments;
  if (const auto words = plan_arguments(file, snapshot->plan, snapshot->dag())) {
    for (const std::string& word : *words) arguments << QString::fromStdString(word);
  } else {
    arguments << out + ".json";
    if (write_files && QDir().mkpath(runs_folder())) write_plan(arguments.front().toStdString(), file);
  }
  return train_command(arguments << remote.mid(0, copies_data ? 3 : 2) << "--out" << out, !remote.isEmpty());
}

void Training::copy_command() {
  QApplication::clipboard()->setText(shell_text(command(true)));
  emit reported(tr("The command is on the clipboard. Its run will appear on the Runs page."));
}

void Training::end_verification() {
  verifier_->disconnect(this);
  std::exchange(verifier_, nullptr)->deleteLater();
  verify->setText(tr("&Verify"));
}

void Training::cancel_verification() {
  if (!verifier_) return;
  end_verification();
  emit reported(tr("The verification was cancelled."));
}

void Training::start_verification() {
  write_plan(scratch_.filePath(kPlanFile).toStdString(), plan_file_of(*document_.committed()));
  verifier_ = new Command(QStringList{"verify", scratch_.filePath(kPlanFile), "--json"} + target_options(), this);
  verify->setText(tr("Cancel &Verifying"));
  emit reported(tr("Verifying the plan…"));
  connect(verifier_, &Command::ended, this, [this](const QString& error, const QByteArray& output) {
    const QJsonObject report = QJsonDocument::fromJson(output).object();
    end_verification();
    double largest = 0;
    for (const auto& stage : report["stages"].toArray()) {
      largest = std::max(largest, stage.toObject().value("relative_difference").toDouble(qInf()));
    }
    const QString difference = QString::number(largest, 'g', 2);
    if (report["passed"].toBool() && report["reference"] != "one device") {
      emit reported(tr("One device cannot hold the model. The plan trains the same weights as a second plan: the "
                       "largest relative difference is %1.")
                        .arg(difference));
    } else if (report["passed"].toBool()) {
      emit reported(
          tr("The plan trains the same weights as one device: the largest relative difference is %1.").arg(difference));
    } else if (report.contains("passed")) {
      emit failed(
          tr("The plan's weights differ from those that it is compared with: the largest relative difference is %1.")
              .arg(difference));
    } else {
      emit failed(error);
    }
  });
}

}  // namespace stagecraft::gui
