#pragma once

#include <QPointer>
#include <optional>
#include "app/gui/common/command.h"
#include "core/remote/remote_run.h"

namespace stagecraft::gui {

/// Keeps the copy of a run on a target up to date, and passes requests on. Child processes do all that waits for the
/// network.
class RemoteLink : public QObject {
  Q_OBJECT

 public:
  explicit RemoteLink(QString folder, QObject* parent = nullptr) : QObject(parent), folder_(std::move(folder)) {}

  /// Reads what was last seen, and follows a job that goes on. Throws InputError.
  void refresh();
  /// `command` is one that takes only a run, such as "stop". It may ask for a password, which following never does.
  void ask(const QString& command);

  /// Nothing for a run of this machine.
  const std::optional<RemoteRun>& run() const { return run_; }
  bool unreachable() const { return run_ && run_->goes_on() && (!run_->unreachable.empty() || !lost_.isEmpty()); }
  QString error() const;
  /// Of a fetch.
  const QString& news() const { return news_; }
  bool busy() const { return !request_.isNull(); }

 signals:
  void changed();

 private:
  QString folder_;
  std::optional<RemoteRun> run_;
  QPointer<Command> follower_, request_;
  QString lost_;  ///< why following has ended early
  QString refusal_, news_;
};

}  // namespace stagecraft::gui
