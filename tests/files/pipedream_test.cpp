#include "core/plan/pipedream.h"

#include <gmock/gmock.h>

#include "core/base/files.h"
#include "tests/support/rejects.h"
#include "tests/support/scratch.h"

namespace stagecraft {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using testing::Rejects;

std::string node(const std::string& name, const std::string& layer = "ReLU()", const std::string& forward = "1.0",
                 const std::string& activation = "8.0", const std::string& parameters = "0.000") {
  return fmt::format(
      "{} -- {} -- forward_compute_time={}, backward_compute_time=6.000, activation_size={}, parameter_size={}\n", name,
      layer, forward, activation, parameters);
}

std::string edge(const std::string& from, const std::string& to) { return fmt::format("\t{} -- {}\n", from, to); }

std::string example() {
  return node("node10", "Add") + node("node1", "Input0", "500") + node("node9") +
         node("node2", "LSTM(4, 4, bias=True)", "2.5", "[64.0; 16.0; 16.0]", "400.000") + edge("node9", "node10") +
         edge("node1", "node2") + edge("node2", "node10") + edge("node2", "node9") + edge("node2", "node9");
}

std::vector<std::string> names(const Profile& profile) {
  std::vector<std::string> names;
  for (const DagNode& node : profile.dag.nodes) names.push_back(node.name);
  return names;
}

auto parsing(const std::string& text) {
  return [text] { parse_pipedream(text, "graph.txt"); };
}

TEST(PipeDream, DropsInputsAndSortsTheNodes) {
  const Profile profile = parse_pipedream(example(), "graph.txt");
  EXPECT_EQ(profile.model, "graph.txt");
  ASSERT_THAT(names(profile), ElementsAre("node2", "node9", "node10"));
  EXPECT_EQ(profile.dag.nodes[0].op, "LSTM");
  EXPECT_THAT(profile.dag.tensors[0].readers, ElementsAre(1, 2));
  EXPECT_THAT(profile.dag.tensors[1].readers, ElementsAre(2));
  EXPECT_THAT(profile.dag.tensors[2].readers, IsEmpty());
}

TEST(PipeDream, EdgesComeBeforeNumbersInTheOrder) {
  const std::string text = node("node10") + node("node9") + node("node1") + edge("node10", "node1");
  EXPECT_THAT(names(parse_pipedream(text, "graph.txt")), ElementsAre("node9", "node10", "node1"));
}

TEST(PipeDream, ConvertsCosts) {
  const Profile profile = parse_pipedream(example(), "graph.txt");
  ASSERT_EQ(profile.costs.size(), 1);
  const Costs& costs = profile.costs.front();
  EXPECT_EQ(costs.samples, 0);
  EXPECT_THAT(costs.tensor_bytes, ElementsAre(96, 8, 8));
  EXPECT_DOUBLE_EQ(costs.nodes[0].forward, 0.0025);
  EXPECT_DOUBLE_EQ(costs.nodes[0].input_grad, 0.003);
  EXPECT_DOUBLE_EQ(costs.nodes[0].weight_grad, 0.003);
  EXPECT_EQ(costs.nodes[0].saved_bytes, 96);
  EXPECT_DOUBLE_EQ(costs.nodes[1].input_grad, 0.006);
  EXPECT_EQ(costs.nodes[1].weight_grad, 0);
  ASSERT_EQ(profile.dag.state.size(), 1);
  EXPECT_EQ(profile.dag.state[0].bytes, 400);
  EXPECT_THAT(profile.dag.state[0].readers, ElementsAre(0));
  EXPECT_EQ(parameter_count(profile.dag), 100);
}

TEST(PipeDream, ReadsAFileAsAnEditorSavedIt) {
  std::string text = "\xEF\xBB\xBF";
  for (const char letter : example())
    text += letter == '\n'   ? (text.size() % 2 == 0 ? " \r\n\r\n" : "\r")
            : letter == '\t' ? "    "
                             : std::string{letter};
  const testing::Scratch scratch;
  write_file(scratch / "graph.txt", text);
  const Profile saved = read_pipedream(scratch / "graph.txt");
  const Profile original = parse_pipedream(example(), "graph.txt");
  EXPECT_EQ(names(saved), names(original));
  EXPECT_EQ(saved.costs[0].tensor_bytes, original.costs[0].tensor_bytes);
  EXPECT_EQ(edge_count(saved.dag), 3);
}

TEST(PipeDream, IgnoresTheOptimizersStageNumbers) {
  std::string line = node("a", "Linear()", "1", "8", "40");
  line.replace(line.size() - 1, 1, " -- stage_id=3");
  EXPECT_EQ(parameter_count(parse_pipedream(line, "graph.txt").dag), 10);
}

TEST(PipeDream, NamesTheEdgeThatClosesACycle) {
  const std::string nodes = node("after") + node("a") + node("b") + node("c");
  EXPECT_THAT(parsing(nodes + edge("a", "b") + edge("b", "c") + edge("c", "a") + edge("c", "after")),
              Rejects("graph.txt, line 7: the edge 'c -- a' closes a cycle"));
  EXPECT_THAT(parsing(nodes + edge("b", "b")), Rejects("line 5: the edge 'b -- b' closes a cycle"));
}

TEST(PipeDream, NamesTheLineOfABadCost) {
  for (const std::string cost : {"-1.5", "nan", "inf", "1e999", "fast", "1.5ms", ""}) {
    EXPECT_THAT(parsing(node("a") + "\n" + node("b", "ReLU()", cost)),
                Rejects("line 3: forward_compute_time is '" + cost + "'"));
  }
  EXPECT_THAT(parsing(node("a", "LSTM()", "1", "[8.0; -4.0]")), Rejects("line 1: activation_size is '-4.0'"));
  EXPECT_THAT(parsing("a -- ReLU() -- forward_compute_time=1"), Rejects("line 1: the node has no backward_compute"));
}

TEST(PipeDream, NamesTheLineOfABadNode) {
  EXPECT_THAT(parsing(node("a") + node("a")), Rejects("line 2: duplicate node 'a', first defined on line 1"));
  EXPECT_THAT(parsing(node("a") + edge("a", "ghost")), Rejects("line 2: unknown node 'ghost'"));
  EXPECT_THAT(parsing(node("a") + "hello\n"), Rejects("line 2: expected a node"));
}

TEST(PipeDream, RefusesTooFewOrTooManyNodes) {
  EXPECT_THAT(parsing(""), Rejects("graph.txt: the profile has no layers"));
  EXPECT_THAT(parsing(node("a", "Input")), Rejects("no layers"));
  std::string text;
  for (int index = 0; index <= kMaxNodes; ++index) text += node(std::to_string(index));
  EXPECT_THAT(parsing(text), Rejects(fmt::format("line {}: more than {} nodes", kMaxNodes + 1, kMaxNodes)));
}

}  // namespace
}  // namespace stagecraft
