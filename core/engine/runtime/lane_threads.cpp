#include "core/engine/runtime/lane_threads.h"

#include <condition_variable>
#include <mutex>

#include "core/base/indices.h"
#include "core/engine/runtime/layer_streams.h"

namespace stagecraft {

struct LaneThreads::Shared {
  void serve(int lane) {
    std::unique_lock lock(mutex);
    for (std::int64_t served = 0;; ++served) {
      work.wait(lock, [&] { return closing || jobs > served; });
      if (closing) return;
      Job mine = job;
      lock.unlock();
      std::exception_ptr thrown;
      try {
        if (served == 0) become_lane(*streams[lane]);
        mine(lane);
      } catch (...) {
        thrown = std::current_exception();
      }
      mine = {};
      lock.lock();
      if (!error) error = thrown;
      if (--busy == 0 || error) done.notify_all();
    }
  }

  std::vector<std::unique_ptr<Stream>> streams;
  std::mutex mutex;
  std::condition_variable work, done;
  Job job;
  std::int64_t jobs = 0;
  int busy = 0;
  std::exception_ptr error;
  bool closing = false;
};

LaneThreads::LaneThreads(std::vector<std::unique_ptr<Stream>> streams) : shared_(std::make_shared<Shared>()) {
  shared_->streams = std::move(streams);
  for (int lane = 0; lane < count_of(shared_->streams); ++lane)
    threads_.emplace_back([shared = shared_, lane] { shared->serve(lane); });
}

LaneThreads::~LaneThreads() {
  std::unique_lock lock(shared_->mutex);
  const bool idle = shared_->done.wait_for(lock, std::chrono::seconds(1), [&] { return shared_->busy == 0; });
  shared_->closing = true;
  shared_->work.notify_all();
  lock.unlock();
  for (std::thread& thread : threads_) idle ? thread.join() : thread.detach();
}

void LaneThreads::run(Job job, const std::function<void()>& tick) {
  std::unique_lock lock(shared_->mutex);
  if (shared_->error) std::rethrow_exception(shared_->error);
  shared_->job = std::move(job);
  shared_->busy = count_of(threads_);
  ++shared_->jobs;
  shared_->work.notify_all();
  while (!shared_->done.wait_for(lock, std::chrono::duration<double>(kTickSeconds),
                                 [&] { return shared_->busy == 0 || shared_->error; })) {
    if (tick) tick();
  }
  if (shared_->error) std::rethrow_exception(shared_->error);
  shared_->job = {};
}

}  // namespace stagecraft
