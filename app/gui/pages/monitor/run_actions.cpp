#include "app/gui/pages/monitor/run_actions.h"

#include <QClipboard>
#include <QDesktopServices>
#include <QGuiApplication>
#include <QInputDialog>
#include <QMessageBox>
#include <QUrl>
#include <climits>

#include "app/gui/common/wording.h"
#include "app/gui/runs/command_line.h"
#include "app/gui/widgets/controls.h"
#include "core/base/error.h"

namespace stagecraft::gui {

RunActions::RunActions(RunList& runs, QWidget* page) : QObject(page), runs_(runs), page_(page) {
  pause = add("pause", {}, [this](Run& run) { run.phase() == Run::Phase::training ? run.pause() : resume(run); });
  pause->setShortcut(QKeySequence("Ctrl+Shift+P"));
  stop = add("stop", tr("&Stop"), &Run::stop);
  stop->setShortcut(QKeySequence("Ctrl+."));
  stop->setIcon(make_icon("stop"));
  stop->setToolTip(tr("Finish the step, and save a checkpoint and the weights"));
  replan = new QAction(tr("Re-plan from This R&un"), this);
  replan->setShortcut(QKeySequence("Ctrl+Shift+R"));
  resume_changed_ =
      add("resume_changed", tr("Resume on &Changed Data"), [](Run& run) { run.resume({"--accept-changed-data"}); });
  others << add("open_plan", tr("Open Its P&lan"),
                [this](Run& run) {
                  emit open_requested(read_plan(QDir(run.folder()).filePath(kPlanFile).toStdString()));
                })
         << add("show_folder", tr("Show Its &Folder"),
                [](Run& run) { QDesktopServices::openUrl(QUrl::fromLocalFile(run.folder())); })
         << add("copy_resume", tr("Copy the Command to Resu&me It"),
                [](Run& run) {
                  QGuiApplication::clipboard()->setText(shell_text(train_command({"--resume", run.folder()})));
                })
         << resume_changed_ << add("remove", {}, [this](Run& run) { remove(run); });
  aim_at(nullptr);
}

QAction* RunActions::add(const char* name, const QString& text, const std::function<void(Run&)>& act) {
  auto* action = new QAction(text, this);
  action->setObjectName(name);
  connect(action, &QAction::triggered, this, [this, act] {
    try {
      if (run_) act(*run_);
    } catch (const InputError& error) {
      emit failed(message_of(error));
    }
  });
  return action;
}

void RunActions::aim_at(Run* run) {
  run_ = run;
  const Run::Phase phase = run != nullptr ? run->phase() : Run::Phase::starting;
  const bool pauses = phase == Run::Phase::training || phase == Run::Phase::starting || phase == Run::Phase::stopping;
  QString text = pauses ? tr("&Pause") : tr("&Resume");
  if (phase == Run::Phase::finished) text = tr("Train Fu&rther…");
  if (!pauses && run->status().attempt == 0) text = tr("T&ry Again");
  if (text != pause->text()) pause->setIcon(make_icon(pauses ? "pause" : "train"));
  pause->setText(text);
  pause->setEnabled(run != nullptr && (phase == Run::Phase::training || run->resumable()));
  stop->setEnabled(run != nullptr && run->active() && phase != Run::Phase::stopping);
  replan->setEnabled(run != nullptr && run->steps_done() > 0);
  for (QAction* action : std::as_const(others)) action->setEnabled(run != nullptr && run->status().attempt > 0);
  resume_changed_->setEnabled(resume_changed_->isEnabled() && !run->active() && run->resumable());
  const bool from_elsewhere = run != nullptr && RunList::is_from_elsewhere(*run);
  others.back()->setText(from_elsewhere ? tr("Take It Off the L&ist") : tr("Move It to the Tras&h…"));
  others.back()->setEnabled(run != nullptr && (from_elsewhere || !run->active()));
}

void RunActions::resume(Run& run) {
  if (run.phase() != Run::Phase::finished) return run.resume();
  const int done = static_cast<int>(std::min<std::int64_t>(run.steps_done(), INT_MAX / 2));
  bool agreed = false;
  const int steps = QInputDialog::getInt(page_, tr("Train Further"),
                                         tr("Steps in all. A falling learning rate is spread over the new total."),
                                         2 * done, done + 1, INT_MAX, 1, &agreed);
  if (agreed && run_ == &run) run.resume({"--steps", QString::number(steps)});
}

void RunActions::remove(Run& run) {
  QMessageBox question(QMessageBox::Question, tr("Remove Run"),
                       tr("Move %1 to the trash, with its weights and checkpoints?").arg(run.name()),
                       QMessageBox::Yes | QMessageBox::Cancel, page_);
  question.setTextFormat(Qt::PlainText);
  if (RunList::is_from_elsewhere(run) || (question.exec() == QMessageBox::Yes && run_ == &run)) runs_.remove(run);
}

}  // namespace stagecraft::gui
