#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/graph.h"

namespace stagecraft {

/// What an image classifier adapts to.
struct ImageTask {
  std::int64_t channels = 3;
  std::int64_t height = 32;
  std::int64_t width = 32;
  std::int64_t classes = 10;

  /// Small images get the usual CIFAR form of a model, which shrinks them less.
  bool small() const { return height <= 64 && width <= 64; }
};

/// What a language model adapts to. It takes `length` int64 tokens, and gives logits for each.
struct TokenTask {
  std::int64_t length = 64;
  std::int64_t vocabulary = 256;
};

std::vector<std::string> zoo_names();
bool is_zoo_name(std::string_view name);
/// Whether it names a language model of the zoo.
bool takes_tokens(std::string_view name);

/// The graph that `torch.export` would give for this model, not yet normalised.
/// Throws InputError if it is for the other kind of task, or the images are too small for it.
Graph build_zoo_model(std::string_view name, const ImageTask& task);
Graph build_zoo_model(std::string_view name, const TokenTask& task);

}  // namespace stagecraft
