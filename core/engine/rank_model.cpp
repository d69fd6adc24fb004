#include "core/engine/rank_model.h"

#include "core/model/split/tensor_parallel.h"

namespace stagecraft {
namespace {

std::vector<ValueId> references_in(Operation operation) {
  std::vector<ValueId> ids;
  for_each_ref(operation, [&](ValueId& id) { ids.push_back(id); });
  return ids;
}

OwnClassifier classifier_of_rank(OwnClassifier classifier, const Graph& whole, const RankGraph& rank) {
  const std::vector<ValueId> before = references_in(whole.operations[classifier.operation]);
  classifier.operation = rank.operations[classifier.operation];
  const std::vector<ValueId> after = references_in(rank.graph.operations[classifier.operation]);
  for (ValueId* id : {&classifier.predictions, &classifier.targets})
    *id = after.at(std::ranges::find(before, *id) - before.begin());
  return classifier;
}

}  // namespace

RankModel model_of_rank(const Model& whole, const Plan& plan, int rank) {
  RankGraph own = graph_of_rank(whole.graph, whole.nodes, plan.tensor_parallel, rank);
  LossSpec loss = whole.loss;
  if (loss.classifier) loss.classifier = classifier_of_rank(*loss.classifier, whole.graph, own);
  RankModel result{{.source = whole.source,
                    .graph = std::move(own.graph),
                    .loss = std::move(loss),
                    .seed = whole.seed,
                    .channels_last = whole.channels_last,
                    .masks = whole.masks,
                    .kernels = whole.kernels,
                    .whole = &whole,
                    .divisions = std::move(own.state)},
                   plan};
  result.model.nodes = find_nodes(result.model.graph, own.output);
  result.plan.stage_of.clear();
  for (const int operation : result.model.nodes.own_operation) {
    result.node_of.push_back(own.node_of[operation]);
    result.plan.stage_of.push_back(plan.stage_of.at(result.node_of.back()));
  }
  return result;
}

}  // namespace stagecraft
