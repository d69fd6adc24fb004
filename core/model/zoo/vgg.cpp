#include <fmt/format.h>

#include "core/model/zoo/builder.h"
#include "core/model/zoo/models.h"

namespace stagecraft {

// Simonyan and Zisserman, 2015, configuration D.
Graph vgg16(const ImageTask& task) {
  Builder net(task);
  ValueId x = net.input();
  int index = 0;
  const auto feature = [&] { return fmt::format("features.{}", index++); };
  for (const auto& [channels, layers] : {std::pair(64, 2), {128, 2}, {256, 3}, {512, 3}, {512, 3}}) {
    for (int layer = 0; layer < layers; ++layer) {
      x = net.convolution(feature(), x, {.channels = channels, .bias = true});
      x = net.relu(feature(), x);
    }
    x = net.max_pool(feature(), x, {2});
  }
  x = net.flatten(net.average_pool("avgpool", x, task.small() ? 1 : 7));
  // The narrow head starts larger, so that the signal shrinks no more than in the wide one.
  const double deviation = task.small() ? 0.04 : 0.01;
  for (const int first : {0, 3}) {
    x = net.linear(fmt::format("classifier.{}", first), x, task.small() ? 512 : 4096, deviation);
    x = net.relu(fmt::format("classifier.{}", first + 1), x);
    x = net.dropout(fmt::format("classifier.{}", first + 2), x, 0.5);
  }
  return net.finish(net.linear("classifier.6", x, task.classes, deviation));
}

}  // namespace stagecraft
