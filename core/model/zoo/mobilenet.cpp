#include <fmt/format.h>

#include <array>

#include "core/model/zoo/builder.h"
#include "core/model/zoo/models.h"

namespace stagecraft {
namespace {

struct BlockRun {
  std::int64_t expansion, channels, blocks, stride;
};

ValueId convolution_unit(Builder& net, const std::string& path, ValueId x, const ConvolutionShape& shape) {
  return net.relu6(path + ".2", net.batch_norm(path + ".1", net.convolution(path + ".0", x, shape)));
}

ValueId inverted_residual(Builder& net, const std::string& path, ValueId input, const BlockRun& group,
                          std::int64_t stride) {
  int index = 0;
  const auto next = [&] { return fmt::format("{}.conv.{}", path, index++); };
  const std::int64_t hidden = net.channels_of(input) * group.expansion;
  ValueId x = group.expansion == 1 ? input : convolution_unit(net, next(), input, {hidden, 1});
  x = convolution_unit(net, next(), x, {hidden, 3, stride, hidden});
  x = net.convolution(next(), x, {group.channels, 1});
  x = net.batch_norm(next(), x);
  return stride == 1 && group.channels == net.channels_of(input) ? net.add(path, input, x, false) : x;
}

}  // namespace

// Sandler et al., 2018.
Graph mobilenet_v2(const ImageTask& task) {
  const std::int64_t early_stride = task.small() ? 1 : 2;
  const std::array<BlockRun, 7> groups{{{1, 16, 1, 1},
                                        {6, 24, 2, early_stride},
                                        {6, 32, 3, 2},
                                        {6, 64, 4, 2},
                                        {6, 96, 3, 1},
                                        {6, 160, 3, 2},
                                        {6, 320, 1, 1}}};
  Builder net(task);
  int index = 0;
  const auto feature = [&] { return fmt::format("features.{}", index++); };
  ValueId x = convolution_unit(net, feature(), net.input(), {32, 3, early_stride});
  for (const BlockRun& group : groups) {
    for (int block = 0; block < group.blocks; ++block)
      x = inverted_residual(net, feature(), x, group, block == 0 ? group.stride : 1);
  }
  x = convolution_unit(net, feature(), x, {1280, 1});
  x = net.dropout("classifier.0", net.flatten(net.average_pool("", x, 1)), 0.2);
  return net.finish(net.linear("classifier.1", x, task.classes, 0.01));
}

}  // namespace stagecraft
