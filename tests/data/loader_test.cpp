#include "core/data/loader.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <numeric>

#include "core/base/indices.h"
#include "tests/data/samples.h"
#include "tests/support/rejects.h"

namespace stagecraft::testing {
namespace {

/// A sample's target is its index, and its input the augmentation seed or 0.
class Numbers : public Dataset {
 public:
  explicit Numbers(std::int64_t samples, std::int64_t broken = -1)
      : spec_{.inputs = {Field{"inputs", {DType::int64, {}}}},
              .targets = Field{"targets", {DType::int64, {}}},
              .train_samples = samples},
        broken_(broken) {}

  const DataSpec& spec() const override { return spec_; }
  Batch read(Split /*split*/, std::span<const std::int64_t> indices, std::optional<std::uint64_t> seed,
             SampleForm /*form*/) const override {
    if (contains(indices, broken_)) reject("sample {} is broken", broken_);
    const int count = count_of(indices);
    Batch batch{count, {allocate_batch(spec_.inputs[0], count)}, allocate_batch(*spec_.targets, count)};
    std::memcpy(batch.inputs[0].bytes.data(), std::vector(count, seed.value_or(0)).data(), indices.size_bytes());
    std::memcpy(batch.targets->bytes.data(), indices.data(), indices.size_bytes());
    loaded += count;
    loaded.notify_all();
    return batch;
  }

  mutable std::atomic<int> loaded = 0;

 private:
  DataSpec spec_;
  std::int64_t broken_;
};

std::vector<Integers> batches(std::int64_t samples, const LoaderOptions& options, int steps) {
  Loader loader(std::make_shared<Numbers>(samples), options);
  std::vector<Integers> all(steps);
  for (Integers& targets : all) targets = targets_of(loader.next());
  return all;
}

TEST(Loader, KeepsTheShortLastBatchUnlessToldToDropIt) {
  EXPECT_EQ(batches(5, {.batch = 2}, 4), (std::vector<Integers>{{0, 1}, {2, 3}, {4}, {0, 1}}));
  EXPECT_EQ(batches(5, {.batch = 2, .drop_last = true}, 3), (std::vector<Integers>{{0, 1}, {2, 3}, {0, 1}}));
  EXPECT_EQ(Loader(std::make_shared<Numbers>(100), {.batch = 8}).steps_per_epoch(), 13);
  EXPECT_EQ(Loader(std::make_shared<Numbers>(100), {.batch = 8, .drop_last = true}).steps_per_epoch(), 12);
}

TEST(Loader, EachEpochAndSeedHasAPermutationOfItsOwn) {
  auto epochs = batches(100, {.batch = 100, .shuffle = true, .seed = 1}, 2);
  EXPECT_NE(epochs[0], epochs[1]);
  EXPECT_NE(epochs[0], batches(100, {.batch = 100, .shuffle = true, .seed = 2}, 1)[0]);
  Integers all(100);
  std::iota(all.begin(), all.end(), 0);
  for (const Integers& epoch : epochs) EXPECT_TRUE(std::ranges::is_permutation(epoch, all));
}

// A saved run names its samples by a seed, so this order must hold with every compiler and in every release.
TEST(Loader, TheOrderOfASeedIsFixed) {
  EXPECT_EQ(batches(8, {.batch = 8, .shuffle = true, .seed = 1}, 1)[0], (Integers{6, 7, 2, 3, 4, 1, 0, 5}));
}

TEST(Loader, StartsAtAnyStep) {
  const auto whole = batches(10, {.batch = 4, .shuffle = true, .seed = 3}, 8);
  EXPECT_EQ(batches(10, {.batch = 4, .shuffle = true, .seed = 3, .first_step = 4}, 4),
            std::vector(whole.begin() + 4, whole.end()));
}

TEST(Loader, AugmentsAnewInEachEpoch) {
  const auto data = std::make_shared<Numbers>(1);
  Loader loader(data, {.augment = true});
  const Batch first = loader.next();
  const Batch second = loader.next();
  EXPECT_NE(first.inputs[0].bytes, second.inputs[0].bytes);
  EXPECT_EQ(Loader(data, {.augment = true, .first_step = 1}).next().inputs[0].bytes, second.inputs[0].bytes);
  EXPECT_EQ(values_of<std::int64_t>(Loader(data, {}).next().inputs[0]), Integers{0});
}

TEST(Loader, AnErrorArrivesWithItsOwnBatch) {
  Loader loader(std::make_shared<Numbers>(3, /*broken=*/1), {});
  EXPECT_EQ(targets_of(loader.next()), Integers{0});
  EXPECT_THAT([&] { loader.next(); }, Rejects("sample 1 is broken"));
  EXPECT_EQ(targets_of(loader.next()), Integers{2});
}

TEST(Loader, LoadsAFewBatchesAheadAndNoMore) {
  const auto data = std::make_shared<Numbers>(1000);
  {
    const Loader loader(data, {.batch = 10, .threads = 1});
    for (const int before : {0, 10, 20, 30}) data->loaded.wait(before);
  }
  EXPECT_EQ(data->loaded, 40);
}

TEST(Loader, RefusesAnEpochWithNoSteps) {
  const auto data = std::make_shared<Numbers>(5);
  EXPECT_THAT([&] { Loader(data, {.batch = 8, .drop_last = true}).next(); }, Rejects("fewer than one batch of 8"));
  EXPECT_THAT([&] { Loader(data, {.split = Split::test}).next(); }, Rejects("no test samples"));
  EXPECT_THAT([&] { Loader(data, {.batch = 0}).next(); }, Rejects("--batch"));
}

}  // namespace
}  // namespace stagecraft::testing
