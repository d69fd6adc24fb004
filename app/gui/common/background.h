#pragma once

#include <QObject>
#include <QString>
#include <QThreadPool>
#include <exception>
#include <functional>
#include <stop_token>
#include "app/gui/common/wording.h"

namespace stagecraft::gui {

/// Runs work on a thread. Starting more stops the last, and what a stopped job still has to say is dropped.
class Background : public QObject {
 public:
  class Job {
   public:
    Job(Background& owner, std::stop_token stop) : owner_(&owner), stop_(std::move(stop)) {}

    const std::stop_token& stop() const { return stop_; }
    /// Calls `deliver` on the owner's thread, unless the job has been stopped by then.
    void post(std::function<void()> deliver) const {
      QMetaObject::invokeMethod(owner_, [stop = stop_, deliver = std::move(deliver)] {
        if (!stop.stop_requested()) deliver();
      });
    }

   private:
    Background* owner_;
    std::stop_token stop_;
  };

  /// Advice that nobody waits for should not take the processor from a drag, or from a run.
  explicit Background(QThread::Priority priority = QThread::InheritPriority) { threads_.setThreadPriority(priority); }
  ~Background() override {
    cancel();
    threads_.waitForDone();
  }

  void start(std::function<void(const Job&)> work) {
    cancel();
    threads_.start([job = Job(*this, stop_.get_token()), work = std::move(work)] {
      if (!job.stop().stop_requested()) work(job);
    });
  }
  /// Starts `work(stop_token)`, and hands its result to `done`, or the message of what it throws to `failed`.
  template <typename Work, typename Done, typename Failed>
  void ask(const Work& work, const Done& done, const Failed& failed) {
    start([work, done, failed](const Job& job) {
      try {
        job.post([done, result = work(job.stop())] { done(result); });
      } catch (const std::exception& error) {
        job.post([failed, message = message_of(error)] { failed(message); });
      }
    });
  }
  void cancel() {
    stop_.request_stop();
    stop_ = {};
  }

 private:
  std::stop_source stop_;
  QThreadPool threads_;
};

}  // namespace stagecraft::gui
