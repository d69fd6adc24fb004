#pragma once

#include <filesystem>

#include "core/engine/model.h"
#include "core/plan/plan.h"

namespace stagecraft {

/// All that has been measured of one model on one kind of device. The cache only saves time: whatever is wrong with its
/// file, the model is measured.
class ProfileCache {
 public:
  ProfileCache(const Model& model, const Profile& blank, Precision precision);

  const Costs* find(int samples, int stage_streams = 1, int layer_streams = 1) const;
  const Machine& machine() const { return stored_.machine; }

  /// A machine's speed drifts. So if some of these were measured before, all the older costs are scaled as those were.
  void add(const std::vector<Costs>& fresh);
  void save(const Machine& machine);
  /// The file stays until the next `save`.
  void clear() { stored_.costs = stored_.stream_costs = {}; }

 private:
  std::filesystem::path file_;
  Profile stored_;
};

}  // namespace stagecraft
