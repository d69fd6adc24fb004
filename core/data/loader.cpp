#include "core/data/loader.h"

#include <pthread.h>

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
#include "core/base/resources.h"
#include "core/base/units.h"
#include "core/data/random.h"

namespace stagecraft {
namespace {

/// A batch of large photographs takes seconds, so it is loaded in pieces, which threads share and between which they
/// can stop.
constexpr int kSamplesPerPiece = 16;
constexpr int kThreadsBesideCpus = 16, kThreadsBesideGpus = 64;
/// Batches are loaded ahead as far as it takes to give each thread two pieces, within these bounds.
constexpr int kFewestAhead = 2, kUsualAhead = 4, kMostAhead = 32;
constexpr double kMostBytesAhead = 1 << 30;
constexpr std::int64_t kMaxBatchBytes = std::int64_t{64} << 30;

enum class Draw : std::uint64_t { order, augmentation };

double batch_bytes(const DataSpec& spec, double samples) {
  double bytes = 0;
  for (const Field& input : spec.inputs)
    bytes += static_cast<double>(input.type.bytes()) * (input.shared ? 1 : samples);
  return bytes;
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

/// Adds `samples` to the whole: those of the piece, or zeros if it is null.
void append(HostTensor& whole, const HostTensor* piece, int samples) {
  whole.type.shape[0] += samples;
  if (piece != nullptr) whole.bytes.insert(whole.bytes.end(), piece->bytes.begin(), piece->bytes.end());
  if (piece != nullptr) whole.lengths.insert(whole.lengths.end(), piece->lengths.begin(), piece->lengths.end());
  whole.bytes.resize(whole.type.bytes());
}

/// The first piece has inputs.
Batch joined(std::vector<Batch> pieces, const DataSpec& spec) {
  Batch batch = std::move(pieces.front());
  std::size_t samples = batch.samples;
  for (const Batch& piece : std::span(pieces).subspan(1)) samples += piece.samples;
  for (std::size_t i = 0; i < batch.inputs.size() && batch.samples > 0; ++i) {
    std::vector<std::byte>& bytes = batch.inputs[i].bytes;
    if (!spec.inputs[i].shared) bytes.reserve(bytes.size() / batch.samples * samples);
  }
  for (const Batch& piece : std::span(pieces).subspan(1)) {
    for (std::size_t i = 0; i < batch.inputs.size(); ++i) {
      if (!spec.inputs[i].shared)
        append(batch.inputs[i], piece.inputs.empty() ? nullptr : &piece.inputs[i], piece.samples);
    }
    if (batch.targets) append(*batch.targets, &*piece.targets, piece.samples);
    batch.samples += piece.samples;
    batch.names.insert(batch.names.end(), piece.names.begin(), piece.names.end());
    batch.skipped.insert(batch.skipped.end(), piece.skipped.begin(), piece.skipped.end());
  }
  return batch;
}

}  // namespace

int threads_beside_gpus(int processes_on_host, int lanes) {
  // A launcher may already have given each process its own cores.
  const int share =
      std::min(count_of(usable_cores()), static_cast<int>(std::thread::hardware_concurrency()) / processes_on_host);
  return std::clamp(share - lanes, 1, kThreadsBesideGpus);
}

void check_batch_bytes(const DataSpec& spec, const LoaderOptions& options) {
  const auto samples = static_cast<double>(std::min<std::int64_t>(options.batch, spec.samples(options.split)));
  const double bytes = batch_bytes(spec, samples);
  if (bytes > kMaxBatchBytes) {
    refuse("batch-too-large", "A batch of {} samples has {}, over the limit of {}. Lower @batch.", samples,
           format_bytes(bytes), format_bytes(kMaxBatchBytes));
  }
}

class Loader::Pool {
  struct Epoch {
    std::int64_t number = 0;
    std::vector<std::int64_t> order;
    std::optional<std::uint64_t> augmentation_seed;
  };

  /// A batch on its way.
  struct PendingBatch {
    struct Piece {
      std::span<const std::int64_t> indices;
      SampleForm form;
    };

    std::shared_ptr<const Epoch> epoch;
    std::int64_t position = 0;  ///< in the epoch's steps
    std::vector<Piece> pieces;
    std::vector<Batch> loaded;  ///< by piece; the next likewise
    std::vector<std::exception_ptr> errors;
    std::size_t taken = 0;
    std::atomic<std::size_t> done = 0;
    std::packaged_task<Batch()> finish;
    std::future<Batch> batch;  ///< or what loading it threw
  };

 public:
  Pool(std::shared_ptr<const Dataset> dataset, const LoaderOptions& options)
      : dataset_(std::move(dataset)),
        options_(options),
        steps_per_epoch_(count_steps(dataset_->spec(), options)),
        next_step_(options.first_step) {
    const int threads = options.threads.value_or(std::clamp(count_of(usable_cores()) / 2, 1, kThreadsBesideCpus));
    const int wanted = std::clamp(divide_up(2 * threads * kSamplesPerPiece, options.batch), kUsualAhead, kMostAhead);
    const double affordable = kMostBytesAhead / batch_bytes(dataset_->spec(), options.batch);
    ahead_ = static_cast<std::size_t>(std::clamp<double>(affordable, kFewestAhead, wanted));
    for (int i = 0; i < threads; ++i) threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
  }
  Pool(const Pool&) = delete;
  ~Pool() {
    for (std::jthread& thread : threads_) thread.request_stop();
  }

  std::int64_t steps_per_epoch() const { return steps_per_epoch_; }

  Batch next() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !queue_.empty(); });
    const std::shared_ptr<PendingBatch> pending = queue_.front();
    lock.unlock();
    pending->batch.wait();
    lock.lock();
    queue_.pop_front();
    changed_.notify_all();
    lock.unlock();
    last_ = {pending->epoch, pending->position};
    return filled(pending->batch.get());
  }

  Batch last_again_whole() const { return filled(whole(last_.second)); }

 private:
  std::span<const std::int64_t> indices_at(const Epoch& epoch, std::int64_t position) const {
    const auto rest = std::span(epoch.order).subspan(position * options_.batch);
    return rest.first(std::min<std::size_t>(options_.batch, rest.size()));
  }

  /// In the epoch of the last batch, and on the calling thread.
  Batch whole(std::int64_t position) const {
    const Epoch& epoch = *last_.first;
    return dataset_->load(options_.split, indices_at(epoch, position), epoch.augmentation_seed, options_.form);
  }

  /// A step cannot train on nothing, so it borrows the samples of the next that has any.
  Batch filled(Batch batch) const {
    for (std::int64_t later = 1; batch.samples == 0 && options_.split == Split::train && options_.borrows; ++later) {
      if (later == steps_per_epoch_)
        refuse("no-training-image", "No training image can be read. One is {}", batch.skipped.at(0).message);
      Batch other = whole((last_.second + later) % steps_per_epoch_);
      other.skipped.insert(other.skipped.begin(), batch.skipped.begin(), batch.skipped.end());
      batch = std::move(other);
    }
    return batch;
  }

  std::shared_ptr<const Epoch> make_epoch(std::int64_t number) const {
    const auto seed_for = [&](Draw draw) {
      return hash_numbers({options_.seed, static_cast<std::uint64_t>(draw), static_cast<std::uint64_t>(number)});
    };
    Epoch epoch{number, std::vector<std::int64_t>(dataset_->spec().samples(options_.split))};
    std::iota(epoch.order.begin(), epoch.order.end(), std::int64_t{0});
    if (options_.shuffle) SplitMix(seed_for(Draw::order)).shuffle(epoch.order);
    if (options_.augment) epoch.augmentation_seed = seed_for(Draw::augmentation);
    return std::make_shared<Epoch>(std::move(epoch));
  }

  void queue_next_step() {
    const std::int64_t step = next_step_++;
    if (!epoch_ || epoch_->number != step / steps_per_epoch_) epoch_ = make_epoch(step / steps_per_epoch_);
    PendingBatch& pending = *queue_.emplace_back(std::make_shared<PendingBatch>(epoch_, step % steps_per_epoch_));
    const auto indices = indices_at(*epoch_, pending.position);
    std::vector<bool> read =
        options_.inputs_read ? options_.inputs_read(count_of(indices)) : std::vector(indices.size(), true);
    read.front() = true;  // which shows the inputs' form
    for (std::size_t first = 0, end = 0; first < indices.size(); first = end) {
      while (end < indices.size() && end - first < kSamplesPerPiece && read[end] == read[first]) ++end;
      pending.pieces.push_back({indices.subspan(first, end - first), read[first] ? options_.form : SampleForm::unread});
    }
    pending.loaded.resize(pending.pieces.size());
    pending.errors.resize(pending.pieces.size());
    pending.finish = std::packaged_task<Batch()>([this, &pending] {
      for (const std::exception_ptr& error : pending.errors) {
        if (error) std::rethrow_exception(error);
      }
      return joined(std::move(pending.loaded), dataset_->spec());
    });
    pending.batch = pending.finish.get_future();
    changed_.notify_all();
  }

  void work(const std::stop_token& stop) {
    pthread_setname_np(pthread_self(), "loader");
    const auto has_piece = [&] { return !queue_.empty() && queue_.back()->taken < queue_.back()->pieces.size(); };
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [&] { return has_piece() || queue_.size() < ahead_; }) && !stop.stop_requested()) {
      if (!has_piece()) queue_next_step();
      const std::shared_ptr<PendingBatch> pending = queue_.back();
      const std::size_t piece = pending->taken++;
      lock.unlock();
      try {
        const auto& [indices, form] = pending->pieces[piece];
        pending->loaded[piece] = dataset_->load(options_.split, indices, pending->epoch->augmentation_seed, form);
      } catch (...) {
        pending->errors[piece] = std::current_exception();
      }
      if (++pending->done == pending->pieces.size()) pending->finish();
      lock.lock();
    }
  }

  const std::shared_ptr<const Dataset> dataset_;
  const LoaderOptions options_;
  const std::int64_t steps_per_epoch_;
  std::size_t ahead_ = 0;
  std::pair<std::shared_ptr<const Epoch>, std::int64_t> last_;  ///< the epoch and position of the batch that was given

  std::mutex mutex_;  ///< for the next four
  std::condition_variable_any changed_;
  std::int64_t next_step_;
  std::shared_ptr<const Epoch> epoch_;
  std::deque<std::shared_ptr<PendingBatch>> queue_;  ///< only the last has pieces that no thread has taken
  std::vector<std::jthread> threads_;                ///< last, so that they end before the rest is destroyed
};

Loader::Loader(std::shared_ptr<const Dataset> dataset, const LoaderOptions& options)
    : pool_(std::make_unique<Pool>(std::move(dataset), options)) {}

Loader::~Loader() = default;

std::int64_t Loader::steps_per_epoch() const { return pool_->steps_per_epoch(); }

Batch Loader::next() { return pool_->next(); }

Batch Loader::last_again_whole() const { return pool_->last_again_whole(); }

}  // namespace stagecraft
