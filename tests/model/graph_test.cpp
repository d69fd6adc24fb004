#include <gmock/gmock.h>

#include <numeric>

#include "core/model/branches.h"
#include "core/model/nodes.h"
#include "core/model/normalise.h"
#include "tests/support/graph_sketch.h"
#include "tests/support/random_dag.h"
#include "tests/support/rejects.h"

namespace stagecraft::testing {
namespace {

using ::testing::ElementsAre;

Aliasing by_name(const Operation& operation) {
  if (operation.target.ends_with('_')) return {.written = {"self"}};
  return {.viewed = operation.target == "aten::slice" || operation.target == "aten::view" ? "self" : ""};
}

Nodes nodes_of(Graph& graph) {
  normalise(graph, by_name);
  return find_nodes(graph, graph.outputs[0].value);
}

std::vector<std::string> operators_of(const Dag& dag) {
  std::vector<std::string> operators;
  for (const DagNode& node : dag.nodes) operators.push_back(node.op);
  return operators;
}

TEST(Normalise, ABatchNormTakesItsCounterIn) {
  GraphSketch net;
  Graph graph = net.finish(net.batch_norm(net.linear(net.input())));
  const Dag dag = nodes_of(graph).dag;
  EXPECT_THAT(operators_of(dag), ElementsAre("linear", "batch_norm"));
  EXPECT_TRUE(dag.batch_norm);
  EXPECT_EQ(std::ranges::count(dag.state, true, &DagState::statistics), 3);
  EXPECT_EQ(std::ranges::count(dag.state, true, &DagState::changing), 0);
}

TEST(Normalise, AWriteThroughAViewGetsAnEdgeToLaterReaders) {
  GraphSketch net;
  const ValueId hidden = net.linear(net.input());
  net.binary("mul_.Tensor", net.first_columns(hidden), {3.0});
  Graph graph = net.finish(net.linear(hidden));
  const Dag dag = nodes_of(graph).dag;
  EXPECT_THAT(operators_of(dag), ElementsAre("linear", "mul_", "linear"));
  EXPECT_THAT(adjacency_of(dag).predecessors, ElementsAre(ElementsAre(), ElementsAre(0), ElementsAre(1)));
}

TEST(Normalise, AWriteThatNobodyCanSeeStaysInPlace) {
  GraphSketch net;
  Graph graph = net.finish(net.unary("relu_", net.linear(net.input())));
  nodes_of(graph);
  EXPECT_EQ(graph.operations.back().target, "aten::relu_");
  EXPECT_TRUE(graph.operations.back().writes);
}

TEST(Normalise, FollowsAViewThroughManyWrites) {
  constexpr int kWrites = 20'000;
  GraphSketch net;
  ValueId hidden = net.linear(net.input());
  const ValueId view = net.first_columns(hidden);
  for (int write = 0; write < kWrites; ++write) hidden = net.binary("add_.Tensor", hidden, {1.0});
  Graph graph = net.finish(net.unary("tanh", view));
  const Dag dag = nodes_of(graph).dag;
  ASSERT_EQ(dag.nodes.size(), kWrites + 3);
  EXPECT_EQ(dag.nodes[kWrites + 1].op, "slice");
  EXPECT_EQ(adjacency_of(dag).predecessors, adjacency_of(chain_dag(kWrites + 3)).predecessors);
}

TEST(Normalise, RefusesAWriteToAParameter) {
  GraphSketch net;
  const ValueId weight = net.matrix("w");
  net.binary("mul_.Tensor", weight, {0.5});
  Graph graph = net.finish(net.linear(net.input(), weight));
  EXPECT_THAT([&] { nodes_of(graph); }, Rejects("changes the parameter 'w'"));
}

TEST(Nodes, WorkOnParametersAloneGoesWithEachReader) {
  GraphSketch net;
  const ValueId computed = net.unary("tanh", net.matrix("w"));
  Graph graph = net.finish(net.linear(net.linear(net.input(), computed), computed));
  const Nodes nodes = nodes_of(graph);
  EXPECT_THAT(nodes.operations, ElementsAre(ElementsAre(0, 1), ElementsAre(0, 2)));
  EXPECT_THAT(nodes.dag.state[0].readers, ElementsAre(0, 1));
  EXPECT_FALSE(nodes.dag.nodes[0].splittable);
}

TEST(Nodes, OnlyWhatLeadsFromATrainedWeightToTheLossGoesBackward) {
  GraphSketch net;
  const ValueId frozen = net.linear(net.input());
  net.graph.state[0].trainable = false;
  net.graph.outputs.push_back({"unused", net.linear(frozen)});
  Graph graph = net.finish(net.linear(net.unary("detach", net.linear(frozen))));
  const Dag dag = nodes_of(graph).dag;
  std::vector<bool> backward, trained;
  for (const DagNode& node : dag.nodes) backward.push_back(node.backward);
  for (const DagState& state : dag.state) trained.push_back(state.trained);
  EXPECT_THAT(backward, ElementsAre(false, false, false, false, true));
  EXPECT_THAT(trained, ElementsAre(false, false, false, true));
}

TEST(Branches, LieBetweenAForkAndItsJoin) {
  Dag dag = dag_of(6, {{0, 1}, {1, 2}, {0, 3}, {2, 4}, {3, 4}, {4, 5}});
  EXPECT_EQ(find_branches(dag, {0, 1, 2, 3, 4, 5}), (std::vector<Branches>{{{0}}, {{1, 2}, {3}}, {{4, 5}}}));
  EXPECT_EQ(find_branches(dag, {2, 3}), (std::vector<Branches>{{{2}, {3}}}));
  dag.state.push_back({.readers = {1, 3}});
  EXPECT_EQ(find_branches(dag, {0, 1, 2, 3, 4, 5}), (std::vector<Branches>{{{0, 1, 2, 3, 4, 5}}}));
}

TEST(Branches, NoEdgeJoinsTwoOfASectionOrRunsBackwards) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    const Dag dag = random_dag(random, 12, 3);
    std::vector<int> all(dag.nodes.size());
    std::iota(all.begin(), all.end(), 0);
    std::vector<std::pair<std::size_t, std::size_t>> place(all.size());
    const auto sections = find_branches(dag, all);
    for (std::size_t section = 0; section < sections.size(); ++section) {
      for (std::size_t branch = 0; branch < sections[section].size(); ++branch) {
        for (const int node : sections[section][branch]) place[node] = {section, branch};
      }
    }
    for (const DagTensor& tensor : dag.tensors) {
      for (const int reader : tensor.readers) {
        EXPECT_TRUE(place[tensor.producer] == place[reader] || place[tensor.producer].first < place[reader].first)
            << seed;
      }
    }
  }
}

}  // namespace
}  // namespace stagecraft::testing
