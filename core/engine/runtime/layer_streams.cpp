#include "core/engine/runtime/layer_streams.h"

#include <c10/core/AutogradState.h>
#include <c10/core/GradMode.h>
#include <c10/core/impl/LocalDispatchKeySet.h>

#include "core/device/warnings.h"

namespace stagecraft {
namespace {

thread_local Stream* entered_stream = nullptr;
/// Above 0 on the thread of a layer stream.
thread_local int layer_stream_number = 0;
/// Entering a GPU's stream allocates. If that fails, so does every task of the thread.
thread_local std::exception_ptr failure_to_enter;

/// A lane's own threads wait so, since waking one takes longer than a small task.
void spin_once(std::unique_lock<std::mutex>& lock) {
  lock.unlock();
  std::this_thread::yield();
  lock.lock();
}

}  // namespace

void become_lane(Stream& stream) {
  stream.enter();
  entered_stream = &stream;
  report_warnings_once();
  // Otherwise all lanes of a GPU would share one thread for their backward passes.
  c10::AutogradState::get_tls_state().set_multithreading_enabled(false);
}

Stream& this_stream() { return *entered_stream; }

double stream_seconds(const std::function<void()>& work) {
  const EventPtr start = this_stream().record();
  work();
  return this_stream().record()->seconds() - start->seconds();
}

struct LayerStreams::Fork {
  const std::vector<Task>& tasks;
  EventPtr start;
  bool grad_mode = c10::GradMode::is_enabled();
  c10::impl::LocalDispatchKeySet keys = c10::impl::tls_local_dispatch_key_set();
  std::size_t started = 0;
  std::vector<bool> is_started = std::vector<bool>(tasks.size());
  std::vector<EventPtr> ends;
  std::exception_ptr error;
};

LayerStreams::LayerStreams(const Backend& backend, int device, Share share, int count) {
  share.parts = count;
  for (share.part = 0; count > 1 && share.part < count; ++share.part)
    streams_.push_back(backend.make_stream(device, share));
  if (const int cores = this_stream().team_size(); count > 1 && count >= cores) team_size_ = cores;
  for (int number = 1; team_size_ == 0 && number <= std::ssize(streams_); ++number)
    threads_.emplace_back([this, number] { serve(number); });
}

LayerStreams::~LayerStreams() {
  const std::scoped_lock lock(mutex_);
  closing_ = true;
  work_.notify_all();
}

void LayerStreams::serve(int number) {
  try {
    become_lane(*streams_[number - 1]);
  } catch (...) {
    failure_to_enter = std::current_exception();
  }
  layer_stream_number = number;
  std::unique_lock lock(mutex_);
  while (true) {
    work_.wait(lock, [&] { return closing_ || !forks_.empty(); });
    if (closing_) return;
    run_next(*forks_.front(), lock);
  }
}

void LayerStreams::run_next(Fork& fork, std::unique_lock<std::mutex>& lock) {
  // A stream takes the same part of each layer if it can, whose samples it still has in its cache.
  auto index = static_cast<std::size_t>(layer_stream_number - 1);
  while (index < fork.tasks.size() && fork.is_started[index]) index += streams_.size();
  if (index >= fork.tasks.size()) index = std::ranges::find(fork.is_started, false) - fork.is_started.begin();
  fork.is_started[index] = true;
  const Task& task = fork.tasks[index];
  if (++fork.started == fork.tasks.size()) std::erase(forks_, &fork);
  lock.unlock();
  Record record{layer_stream_number};
  std::exception_ptr error;
  try {
    if (failure_to_enter) std::rethrow_exception(failure_to_enter);
    const c10::AutoGradMode grad_mode(fork.grad_mode);
    const c10::impl::ForceDispatchKeyGuard keys(fork.keys);
    this_stream().wait(*fork.start);
    record.start = this_stream().record();
    task();
    record.end = this_stream().record();
  } catch (...) {
    error = std::current_exception();
  }
  lock.lock();
  if (error) fork.error = error;
  if (!error) records_.push_back(record);
  fork.ends.push_back(record.end);
  if (fork.ends.size() == fork.tasks.size()) done_.notify_all();
}

bool LayerStreams::is_on_one_core() const { return team_size_ > 0 && layer_stream_number > 0; }

void LayerStreams::run_on_team(Fork& fork) {
  this_stream().run_on_team([&](int member) {
    Stream* const before = entered_stream;
    c10::AutogradState::get_tls_state().set_multithreading_enabled(false);
    std::unique_lock lock(mutex_);
    for (int stream = member; fork.ends.size() < fork.tasks.size();) {
      entered_stream = streams_[stream].get();
      layer_stream_number = stream + 1;
      if (forks_.empty()) {
        spin_once(lock);
      } else {
        run_next(*forks_.front(), lock);
        stream = stream + team_size_ < count() ? stream + team_size_ : member;
      }
    }
    entered_stream = before;
    layer_stream_number = 0;
  });
}

void LayerStreams::run(const std::vector<Task>& tasks) {
  if (streams_.empty() || tasks.size() <= 1) {
    for (const Task& task : tasks) task();
    return;
  }
  Fork fork{tasks, this_stream().record_untimed()};
  std::unique_lock lock(mutex_);
  forks_.push_back(&fork);
  work_.notify_all();
  // A task that forks takes part in the work, or all streams could end up waiting for each other.
  while (layer_stream_number > 0 && fork.started < tasks.size()) run_next(fork, lock);
  const auto is_done = [&] { return fork.ends.size() == tasks.size(); };
  while (is_on_one_core() && !is_done()) spin_once(lock);
  if (team_size_ == 0) done_.wait(lock, is_done);
  lock.unlock();
  if (team_size_ > 0 && layer_stream_number == 0) run_on_team(fork);
  if (fork.error) std::rethrow_exception(fork.error);
  for (const EventPtr& end : fork.ends) this_stream().wait(*end);
}

std::vector<LayerStreams::Record> LayerStreams::take_records() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(records_, {});
}

}  // namespace stagecraft
