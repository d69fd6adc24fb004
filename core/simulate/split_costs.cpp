#include "core/simulate/split_costs.h"

#include <algorithm>
#include "core/estimate/node_costs.h"
#include "core/plan/framework.h"

namespace stagecraft {

namespace {

/// Without a split by sequence, every rank computes what lies between a reduce-scatter and the next all-gather.
std::vector<double> shares_of(const TensorSplit& split, bool by_sequence) {
  std::vector<double> shares = split.nodes;
  int scattered = -1;
  for (const Collective& it : by_sequence ? std::vector<Collective>() : split.collectives) {
    if (scattered >= 0 && it.kind == Collective::Kind::all_gather)
      std::fill(shares.begin() + scattered + 1, shares.begin() + it.node + 1, 1);
    scattered = it.kind == Collective::Kind::reduce_scatter ? it.node : -1;
  }
  return shares;
}

void divide(const Profile& profile, const Plan& plan, const TensorSplit& split, Costs& costs) {
  const Machine& machine = profile.machine;
  // Starting a kernel takes as long for a part of the work.
  const double start = machine.estimated    ? fitted_constants().kernel_start
                       : machine.cores == 0 ? machine.fork_seconds
                                            : 0;
  const std::vector<double> shares = shares_of(split, splits_sequences(profile.dag, plan.framework));
  for (std::size_t node = 0; node < costs.nodes.size(); ++node) {
    NodeCost& cost = costs.nodes[node];
    // A split head is not fused with its loss, which keeps a rank's logits whole.
    if (const DagNode& it = profile.dag.nodes[node];
        it.fused && it.op == "cross_entropy_loss" && plan.framework == Framework::stagecraft)
      cost.saved_bytes = cost.scratch_bytes = it.moved_bytes * costs.samples;
    for (double* seconds : {&cost.forward, &cost.input_grad, &cost.weight_grad})
      *seconds -= std::max(0.0, *seconds - start) * (1 - shares[node]);
    for (double* part : {&cost.saved_bytes, &cost.scratch_bytes, &cost.packed_bytes, &cost.packing, &cost.filled})
      *part *= shares[node];
  }
  std::vector<double> result_shares = split.nodes;
  for (const Collective& it : split.collectives) {
    const double bytes = bytes_of(it, plan.precision, costs.samples);
    NodeCost& cost = costs.nodes[it.node];
    // The whole is kept in place of the part, by the product that reads it. Megatron-LM gathers it again.
    if (it.kind != Collective::Kind::reduce_scatter && cost.saved_bytes > 0 && plan.framework != Framework::megatron)
      cost.saved_bytes += bytes * (1 - shares[it.node]);
    cost.scratch_bytes = std::max(cost.scratch_bytes, 2 * bytes);
    result_shares[it.node] = it.kind == Collective::Kind::reduce_scatter ? 1.0 / split.degree : 1;
  }
  for (std::size_t tensor = 0; tensor < costs.tensor_bytes.size(); ++tensor)
    costs.tensor_bytes[tensor] *= result_shares[profile.dag.tensors[tensor].producer];
}

}  // namespace

double bytes_of(const Collective& collective, Precision precision, int samples) {
  return collective.bytes * samples * (uses_autocast(precision) ? 0.5 : 1);
}

Costs costs_of_rank(const Profile& profile, const Plan& plan, int samples) {
  Costs costs = costs_at(profile, samples);
  if (const TensorSplit* split = split_of(profile.dag, plan.tensor_parallel)) divide(profile, plan, *split, costs);
  if (profile.machine.estimated) add_launch_waits(profile.dag, costs);
  return costs;
}

// Stagecraft also copies the tensor into the ranks' order, and out of it.
double seconds_of(const Collective& collective, const Ring& group, const Plan& plan, int samples) {
  const double bytes = bytes_of(collective, plan.precision, samples);
  if (bytes == 0) return 0;
  return group.seconds(bytes, collective.kind == Collective::Kind::all_reduce ? 2 : 1) +
         (plan.framework == Framework::stagecraft ? bytes / group.copy_rate : 0);
}

}  // namespace stagecraft
