#pragma once

#include <algorithm>

#include "core/partition/search/load_graph.h"

namespace stagecraft {

/// Chooses the limits to try in a search for the smallest bottleneck.
///
/// Halving alone would take 30 rounds to close in on a real number. So the first round, and every few after it, ask
/// for any gain at all, which ends the search if there is none.
class Bisection {
 public:
  Bisection(double floor, double ceiling) : floor_(floor), ceiling_(ceiling) {}

  double floor() const { return floor_; }
  bool closed() const { return floor_ >= any_gain(); }
  double limit() const { return round_ % kRoundsPerProbe == 0 ? any_gain() : (floor_ + any_gain()) / 2; }

  void succeed(double bottleneck) {
    ceiling_ = std::min(limit(), bottleneck);
    ++round_;
  }
  void fail() {
    floor_ = limit();
    ++round_;
  }

 private:
  static constexpr int kRoundsPerProbe = 3;

  double any_gain() const { return ceiling_ * (1 - kLoadTolerance); }

  double floor_;
  double ceiling_;
  int round_ = 0;
};

}  // namespace stagecraft
