#include "core/data/hold_out.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/base/hash.h"
#include "core/data/random.h"

namespace stagecraft {
namespace {

class HeldOut final : public Dataset {
 public:
  HeldOut(std::shared_ptr<const Dataset> whole, double share, std::uint64_t seed, const std::vector<int>& targets)
      : whole_(std::move(whole)), spec_(whole_->spec()) {
    std::map<int, std::vector<std::int64_t>> by_class;
    for (std::int64_t i = 0; i < spec_.train_samples; ++i) by_class[targets.empty() ? 0 : targets[i]].push_back(i);
    for (auto& [target, samples] : by_class) {
      SplitMix(hash_numbers({seed, static_cast<std::uint64_t>(target)})).shuffle(samples);
      const auto first_kept = samples.begin() + held_out(std::ssize(samples), share);
      test_.insert(test_.end(), samples.begin(), first_kept);
      train_.insert(train_.end(), first_kept, samples.end());
    }
    std::ranges::sort(train_);
    std::ranges::sort(test_);
    spec_.train_samples = std::ssize(train_);
    spec_.test_samples = std::ssize(test_);
    spec_.held_out = true;
  }

  const DataSpec& spec() const override { return spec_; }

  Batch read(Split split, std::span<const std::int64_t> indices, std::optional<std::uint64_t> seed,
             SampleForm form) const override {
    std::vector<std::int64_t> in_whole;
    for (const std::int64_t index : indices) in_whole.push_back((split == Split::train ? train_ : test_).at(index));
    return whole_->load(Split::train, in_whole, seed, form);
  }

 private:
  std::shared_ptr<const Dataset> whole_;
  DataSpec spec_;
  std::vector<std::int64_t> train_;
  std::vector<std::int64_t> test_;
};

}  // namespace

std::int64_t held_out(std::int64_t samples, double share) {
  return std::clamp<std::int64_t>(std::llround(static_cast<double>(samples) * share), 0, samples - 1);
}

std::shared_ptr<const Dataset> hold_out(std::shared_ptr<const Dataset> data, double share, std::uint64_t seed,
                                        const std::vector<int>& targets) {
  if (share <= 0 || data->spec().test_samples > 0) return data;
  auto split = std::make_shared<HeldOut>(data, share, seed, targets);
  return split->spec().test_samples > 0 ? split : data;
}

}  // namespace stagecraft
