#include "app/gui/runs/run.h"

#include "app/gui/common/wording.h"
#include "core/base/error.h"
#include "core/remote/job_script.h"

namespace stagecraft::gui {
namespace {

constexpr int kSliceMilliseconds = 12;
constexpr qint64 kLogBytes = 256 << 10;

}  // namespace

Run::Run(const QString& folder, QObject* parent) : QObject(parent), folder_(folder), launch_(folder), link_(folder) {
  const QFileInfo info(folder);
  created_ = info.birthTime().isValid() ? info.birthTime() : info.lastModified();
  next_slice_.setSingleShot(true);
  connect(&link_, &RemoteLink::changed, this, [this] {
    observe();
    emit changed();
  });
  connect(&next_slice_, &QTimer::timeout, this, [this] {
    read_history();
    if (history_ && history_->complete()) emit changed();
  });
  observe();
}

void Run::refresh() {
  // Replacing status.json touches the folder.
  if (active() || QFileInfo(folder_).lastModified() != observed_) observe();
}

void Run::watch(bool on) {
  if (on == (history_ != nullptr)) return;
  history_ = on ? std::make_shared<History>(QDir(folder_).filePath(kMetricsFile)) : nullptr;
  read_history();
}

bool Run::read_history() {
  if (!history_) return false;
  const bool grown = history_->read(QDeadlineTimer(kSliceMilliseconds));
  if (!history_->complete()) next_slice_.start();
  return grown;
}

Run::Phase Run::remote_phase(bool launched) {
  if (launched) return launch_.cancelled() ? Phase::stopping : Phase::starting;
  const RemoteRun& run = link_.run().value();
  if (!run.goes_on() && launch_.pending(status_.attempt)) error_ = launch_.error(false);
  if (error_.isEmpty()) error_ = link_.error();
  if (link_.unreachable()) return Phase::unreachable;
  const RunRequest request = pending_request(folder_.toStdString());
  switch (run.state) {
    case RemoteState::queued: return Phase::queued;
    case RemoteState::starting: return Phase::starting;
    case RemoteState::running:
    case RemoteState::paused:
      if (request != RunRequest::pause) return request == RunRequest::stop ? Phase::stopping : Phase::training;
      return run.state == RemoteState::paused ? Phase::paused : Phase::pausing;
    case RemoteState::finished: return Phase::finished;
    case RemoteState::stopped:
    case RemoteState::cancelled: return Phase::stopped;
    case RemoteState::killed: return Phase::killed;
    case RemoteState::failed: break;
  }
  return Phase::failed;
}

Run::Phase Run::observed_phase(bool has_status, bool launched) {
  if (link_.run()) return remote_phase(launched);
  if (launch_.pending(status_.attempt)) {
    if (launched) return launch_.cancelled() ? Phase::stopping : Phase::starting;
    if (!launch_.cancelled()) error_ = launch_.error(!has_status);
  }
  if (!has_status) return launch_.cancelled() ? Phase::stopped : Phase::failed;
  const RunRequest request = pending_request(folder_.toStdString());
  const bool goes_on = status_.goes_on();
  if (goes_on && request == RunRequest::stop) return Phase::stopping;
  // A trainer that has written its last word cannot be resumed until it has left.
  if (!goes_on && launched) return active() ? phase_ : Phase::stopping;
  if (error_.isEmpty()) error_ = QString::fromStdString(status_.error);
  switch (status_.state) {
    case RunState::running: return request == RunRequest::pause ? Phase::pausing : Phase::training;
    case RunState::paused: return request == RunRequest::pause ? Phase::paused : Phase::training;
    case RunState::finished: return Phase::finished;
    case RunState::stopped: return Phase::stopped;
    case RunState::killed: return Phase::killed;
    case RunState::failed: break;
  }
  return Phase::failed;
}

void Run::observe() {
  const QDir folder(folder_);
  const auto summary = [this] {
    return std::tuple(phase_, phase_text(), steps_done(), status_.attempt, error_, label_);
  };
  const auto before = summary();
  const bool was_active = active();
  const int attempt = status_.attempt;
  observed_ = QFileInfo(folder_).lastModified();
  error_.clear();
  cause_ = {};
  try {
    // Asked first: a trainer that had left by then has written all that it will.
    const bool launched = launch_.alive();
    link_.refresh();
    const bool has_status = folder.exists(kStatusFile);
    if (has_status) status_ = observe_run(folder_.toStdString());
    phase_ = observed_phase(has_status, launched);
    if (has_status && (!plan_ || attempt != status_.attempt))
      plan_ = read_plan(folder.filePath(kPlanFile).toStdString());
    if (!plan_ && launch_.exists()) plan_ = read_plan(launch_.plan_path().toStdString());
    latest_ = latest_metrics(folder_.toStdString());
    if (!active()) cause_ = launch_.cause(status_.attempt);
    if (!cause_.empty() && phase_ == Phase::failed) error_ = message_text(cause_);
    label_ = read_run_label(folder_.toStdString());
  } catch (const InputError& error) {
    error_ = message_of(error);
    if (status_.attempt == 0) phase_ = Phase::failed;
  }
  if (history_ && (attempt != status_.attempt || history_->outdated())) {
    history_ = std::make_shared<History>(folder.filePath(kMetricsFile));
  }
  const bool grown = read_history();
  if (!active() && next_plan_) {
    try {
      const Settings plan = *std::exchange(next_plan_, std::nullopt);
      if (phase_ == Phase::stopped) return switch_to(plan);
    } catch (const InputError& error) {
      error_ = message_of(error);
    }
  }
  if (grown || summary() != before || phase_ == Phase::starting) emit changed();  // a starting run's log grows
  if (was_active && !active()) emit ended();
}

void Run::relaunch(const QStringList& arguments) {
  launch_.start(arguments, status_.attempt, is_remote());
  phase_ = Phase::starting;
  error_.clear();
  cause_ = {};
  emit changed();
}

QString Run::name() const {
  return label_.name.empty() ? QFileInfo(folder_).fileName() : QString::fromStdString(label_.name);
}

void Run::set_label(const RunLabel& label) {
  write_run_label(folder_.toStdString(), label);
  observe();
}

bool Run::lacks_data() const {
  if (!plan_ || is_remote() || active()) return false;
  const QFileInfo data(QString::fromStdString(plan_->recipe.data));
  return data.isAbsolute() && !data.exists();
}

QString Run::plan_path() const {
  return link_.run() && QFileInfo::exists(launch_.plan_path()) ? launch_.plan_path()
                                                               : QDir(folder_).filePath(kPlanFile);
}

void Run::start(const Settings& plan, const QStringList& target_options) {
  plan_ = plan;
  launch_.put_target_options(target_options);
  relaunch(QStringList{launch_.put_plan(plan), "--out", folder_} + target_options);
}

void Run::pause() {
  if (link_.run()) return link_.ask("pause");
  ask_run(folder_.toStdString(), RunRequest::pause);
  observe();
}

void Run::stop() {
  next_plan_.reset();
  if (launch_.pending(status_.attempt) && launch_.alive()) {
    launch_.cancel();
  } else if (link_.run()) {
    link_.ask("stop");
  } else {
    ask_run(folder_.toStdString(), RunRequest::stop);
  }
  observe();
}

void Run::resume(const QStringList& options) {
  if (active() && link_.run()) return link_.ask("continue");
  if (active()) {
    ask_run(folder_.toStdString(), RunRequest::proceed);
    return observe();
  }
  if (status_.attempt == 0 && plan_) return start(Settings(*plan_), launch_.target_options() + options);
  if (const auto obstacle = why_not_resumable(folder_.toStdString()); obstacle && !link_.run())
    throw InputError(*obstacle);
  relaunch(QStringList{"--resume", folder_} + options);
}

void Run::switch_to(const Settings& plan) {
  if (active()) stop();
  if (active()) {
    next_plan_ = plan;
    return;
  }
  if (const auto obstacle = why_not_resumable(folder_.toStdString()); obstacle && !link_.run())
    throw InputError(*obstacle);
  relaunch({launch_.put_plan(plan), "--resume", folder_});
}

QString Run::phase_text() const {
  const RemoteRun remote = link_.run().value_or(RemoteRun());
  const QString job = QString::fromStdString(remote.number), reason = QString::fromStdString(remote.reason);
  switch (phase_) {
    case Phase::starting: return tr("Starting…");
    case Phase::queued:
      return job.isEmpty()      ? tr("Queued")
             : reason.isEmpty() ? tr("Queued as job %1").arg(job)
                                : tr("Queued as job %1: %2").arg(job, reason);
    case Phase::unreachable: return tr("Unreachable");
    case Phase::training: return tr("Training");
    case Phase::pausing: return tr("Pausing…");
    case Phase::paused: return tr("Paused");
    case Phase::stopping: return next_plan_ ? tr("Changing the plan…") : tr("Stopping…");
    case Phase::finished: return tr("Finished");
    case Phase::stopped: return remote.state == RemoteState::cancelled ? tr("Cancelled") : tr("Stopped");
    case Phase::failed: return tr("Failed");
    case Phase::killed: return tr("Interrupted");
  }
  return {};
}

QString Run::error() const {
  if (!error_.isEmpty()) return error_;
  if (phase_ == Phase::failed) return tr("The trainer ended without giving a reason. See the log.");
  if (phase_ == Phase::killed) {
    return tr("The trainer was killed, or its machine went down. Resume goes on from the last checkpoint.");
  }
  return history_ ? history_->damage() : QString();
}

QString Run::log() const {
  const QString own = tail_of(QDir(folder_).filePath(kLogFile), kLogBytes);
  // What a launcher says, or a trainer that has not opened its folder or has crashed, is only in its output.
  const bool says_more = launch_.pending(status_.attempt) || phase_ == Phase::killed;
  if (says_more && link_.run())
    return own + (launch_.output() + events_in(QDir(folder_).filePath(kJobOutput))).join('\n');
  return says_more ? own + launch_.output().join('\n') : own;
}

double Run::predicted_throughput() const {
  if (!plan_ || status_.predicted_step_seconds <= 0) return 0;
  return plan_->recipe.batch.value_or(kDefaultBatch) / status_.predicted_step_seconds;
}

}  // namespace stagecraft::gui
