// Convolutional networks whose blocks join their branches by concatenation.

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "core/model/zoo/builder.h"
#include "core/model/zoo/models.h"

namespace stagecraft {
namespace {

constexpr PoolShape kOverhangingPool{.ceil = true};

ValueId dense_block(Builder& net, const std::string& path, ValueId input, int layers) {
  constexpr std::int64_t kGrowth = 32;
  std::vector<ValueId> features{input};
  for (int index = 1; index <= layers; ++index) {
    const std::string layer = fmt::format("{}.denselayer{}", path, index);
    ValueId x = net.relu(layer + ".relu1", net.batch_norm(layer + ".norm1", net.concatenate(layer, features)));
    x = net.convolution(layer + ".conv1", x, {4 * kGrowth, 1});
    x = net.relu(layer + ".relu2", net.batch_norm(layer + ".norm2", x));
    features.push_back(net.convolution(layer + ".conv2", x, {kGrowth}));
  }
  return net.concatenate(path, features);
}

/// With no BatchNorm to restore its scale, the signal needs weights that start by their fan-in.
ValueId biased_convolution(Builder& net, const std::string& path, ValueId x, ConvolutionShape shape) {
  shape.bias = true;
  shape.deviation = std::sqrt(2.0 / static_cast<double>(net.channels_of(x) * shape.kernel * shape.kernel));
  return net.convolution(path, x, shape);
}

ValueId fire(Builder& net, const std::string& path, ValueId input, std::int64_t squeezed) {
  const auto unit = [&](const std::string& name, ValueId x, const ConvolutionShape& shape) {
    return net.relu(path + name + "_activation", biased_convolution(net, path + name, x, shape));
  };
  const ValueId x = unit(".squeeze", input, {squeezed, 1});
  return net.concatenate(path, {unit(".expand1x1", x, {4 * squeezed, 1}), unit(".expand3x3", x, {4 * squeezed})});
}

ValueId normalised_convolution(Builder& net, const std::string& path, ValueId x, const ConvolutionShape& shape) {
  return net.relu(path, net.batch_norm(path + ".bn", net.convolution(path + ".conv", x, shape), 1e-3));
}

/// The channels of its four branches; the middle two first reduce theirs.
struct Inception {
  std::int64_t first, second_reduced, second, third_reduced, third, pooled;
};

ValueId inception(Builder& net, const std::string& path, ValueId x, const Inception& channels) {
  const auto reducing = [&](const std::string& branch, std::int64_t reduced, std::int64_t result) {
    const ValueId narrow = normalised_convolution(net, path + branch + ".0", x, {reduced, 1});
    return normalised_convolution(net, path + branch + ".1", narrow, {result});
  };
  return net.concatenate(
      path, {normalised_convolution(net, path + ".branch1", x, {channels.first, 1}),
             reducing(".branch2", channels.second_reduced, channels.second),
             reducing(".branch3", channels.third_reduced, channels.third),
             normalised_convolution(net, path + ".branch4.1", net.max_pool(path + ".branch4.0", x, {3, 1, 1, true}),
                                    {channels.pooled, 1})});
}

}  // namespace

// Huang et al., 2017.
Graph densenet121(const ImageTask& task) {
  constexpr std::array kLayers{6, 12, 24, 16};
  Builder net(task);
  ValueId x =
      net.convolution("features.conv0", net.input(), task.small() ? ConvolutionShape{64} : ConvolutionShape{64, 7, 2});
  x = net.relu("features.relu0", net.batch_norm("features.norm0", x));
  if (!task.small()) x = net.max_pool("features.pool0", x, {3, 2, 1});
  for (std::size_t block = 1; block <= kLayers.size(); ++block) {
    x = dense_block(net, fmt::format("features.denseblock{}", block), x, kLayers[block - 1]);
    if (block == kLayers.size()) break;
    const std::string path = fmt::format("features.transition{}", block);
    x = net.relu(path + ".relu", net.batch_norm(path + ".norm", x));
    x = net.halve(path + ".pool", net.convolution(path + ".conv", x, {net.channels_of(x) / 2, 1}));
  }
  x = net.relu("", net.batch_norm("features.norm5", x));
  return net.finish(net.linear("classifier", net.flatten(net.average_pool("", x, 1)), task.classes));
}

// Iandola et al., 2016, version 1.1.
Graph squeezenet(const ImageTask& task) {
  Builder net(task);
  int index = 0;
  const auto feature = [&] { return fmt::format("features.{}", index++); };
  ValueId x = biased_convolution(net, feature(), net.input(),
                                 {.channels = 64, .stride = task.small() ? 1 : 2, .padded = task.small()});
  x = net.relu(feature(), x);
  for (const std::int64_t squeezed : {16, 32, 48, 64}) {
    if (squeezed < 64) x = net.max_pool(feature(), x, kOverhangingPool);
    for (int repeat = 0; repeat < 2; ++repeat) x = fire(net, feature(), x, squeezed);
  }
  x = net.dropout("classifier.0", x, 0.5);
  x = net.convolution("classifier.1", x, {.channels = task.classes, .kernel = 1, .bias = true, .deviation = 0.01});
  return net.finish(net.flatten(net.average_pool("classifier.3", net.relu("classifier.2", x), 1)));
}

// Szegedy et al., 2015, as torchvision has it: with BatchNorm, and 3x3 in place of 5x5. No auxiliary classifiers.
Graph googlenet(const ImageTask& task) {
  Builder net(task);
  ValueId x = normalised_convolution(net, "conv1", net.input(),
                                     task.small() ? ConvolutionShape{64} : ConvolutionShape{64, 7, 2});
  if (!task.small()) x = net.max_pool("maxpool1", x, kOverhangingPool);
  x = normalised_convolution(net, "conv3", normalised_convolution(net, "conv2", x, {64, 1}), {192});
  if (!task.small()) x = net.max_pool("maxpool2", x, kOverhangingPool);
  x = inception(net, "inception3a", x, {64, 96, 128, 16, 32, 32});
  x = inception(net, "inception3b", x, {128, 128, 192, 32, 96, 64});
  x = net.max_pool("maxpool3", x, kOverhangingPool);
  x = inception(net, "inception4a", x, {192, 96, 208, 16, 48, 64});
  x = inception(net, "inception4b", x, {160, 112, 224, 24, 64, 64});
  x = inception(net, "inception4c", x, {128, 128, 256, 24, 64, 64});
  x = inception(net, "inception4d", x, {112, 144, 288, 32, 64, 64});
  x = inception(net, "inception4e", x, {256, 160, 320, 32, 128, 128});
  x = net.max_pool("maxpool4", x, {.kernel = 2, .ceil = true});
  x = inception(net, "inception5a", x, {256, 160, 320, 32, 128, 128});
  x = inception(net, "inception5b", x, {384, 192, 384, 48, 128, 128});
  x = net.dropout("dropout", net.flatten(net.average_pool("avgpool", x, 1)), 0.2);
  return net.finish(net.linear("fc", x, task.classes, 0.01));
}

}  // namespace stagecraft
