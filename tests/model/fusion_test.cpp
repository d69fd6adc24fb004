#include "core/model/fusion/fusion.h"

#include <gmock/gmock.h>

#include <numeric>

#include "core/model/decoders/decoder.h"
#include "tests/support/graph_sketch.h"

namespace stagecraft {
namespace {

using ::testing::ElementsAre;

std::vector<int> all_operations(const Graph& graph) {
  std::vector<int> operations(graph.operations.size());
  std::iota(operations.begin(), operations.end(), 0);
  return operations;
}

template <typename Form>
std::vector<std::size_t> sizes_of(const std::vector<Fusion>& fusions) {
  std::vector<std::size_t> sizes;
  for (const Fusion& it : fusions) {
    if (std::holds_alternative<Form>(it.form)) sizes.push_back(it.operations.size());
  }
  return sizes;
}

TEST(Fusion, FindsEveryPatternOfADecoder) {
  const DecoderConfig config{.layers = 1,
                             .width = 8,
                             .heads = 2,
                             .key_heads = 1,
                             .head_size = 4,
                             .mlp_width = 12,
                             .vocabulary = 2000,
                             .positions = 8,
                             .activation = "silu"};
  const Graph graph = build_decoder(config, {.length = 4});
  const auto fusions = find_fusions(graph, all_operations(graph), std::array{graph.outputs.front().value});
  EXPECT_THAT(sizes_of<RowNormFusion>(fusions), ElementsAre(2, 2, 1));  // from the end; the first has no sum
  EXPECT_THAT(sizes_of<RotationFusion>(fusions), ElementsAre(3, 3));
  EXPECT_THAT(sizes_of<ActivationFusion>(fusions), ElementsAre(2));
  EXPECT_THAT(sizes_of<HeadFusion>(fusions), ElementsAre(3));
}

TEST(Fusion, AGateWaitsForItsFactorUnlessItsActivationIsNeededOrItsInputChanges) {
  testing::GraphSketch net;
  const ValueId activated = net.unary("silu", net.input()), factor = net.linear(net.input());
  const ValueId gate = net.binary("mul.Tensor", activated, net.ref(factor));
  const std::vector<int> operations = all_operations(net.graph);
  const auto order_for = [&](const std::vector<ValueId>& outputs) {
    return fused_order(operations, find_fusions(net.graph, operations, outputs));
  };
  EXPECT_THAT(order_for({gate}), ElementsAre(1, 0, 2));
  EXPECT_THAT(order_for({gate, activated}), ElementsAre(0, 1, 2));
  net.graph.operations[1].writes = true;
  EXPECT_THAT(order_for({gate}), ElementsAre(0, 1, 2));
}

}  // namespace
}  // namespace stagecraft
