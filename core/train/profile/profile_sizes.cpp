#include "core/train/profile/profile_sizes.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/base/resources.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/planner/candidates.h"
#include "core/planner/micro_batches.h"

namespace stagecraft {
namespace {

/// CPU devices are measured at once, so they share the host's.
double measuring_memory(const Machine& machine) {
  if (machine.cores == 0) return machine.memory;
  const int devices = machine.cores / machine.device_cores;
  return usable_memory_bytes() / devices;
}

double least_sample_bytes(const Profile& blank) {
  double largest = 0;
  for (const DagNode& node : blank.dag.nodes) largest = std::max(largest, node.moved_bytes);
  return std::max(1.0, blank.sample_bytes + largest);
}

}  // namespace

std::vector<int> sizes_to_measure(const Profile& blank, const Brief& settled, bool range) {
  const int batch = batch_size(settled, blank.fixed_samples);
  std::vector<int> counts = micro_batch_candidates(settled, blank.fixed_samples);
  if (blank.fixed_samples > 0) return {blank.fixed_samples};
  std::vector<int> sizes;
  if (settled.micro_batches) check_size(blank, sizes.emplace_back(divide_up(batch, *settled.micro_batches)));
  if (settled.micro_batches && !range) return sizes;

  Brief open = settled;
  open.micro_batches.reset();
  counts = micro_batch_candidates(open, 0);
  while (blank.dag.batch_norm && counts.size() > 1 && batch / counts.back() < kBatchNormSamples) counts.pop_back();
  // With fewer micro-batches than devices some stay idle, and these sizes take longest to measure.
  const int width = std::max(fixed_stage_count(settled).value_or(1), settled.devices.value_or(1));
  while (counts.size() > 1 && counts.front() < width) counts.erase(counts.begin());
  const int largest = std::max(1, largest_size(blank) / 4);
  for (const int count : {counts.front(), counts[counts.size() / 2], counts.back()})
    sizes.push_back(std::min(divide_up(batch, count), largest));
  sort_unique(sizes);
  check_size(blank, sizes.front());
  return sizes;
}

int largest_size(const Profile& blank) {
  return static_cast<int>(std::min<double>(kMaxBatch, measuring_memory(blank.machine) / least_sample_bytes(blank)));
}

void check_size(const Profile& blank, int samples) {
  if (samples <= largest_size(blank)) return;
  refuse("micro-batch-too-large",
         "{}: a micro-batch of {} sample(s) needs at least {} for its inputs and largest node, but a device has {}. "
         "Give more @micro-batches or a smaller @batch.",
         blank.model, samples, format_bytes(samples * least_sample_bytes(blank)),
         format_bytes(measuring_memory(blank.machine)));
}

}  // namespace stagecraft
