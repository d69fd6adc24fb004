#include "app/gui/runs/remote_link.h"

namespace stagecraft::gui {

void RemoteLink::refresh() {
  if (!is_remote_run(folder_.toStdString())) return run_.reset();
  const auto before = std::exchange(run_, read_remote_run(folder_.toStdString()));
  if (before && before->job != run_->job) lost_ = refusal_ = news_ = QString();
  if (!run_->goes_on() || follower_ || !lost_.isEmpty()) return;
  follower_ = new Command({"status", "--follow", "--no-prompt", "--", folder_}, this);
  connect(follower_, &Command::ended, this, [this](const QString& error) {
    std::exchange(follower_, nullptr)->deleteLater();
    lost_ = error;
    emit changed();
  });
}

void RemoteLink::ask(const QString& command) {
  const bool fetches = command == "fetch";
  delete request_;
  refusal_.clear();
  news_ = fetches ? tr("fetching…") : QString();
  request_ = new Command({command, "--", folder_}, this);
  connect(request_, &Command::ended, this, [this, fetches](const QString& error) {
    std::exchange(request_, nullptr)->deleteLater();
    refusal_ = error;
    news_ = fetches && error.isEmpty() ? tr("fetched") : QString();
    // One that waits to try again can now share this login.
    if (unreachable()) delete follower_;
    lost_.clear();
    emit changed();
  });
  emit changed();
}

QString RemoteLink::error() const {
  if (!run_ || !refusal_.isEmpty()) return refusal_;
  if (!unreachable()) return QString::fromStdString(run_->error);
  return tr("%1 The job does not depend on this connection.")
      .arg(lost_.isEmpty() ? message_text(run_->unreachable) : lost_);
}

}  // namespace stagecraft::gui
