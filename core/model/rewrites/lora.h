#pragma once

#include <string>
#include <vector>
#include "core/model/graph.h"

namespace stagecraft {

struct Recipe;

/// The LoRA adapter of one weight W, which then acts as W + scale * B A.
struct Adapter {
  int weight = 0;  ///< in the graph's state
  std::string module;
  double scale = 1;
  bool transposed = false;  ///< W is stored as inputs by outputs, as GPT-2's are

  std::string down_name() const { return module + ".lora_A.weight"; }
  std::string up_name() const { return module + ".lora_B.weight"; }
};

/// Gives the recipe's target layers of a normalised graph an adapter each, named and initialised as PEFT's. Layers
/// whose weights are still trainable get none. Throws InputError if a target matches nothing.
std::vector<Adapter> add_adapters(Graph& graph, const Recipe& recipe);

}  // namespace stagecraft
