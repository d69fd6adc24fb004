#pragma once

#include <ATen/core/Tensor.h>

#include <optional>

#include "core/engine/model.h"
#include "core/io/zip_archive.h"

namespace stagecraft {

/// Gives a model's starting tensors one at a time, so that nobody need hold them all.
class WeightSource {
 public:
  explicit WeightSource(const Model& model) : model_(model) {}

  /// On the CPU. A tensor that was exported without data is filled with a constant, which is enough to time it.
  at::Tensor load(const State& state);

 private:
  at::Tensor checked(const State& state);
  at::Tensor unchecked(const State& state);

  const Model& model_;
  std::optional<ZipArchive> archive_;
  std::unique_ptr<WeightSource> whole_;  ///< for a rank's model
};

}  // namespace stagecraft
