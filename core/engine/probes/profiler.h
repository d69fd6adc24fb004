#pragma once

#include <functional>

#include "core/device/backend.h"
#include "core/engine/model.h"
#include "core/plan/plan.h"

namespace stagecraft {

struct ProfileRequest {
  std::vector<int> samples;  ///< the micro-batch sizes to measure, ascending
  Precision precision = Precision::fp32;
  Share share;                           ///< each device is divided into its `lanes`
  bool once = false;                     ///< a single pass, which shows that the model runs and times it roughly
  std::function<void(double)> progress;  ///< is told the share that is done
  int layer_streams = 1;
};

struct MeasuredCosts {
  std::vector<Costs> costs;
  double solo_share = 1;  ///< see Machine
  /// The costs are those of one stream. This is per size and node: how many times as long the layer streams took.
  std::vector<std::vector<double>> stream_ratios;
};

/// Times each node's passes with the code that training runs, on all local devices at once, as in training. The model
/// is taken a few layers at a time, so one that is too large for a device can be measured. Throws InputError if an
/// operator fails.
MeasuredCosts measure_model(const Model& model, const Backend& backend, const ProfileRequest& request);
std::vector<Costs> measure_costs(const Model& model, const Backend& backend, const ProfileRequest& request);

/// The back end's `machine`, with its rates and delays. Rates depend on whether the data fits the caches, so they are
/// taken on about `bytes`, the size of a model's weights. All processes call this together.
Machine measure_machine(const Backend& backend, double bytes = 8 << 20);

}  // namespace stagecraft
