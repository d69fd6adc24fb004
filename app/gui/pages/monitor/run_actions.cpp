#include "app/gui/pages/monitor/run_actions.h"

#include <QClipboard>
#include <QDesktopServices>
#include <QGuiApplication>
#include <QInputDialog>
#include <QMessageBox>
#include <QUrl>
#include <climits>

#include <QFileDialog>
#include <QPushButton>
#include "app/gui/common/wording.h"
#include "app/gui/runs/command_line.h"
#include "app/gui/widgets/controls.h"
#include "core/api/open.h"
#include "core/base/error.h"

namespace stagecraft::gui {

RunActions::RunActions(RunList& runs, QWidget* page) : QObject(page), runs_(runs), page_(page) {
  pause = add("pause", {}, [this](Run& run) { run.phase() == Run::Phase::training ? run.pause() : resume(run); });
  pause->setShortcut(QKeySequence("Ctrl+Shift+P"));
  stop = add("stop", tr("&Stop"), &Run::stop);
  stop->setShortcut(QKeySequence("Ctrl+."));
  stop->setIcon(make_icon("stop"));
  stop->setToolTip(tr("Finish the step, and save a checkpoint and the weights"));
  remote =
      add("remote", {}, [](Run& run) { run.link().ask(run.phase() == Run::Phase::unreachable ? "status" : "fetch"); });
  replan = new QAction(tr("Re-plan from This R&un"), this);
  replan->setShortcut(QKeySequence("Ctrl+Shift+R"));
  resume_changed_ = add("resume_changed", tr("Resume on &Changed Data"), [this](Run& run) {
    if (const auto data = locate_data(run); data && run_ == &run)
      run.resume(*data + QStringList("--accept-changed-data"));
  });
  others << add("open_plan", tr("Open Its P&lan"),
                [this](Run& run) { emit open_requested(read_plan(run.plan_path().toStdString())); })
         << add("show_folder", tr("Show Its &Folder"),
                [](Run& run) { QDesktopServices::openUrl(QUrl::fromLocalFile(run.folder())); })
         << add("copy_resume", tr("Copy the Command to Resu&me It"),
                [](Run& run) {
                  QGuiApplication::clipboard()->setText(
                      shell_text(train_command({"--resume", run.folder()}, run.is_remote())));
                })
         << resume_changed_ << add("remove", {}, [this](Run& run) { remove(run); });
  aim_at(nullptr);
}

QAction* RunActions::add(const char* name, const QString& text, const std::function<void(Run&)>& act) {
  auto* action = new QAction(text, this);
  action->setObjectName(name);
  connect(action, &QAction::triggered, this, [this, act] { guarded(act); });
  return action;
}

void RunActions::guarded(const std::function<void(Run&)>& act) {
  try {
    if (run_) act(*run_);
  } catch (const InputError& error) {
    emit failed(message_of(error));
  }
}

QList<Offer> RunActions::offers() {
  if (!run_ || run_->active() || run_->error().isEmpty() || !run_->plan()) return {};
  if (run_->lacks_data()) return {{tr("Locate the Data…"), [this] { pause->trigger(); }}};
  const Diagnostic& cause = run_->cause();
  if (cause.code == "data-changed") return {{resume_changed_->iconText(), [this] { resume_changed_->trigger(); }}};
  const auto open = [this](const std::vector<Change>& changes, const Setting* setting) {
    guarded([&](Run& run) {
      const bool has_file = QFileInfo::exists(run.plan_path());
      emit open_requested(with_changes(has_file ? read_plan(run.plan_path().toStdString()) : *run.plan(), changes),
                          setting);
    });
  };
  QList<Offer> offers = offers_for(cause, [open](const Change& fix) { open({fix}, fix.setting); });
  offers << field_offers(cause, [open](const Setting& setting) { open({}, &setting); });
  if (offers.isEmpty()) offers.append({tr("Open Its Plan"), [open] { open({}, nullptr); }});
  return offers;
}

std::optional<QStringList> RunActions::locate_data(const Run& run) {
  if (!run.lacks_data()) return QStringList();
  const QString old = QString::fromStdString(run.plan()->recipe.data);
  QMessageBox question(QMessageBox::Question, tr("Locate the Data"),
                       tr("The run's data is no longer at %1. Where is it now?").arg(old), QMessageBox::Cancel, page_);
  question.setTextFormat(Qt::PlainText);
  question.setInformativeText(tr("The run resumes only if the samples are the same."));
  const QPushButton* file = question.addButton(tr("File…"), QMessageBox::AcceptRole);
  const QPushButton* folder = question.addButton(tr("Folder…"), QMessageBox::AcceptRole);
  question.exec();
  const QString path = question.clickedButton() == file ? QFileDialog::getOpenFileName(page_, question.windowTitle())
                       : question.clickedButton() == folder
                           ? QFileDialog::getExistingDirectory(page_, question.windowTitle())
                           : QString();
  return path.isEmpty() ? std::nullopt : std::optional(QStringList{"--data=" + path});
}

void RunActions::aim_at(Run* run) {
  run_ = run;
  const Run::Phase phase = run != nullptr ? run->phase() : Run::Phase::starting;
  const bool pauses = phase <= Run::Phase::training || phase == Run::Phase::stopping;
  QString text = pauses ? tr("&Pause") : tr("&Resume");
  if (phase == Run::Phase::finished) text = tr("Train Fu&rther…");
  if (!pauses && run->status().attempt == 0) text = tr("T&ry Again");
  if (text != pause->text()) pause->setIcon(make_icon(pauses ? "pause" : "train"));
  pause->setText(text);
  pause->setEnabled(run != nullptr && (phase == Run::Phase::training || run->resumable()));
  stop->setEnabled(run != nullptr && run->active() && phase != Run::Phase::stopping);
  stop->setText(phase == Run::Phase::queued ? tr("&Cancel Job") : tr("&Stop"));
  const bool is_lost = phase == Run::Phase::unreachable;
  remote->setVisible(run != nullptr && run->link().run());
  remote->setText(is_lost ? tr("Reconnec&t") : tr("Fetch Resul&ts"));
  remote->setEnabled(remote->isVisible() && !run->link().busy() &&
                     (is_lost || (run->steps_done() > 0 && (!run->active() || phase == Run::Phase::paused))));
  replan->setEnabled(run != nullptr && run->steps_done() > 0);
  for (QAction* action : std::as_const(others)) action->setEnabled(run != nullptr && run->status().attempt > 0);
  resume_changed_->setEnabled(resume_changed_->isEnabled() && !run->active() && run->resumable());
  const bool from_elsewhere = run != nullptr && RunList::is_from_elsewhere(*run);
  others.back()->setText(from_elsewhere ? tr("Take It Off the L&ist") : tr("Move It to the Tras&h…"));
  others.back()->setEnabled(run != nullptr && (from_elsewhere || !run->active()));
}

void RunActions::resume(Run& run) {
  const auto data = locate_data(run);
  if (!data || run_ != &run) return;
  if (run.phase() != Run::Phase::finished) return run.resume(*data);
  const int done = static_cast<int>(std::min<std::int64_t>(run.steps_done(), INT_MAX / 2));
  bool agreed = false;
  const int steps = QInputDialog::getInt(page_, tr("Train Further"),
                                         tr("Steps in all. A falling learning rate is spread over the new total."),
                                         2 * done, done + 1, INT_MAX, 1, &agreed);
  if (agreed && run_ == &run) run.resume(*data + QStringList{"--steps", QString::number(steps)});
}

void RunActions::remove(Run& run) {
  QMessageBox question(QMessageBox::Question, tr("Remove Run"),
                       (run.link().run() ? tr("Move %1 to the trash? Its folder on the target stays.")
                                         : tr("Move %1 to the trash, with its weights and checkpoints?"))
                           .arg(run.name()),
                       QMessageBox::Yes | QMessageBox::Cancel, page_);
  question.setTextFormat(Qt::PlainText);
  if (RunList::is_from_elsewhere(run) || (question.exec() == QMessageBox::Yes && run_ == &run)) runs_.remove(run);
}

}  // namespace stagecraft::gui
