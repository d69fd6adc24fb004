#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "core/device/backend.h"

namespace stagecraft {

/// Enters the stream, and sets the thread up as every lane needs it.
void become_lane(Stream& stream);

/// The stream that the calling thread has entered.
Stream& this_stream();

/// How long `work` takes on that stream. Waits for its end.
double stream_seconds(const std::function<void()>& work);

/// Streams beside a lane, on which it runs parts of a layer and independent branches at once.
///
/// On the CPU, streams that have one core each are the threads that the lane's own operators run on. Threads of their
/// own would have to be woken for each layer, and then compete with those.
class LayerStreams {
 public:
  using Task = std::function<void()>;
  struct Record {
    int stream;  ///< from 1
    EventPtr start, end;
  };

  /// With a count of 1 there are no streams, and tasks run on the caller.
  LayerStreams(const Backend& backend, int device, Share share, int count);
  ~LayerStreams();

  int count() const { return std::max(1, static_cast<int>(streams_.size())); }
  /// Whether the caller is a task on a stream of one core.
  bool is_on_one_core() const;
  /// Runs the tasks after the caller's work so far, and before its later work. Rethrows what one of them threw.
  /// A task may call this too.
  void run(const std::vector<Task>& tasks);
  /// The tasks that ran since the last call.
  std::vector<Record> take_records();

 private:
  struct Fork;
  void serve(int number);
  void run_on_team(Fork& fork);
  void run_next(Fork& fork, std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable work_, done_;
  std::deque<Fork*> forks_;  ///< those with tasks that have not started
  std::vector<Record> records_;
  bool closing_ = false;
  int team_size_ = 0;  ///< above 0 if the lane's threads serve the streams
  std::vector<std::unique_ptr<Stream>> streams_;
  std::vector<std::jthread> threads_;
};

}  // namespace stagecraft
