#pragma once

#include <memory>
#include <utility>

#include "core/data/dataset.h"

namespace stagecraft {

/// The same samples, with more said of them: `change` is given a copy of their spec.
template <typename Change>
std::shared_ptr<const Dataset> respecified(std::shared_ptr<const Dataset> data, const Change& change) {
  struct Respecified final : Dataset {
    const DataSpec& spec() const override { return changed; }
    Batch read(Split split, std::span<const std::int64_t> indices, std::optional<std::uint64_t> seed,
               SampleForm form) const override {
      return samples->load(split, indices, seed, form);
    }

    DataSpec changed;
    std::shared_ptr<const Dataset> samples;
  };
  const auto result = std::make_shared<Respecified>();
  result->changed = data->spec();
  result->samples = std::move(data);
  change(result->changed);
  return result;
}

}  // namespace stagecraft
