#pragma once

#include <vector>

#include "core/model/zoo/zoo.h"

namespace stagecraft {

struct ResNetShape {
  std::vector<int> blocks;  ///< per layer; each layer doubles the channels and halves the image
  std::int64_t width = 64;
  bool bottleneck = false;
};

Graph resnet(const ImageTask& task, const ResNetShape& shape);
Graph vgg16(const ImageTask& task);
Graph mobilenet_v2(const ImageTask& task);
Graph densenet121(const ImageTask& task);
Graph squeezenet(const ImageTask& task);
Graph googlenet(const ImageTask& task);
Graph vit(const ImageTask& task);
Graph gpt(const TokenTask& task);
Graph lstm(const TokenTask& task);

}  // namespace stagecraft
