#include <fmt/format.h>

#include "core/model/zoo/builder.h"
#include "core/model/zoo/models.h"

namespace stagecraft {
namespace {

ValueId residual_block(Builder& net, const std::string& path, ValueId input,
                       const std::vector<ConvolutionShape>& body) {
  ValueId x = input;
  for (std::size_t i = 1; i <= body.size(); ++i) {
    x = net.convolution(fmt::format("{}.conv{}", path, i), x, body[i - 1]);
    x = net.batch_norm(fmt::format("{}.bn{}", path, i), x);
    if (i < body.size()) x = net.relu(path + ".relu", x);
  }
  ValueId shortcut = input;
  const std::int64_t stride = body[0].stride * body[1].stride;
  if (stride > 1 || net.channels_of(x) != net.channels_of(input)) {
    shortcut = net.convolution(path + ".downsample.0", input, {net.channels_of(x), 1, stride});
    shortcut = net.batch_norm(path + ".downsample.1", shortcut);
  }
  return net.relu(path + ".relu", net.add(path, x, shortcut, true));
}

}  // namespace

// He et al., 2016, with torchvision's stride on the 3x3 convolution of a bottleneck.
Graph resnet(const ImageTask& task, const ResNetShape& shape) {
  Builder net(task);
  ValueId x = net.convolution("conv1", net.input(),
                              task.small() ? ConvolutionShape{shape.width} : ConvolutionShape{shape.width, 7, 2});
  x = net.relu("relu", net.batch_norm("bn1", x));
  if (!task.small()) x = net.max_pool("maxpool", x, {3, 2, 1});
  for (std::size_t layer = 0; layer < shape.blocks.size(); ++layer) {
    const std::int64_t width = shape.width << layer;
    for (int block = 0; block < shape.blocks[layer]; ++block) {
      const std::int64_t stride = layer > 0 && block == 0 ? 2 : 1;
      const std::vector<ConvolutionShape> basic{{width, 3, stride}, {width}};
      const std::vector<ConvolutionShape> bottleneck{{width, 1}, {width, 3, stride}, {4 * width, 1}};
      x = residual_block(net, fmt::format("layer{}.{}", layer + 1, block), x, shape.bottleneck ? bottleneck : basic);
    }
  }
  x = net.flatten(net.average_pool("avgpool", x, 1));
  return net.finish(net.linear("fc", x, task.classes));
}

}  // namespace stagecraft
