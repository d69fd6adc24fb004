#include "core/engine/state/kernel_choices.h"

#include <algorithm>
#include <optional>

#include "core/base/clock.h"
#include "core/engine/state/kernel_file.h"

namespace stagecraft {

kernels::Choice KernelChoices::find(const kernels::Convolver& convolver, const kernels::Convolution& shape,
                                    kernels::Product product,
                                    const std::function<kernels::Choice(const std::vector<kernels::Tiling>&)>& tune) {
  const auto candidates = convolver.candidates(shape, product);
  if (candidates.empty()) return {};
  const std::string key = kernel_key(convolver.hardware(), shape, product);
  // A tiling that this version does not offer could not be run safely.
  const auto first_in = [&](const Lines& lines) -> std::optional<kernels::Choice> {
    for (auto [line, end] = lines.equal_range(key); line != end; ++line) {
      const kernels::Tiling& tiling = line->second.tiling;
      if (tiling == kernels::Tiling{} || std::ranges::count(candidates, tiling, &kernels::Candidate::tiling) > 0)
        return line->second;
    }
    return std::nullopt;
  };
  std::unique_lock lock(mutex_);
  std::mutex& turn = tuning_[key];
  lock.unlock();
  const std::scoped_lock own_turn(turn);
  lock.lock();
  if (const auto kept = first_in(kept_)) return *kept;
  if (!first_in(cached_)) cached_.merge(read_kernel_choices(cache_, cache_read_));
  if (!first_in(cached_)) {
    lock.unlock();
    const double start = clock_seconds();
    const kernels::Choice choice = tune(kernels::shortlist(candidates));
    lock.lock();
    seconds_ += clock_seconds() - start;
    append_kernel_choice(cache_, key, choice);
    cached_.merge(read_kernel_choices(cache_, cache_read_));
    cached_.emplace(key, choice);  // in case the cache cannot be written
  }
  const kernels::Choice choice = *first_in(cached_);
  if (!kept_file_.empty()) {
    append_kernel_choice(kept_file_, key, choice);
    kept_.emplace(key, choice);
  }
  return choice;
}

void KernelChoices::keep_in(const std::filesystem::path& file) {
  const std::scoped_lock lock(mutex_);
  std::int64_t start = 0;
  kept_file_ = file;
  kept_ = read_kernel_choices(file, start);
}

double KernelChoices::seconds() const {
  const std::scoped_lock lock(mutex_);
  return seconds_;
}

}  // namespace stagecraft
