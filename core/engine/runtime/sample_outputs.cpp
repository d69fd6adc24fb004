#include "core/engine/runtime/sample_outputs.h"

#include <array>
#include <cstring>
#include <map>
#include "core/device/cluster.h"
#include "core/engine/ops/tensors.h"

namespace stagecraft {

void gather_outputs(const std::vector<LossTerms>& own, Cluster& cluster, std::vector<SampleOutput>& outputs) {
  // Each sample travels as this, and then its numbers.
  struct Header {
    std::int64_t micro_batch, width, predictions, targets;
  };
  std::string packed;
  const auto append = [&](std::span<const std::byte> bytes) {
    packed.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  };
  for (const LossTerms& terms : own) {
    if (!terms.predictions.defined()) continue;
    const at::Tensor predictions = terms.predictions.cpu().contiguous();
    const at::Tensor targets =
        terms.targets.defined() ? terms.targets.cpu().contiguous() : predictions.flatten(1).narrow(1, 0, 0);
    for (std::int64_t sample = 0; sample < predictions.size(0); ++sample) {
      const Header header{terms.micro_batch, predictions.size(2), predictions[sample].numel(), targets.size(1)};
      append(std::as_bytes(std::span(&header, 1)));
      append(bytes_of(predictions[sample]));
      append(bytes_of(targets[sample]));
    }
  }
  std::multimap<std::int64_t, SampleOutput> by_micro_batch;
  for (const std::string& bytes : cluster.gather(packed)) {
    std::string_view rest = bytes;
    const auto take = [&](auto items) {
      rest.remove_prefix(rest.copy(reinterpret_cast<char*>(items.data()), items.size_bytes()));
    };
    for (Header header{}; !rest.empty();) {
      take(std::span(&header, 1));
      SampleOutput output{static_cast<std::size_t>(header.width), std::vector<float>(header.predictions),
                          std::vector<float>(header.targets)};
      take(std::span(output.predictions));
      take(std::span(output.targets));
      by_micro_batch.emplace(header.micro_batch, std::move(output));
    }
  }
  for (auto& [micro_batch, output] : by_micro_batch) outputs.push_back(std::move(output));
}

}  // namespace stagecraft
