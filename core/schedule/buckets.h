#pragma once

#include <vector>

#include "core/model/dag.h"
#include "core/plan/plan.h"
#include "core/schedule/program.h"

namespace stagecraft {

/// Groups the trained parameters and the running statistics by the stages that hold them. A group that must be reduced
/// is cut into buckets, in the order in which the backward pass finishes them. Teams are left unset.
/// Sharded weights, frozen ones too, get buckets by the block that reads them, which is told of them.
std::vector<Bucket> make_buckets(const Dag& dag, const Plan& plan, std::vector<StageScript>& scripts);
/// For a plan that shards no weights.
std::vector<Bucket> make_buckets(const Dag& dag, const Plan& plan);

/// How many workers hold a copy.
int holder_count(const Bucket& bucket, const Plan& plan);

/// The distinct stages of these nodes, ascending.
std::vector<int> stages_of(const std::vector<int>& nodes, const Plan& plan);

}  // namespace stagecraft
