#include "core/data/loader.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <numeric>
#include <thread>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/indices.h"
#include "core/base/units.h"
#include "core/data/random.h"

namespace stagecraft {
namespace {

constexpr std::size_t kBatchesAhead = 2;
/// A batch of large photographs takes seconds, so it is loaded in pieces, which threads share and between which they
/// can stop.
constexpr int kSamplesPerPiece = 16;
constexpr int kMaxThreads = 16;
constexpr std::int64_t kMaxBatchBytes = std::int64_t{64} << 30;

enum class Draw : std::uint64_t { order, augmentation };

int usual_threads() {
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  return std::min(CPU_COUNT(&cores) / 2, kMaxThreads);
}

std::int64_t count_steps(const DataSpec& spec, const LoaderOptions& options) {
  check_batch_bytes(spec, options);
  const std::int64_t samples = spec.samples(options.split);
  if (options.batch < 1)
    refuse("batch-too-small", "A batch of {} samples is too small. Give @batch 1 or more.", options.batch);
  if (samples == 0)
    options.split == Split::test ? refuse("no-test-samples", "The data has no test samples. Add some.")
                                 : refuse("no-training-samples", "The data has no training samples. Add some.");
  if (options.drop_last && samples < options.batch) {
    refuse("fewer-than-a-batch", "The data has {} samples, fewer than one batch of {}. Lower @batch.", samples,
           options.batch);
  }
  return (samples + (options.drop_last ? 0 : options.batch - 1)) / options.batch;
}

void append(HostTensor& whole, const HostTensor& piece, const Field& field, std::size_t final_samples) {
  if (field.shared) return;
  whole.bytes.reserve(field.type.bytes() * final_samples);
  whole.bytes.insert(whole.bytes.end(), piece.bytes.begin(), piece.bytes.end());
  whole.type.shape[0] += piece.type.shape[0];
}

}  // namespace

void check_batch_bytes(const DataSpec& spec, const LoaderOptions& options) {
  const auto samples = static_cast<double>(std::min<std::int64_t>(options.batch, spec.samples(options.split)));
  double bytes = 0;
  for (const Field& input : spec.inputs)
    bytes += static_cast<double>(input.type.bytes()) * (input.shared ? 1 : samples);
  if (bytes > kMaxBatchBytes) {
    refuse("batch-too-large", "A batch of {} samples has {}, over the limit of {}. Lower @batch.", samples,
           format_bytes(bytes), format_bytes(kMaxBatchBytes));
  }
}

struct Loader::Worker {
  Worker(std::shared_ptr<const Dataset> source, const LoaderOptions& options)
      : dataset(std::move(source)),
        options(options),
        steps_per_epoch(count_steps(dataset->spec(), options)),
        threads(options.threads.value_or(usual_threads())),
        thread([this](const std::stop_token& stop) { run(stop); }) {}

  void run(const std::stop_token& stop) {
    pthread_setname_np(pthread_self(), "loader");
    for (std::int64_t step = options.first_step;; ++step) {
      std::packaged_task<Batch()> task([&] { return load(step, stop); });
      task();
      std::unique_lock lock(mutex);
      ready.push_back(task.get_future());
      changed.notify_all();
      changed.wait(lock, stop, [&] { return ready.size() < kBatchesAhead; });
      if (stop.stop_requested()) return;
    }
  }

  std::uint64_t seed_for(Draw draw) const {
    return hash_numbers({options.seed, static_cast<std::uint64_t>(draw), static_cast<std::uint64_t>(epoch)});
  }

  void start_epoch(std::int64_t number) {
    order.resize(dataset->spec().samples(options.split));
    std::iota(order.begin(), order.end(), std::int64_t{0});
    epoch = number;
    if (options.shuffle) SplitMix(seed_for(Draw::order)).shuffle(order);
  }

  Batch load(std::int64_t step, const std::stop_token& stop) {
    if (step / steps_per_epoch != epoch) start_epoch(step / steps_per_epoch);
    Batch batch = load_from(step % steps_per_epoch * options.batch, stop);
    // A step cannot train on nothing, so it borrows the samples of the next that has any.
    for (std::int64_t later = 1; batch.samples == 0 && options.split == Split::train && !stop.stop_requested();
         ++later) {
      if (later == steps_per_epoch)
        refuse("no-training-image", "No training image can be read. One is {}", batch.skipped.at(0).message);
      Batch other = load_from((step + later) % steps_per_epoch * options.batch, stop);
      other.skipped.insert(other.skipped.begin(), batch.skipped.begin(), batch.skipped.end());
      batch = std::move(other);
    }
    return batch;
  }

  /// `first` is a position in the epoch's order.
  Batch load_from(std::int64_t first, const std::stop_token& stop) const {
    const auto indices =
        std::span(order).subspan(first, std::min<std::int64_t>(options.batch, std::ssize(order) - first));
    std::optional<std::uint64_t> seed;
    if (options.augment) seed = seed_for(Draw::augmentation);

    std::vector<std::packaged_task<Batch()>> tasks;
    std::vector<std::future<Batch>> pieces;
    for (std::size_t done = 0; done < indices.size(); done += kSamplesPerPiece) {
      const auto piece = indices.subspan(done, std::min<std::size_t>(kSamplesPerPiece, indices.size() - done));
      tasks.emplace_back([this, piece, seed] { return dataset->load(options.split, piece, seed); });
      pieces.push_back(tasks.back().get_future());
    }
    std::atomic<std::size_t> taken = 0;
    const auto work = [&] {
      for (std::size_t i = taken++; i < tasks.size() && !stop.stop_requested(); i = taken++) tasks[i]();
    };
    std::vector<std::jthread> helpers;
    for (int i = 1; i < std::min(threads, count_of(tasks)); ++i) helpers.emplace_back(work);
    work();
    helpers.clear();
    if (stop.stop_requested()) return {};

    const DataSpec& spec = dataset->spec();
    Batch batch = pieces[0].get();
    for (std::future<Batch>& next : std::span(pieces).subspan(1)) {
      const Batch piece = next.get();
      for (std::size_t i = 0; i < batch.inputs.size(); ++i) {
        append(batch.inputs[i], piece.inputs[i], spec.inputs[i], indices.size());
      }
      if (batch.targets) append(*batch.targets, *piece.targets, *spec.targets, indices.size());
      batch.samples += piece.samples;
      batch.skipped.insert(batch.skipped.end(), piece.skipped.begin(), piece.skipped.end());
    }
    return batch;
  }
  const std::shared_ptr<const Dataset> dataset;
  const LoaderOptions options;
  const std::int64_t steps_per_epoch;
  const int threads;

  // Only the thread uses these two.
  std::int64_t epoch = -1;
  std::vector<std::int64_t> order;

  std::mutex mutex;
  std::condition_variable_any changed;
  std::deque<std::future<Batch>> ready;  ///< each holds a batch, or what loading it threw
  std::jthread thread;                   ///< last, so that it ends before the rest is destroyed
};

Loader::Loader(std::shared_ptr<const Dataset> dataset, const LoaderOptions& options)
    : worker_(std::make_unique<Worker>(std::move(dataset), options)) {}

Loader::~Loader() = default;

std::int64_t Loader::steps_per_epoch() const { return worker_->steps_per_epoch; }

Batch Loader::next() {
  std::unique_lock lock(worker_->mutex);
  worker_->changed.wait(lock, [&] { return !worker_->ready.empty(); });
  std::future<Batch> batch = std::move(worker_->ready.front());
  worker_->ready.pop_front();
  worker_->changed.notify_all();
  return batch.get();
}

}  // namespace stagecraft
