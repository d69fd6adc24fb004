#include "core/partition/cut.h"

#include <gmock/gmock.h>

#include <set>

#include "core/base/indices.h"
#include "core/partition/antichain_dag.h"
#include "tests/support/random_dag.h"
#include "tests/support/rejects.h"

namespace stagecraft {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

//  0 -+- 1 -+- 3
//     +- 2 -+
Dag diamond() { return testing::dag_of(4, {{0, 1}, {0, 2}, {1, 3}, {2, 3}}); }

std::set<Cut> all_cuts(const Dag& dag) {
  std::set<Cut> cuts;
  for (int subset = 0; subset < 1 << dag.nodes.size(); ++subset) {
    Cut cut(dag.nodes.size());
    for (int node = 0; node < count_of(cut); ++node) cut[node] = (subset >> node & 1) != 0;
    bool closed = true;
    for (const DagTensor& tensor : dag.tensors) {
      for (const int reader : tensor.readers) closed = closed && (cut[tensor.producer] || !cut[reader]);
    }
    if (closed) cuts.insert(cut);
  }
  return cuts;
}

TEST(Cut, HoldsAncestors) {
  EXPECT_EQ(cut_through(diamond(), {2}), (Cut{true, false, true, false}));
  EXPECT_EQ(cut_through(diamond(), {3}), Cut(4, true));
  EXPECT_EQ(cut_through(diamond(), {}), Cut(4, false));
}

TEST(Cut, AugmentedAntichainIsWhatMustBeSent) {
  const Dag dag = diamond();
  EXPECT_THAT(antichain(dag, cut_through(dag, {1})), ElementsAre(1));
  EXPECT_THAT(augmented_antichain(dag, cut_through(dag, {1})), ElementsAre(0, 1));
  EXPECT_THAT(augmented_antichain(dag, cut_through(dag, {1, 2})), ElementsAre(1, 2));
  EXPECT_THAT(antichain(dag, cut_through(dag, {3})), ElementsAre(3));
  EXPECT_THAT(augmented_antichain(dag, cut_through(dag, {3})), IsEmpty());
}

TEST(Cut, NamesAreModulesFirstAndThenNodes) {
  Dag dag = testing::chain_dag(5);
  dag.nodes[0].module = "layer1.conv";
  dag.nodes[1].module = "layer1";
  dag.nodes[2].module = "layer10";
  dag.nodes[3].module = "n0";
  EXPECT_EQ(cut_after(dag, {"layer1"}), cut_through(dag, {1}));
  EXPECT_EQ(cut_after(dag, {"layer1.conv", "n2"}), cut_through(dag, {2}));
  EXPECT_EQ(cut_after(dag, {"n0"}), cut_through(dag, {3}));
  EXPECT_THAT([&] { cut_after(dag, {"layer"}); }, testing::Rejects("'layer'"));
  EXPECT_THAT([&] { cut_after(dag, {""}); }, testing::Rejects("''"));
}

TEST(Cut, CountingStopsAtTheLimit) {
  EXPECT_EQ(count_cuts(diamond(), 4), 4);
  EXPECT_EQ(count_cuts(diamond(), 3), std::nullopt);
  EXPECT_EQ(count_cuts(testing::chain_dag(1), 0), 0);
  EXPECT_EQ(count_cuts(testing::chain_dag(kMaxNodes), kMaxNodes), kMaxNodes - 1);
  EXPECT_EQ(count_cuts(testing::dag_of(200, {}), 1000), std::nullopt);
}

TEST(AntichainDag, RefusesTooManyStates) {
  const Dag dag = diamond();
  EXPECT_TRUE(AntichainDag::build(dag, 6));
  EXPECT_FALSE(AntichainDag::build(dag, 5));
}

TEST(AntichainDag, HasEveryCutOnceInATopologicalOrder) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 60; ++trial) {
    SCOPED_TRACE(trial);
    const Dag dag = testing::random_dag(random, 1 + trial % 8);
    const std::set<Cut> expected = all_cuts(dag);
    EXPECT_EQ(count_cuts(dag, 1000), count_of(expected) - 2);
    const AntichainDag states = AntichainDag::build(dag, 1000).value();
    ASSERT_EQ(states.states(), count_of(expected));

    const auto successors = states.successors();
    std::vector<Cut> cuts;
    for (int state = 0; state < states.states(); ++state) cuts.push_back(states.cut(state));
    EXPECT_EQ(std::set(cuts.begin(), cuts.end()), expected);
    for (int state = 0; state < states.states(); ++state) {
      EXPECT_EQ(cut_through(dag, states.antichain(state)), cuts[state]);
      EXPECT_EQ(states.augmented_antichain(state), augmented_antichain(dag, cuts[state]));
      std::vector<int> larger;
      for (int node = 0; node < count_of(dag.nodes); ++node) {
        Cut cut = cuts[state];
        cut[node] = true;
        const auto later = std::find(cuts.begin() + state + 1, cuts.end(), cut);
        EXPECT_EQ(later != cuts.end(), !cuts[state][node] && expected.contains(cut));
        if (later != cuts.end()) larger.push_back(static_cast<int>(later - cuts.begin()));
      }
      EXPECT_THAT(successors[state], ::testing::UnorderedElementsAreArray(larger));
    }
  }
}

}  // namespace
}  // namespace stagecraft
