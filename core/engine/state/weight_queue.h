#pragma once

#include <functional>
#include <mutex>
#include <utility>
#include <vector>

#include "core/model/graph.h"

namespace stagecraft {

/// The weight gradients that the backward pass of one stage and micro-batch has put off.
class WeightQueue {
 public:
  struct Item {
    ValueId weight;
    ValueId bias;
    std::function<void()> accumulate;
  };

  /// Whether layers put their weight gradients here, rather than compute them at once.
  bool deferring = false;

  void push(Item item) {
    const std::scoped_lock lock(mutex_);
    items_.push_back(std::move(item));
  }

  /// Runs the items that `wanted` picks, in their order. Each frees its tensors as it ends.
  void run(const std::function<bool(const Item&)>& wanted) {
    for (Item& item : items_) {
      if (item.accumulate && wanted(item)) std::exchange(item.accumulate, {})();
    }
  }

 private:
  std::mutex mutex_;
  std::vector<Item> items_;
};

}  // namespace stagecraft
