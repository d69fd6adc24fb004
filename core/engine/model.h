#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "core/engine/loss_spec.h"
#include "core/model/nodes.h"
#include "core/model/operators.h"
#include "core/model/rewrites/lora.h"

namespace stagecraft {

class KernelChoices;
class StateDict;

/// A model, ready to profile and train under one recipe.
struct Model {
  std::string source;  ///< a zoo name or a path
  Graph graph;         ///< normalised
  Nodes nodes;
  LossSpec loss;
  std::uint64_t seed = 0;
  std::shared_ptr<const StateDict> weights;  ///< replace the graph's own
  std::vector<TensorType> input_types;       ///< as the data has them, with the example's batch size
  int fixed_samples = 0;                     ///< see Profile
  bool channels_last = true;                 ///< whether images and their weights may have that layout
  std::vector<std::string> left_out;         ///< tensors of a head that `weights` lacks, or has in another size
  std::map<ValueId, double> masks;           ///< values that stand for a dropout, and what turns each off
  std::shared_ptr<KernelChoices> kernels;    ///< null if only the library's may run
  bool needs_two_samples = false;            ///< alone, a sample would give a BatchNorm one value for each channel
  bool in_eval_mode = false;                 ///< as it was exported
  std::vector<Adapter> adapters;
  std::map<ValueId, std::uint32_t> checksums;  ///< of frozen tensors, as the run had them whose weights these are

  // Of the model that one rank of a tensor-parallel group runs.
  const Model* whole = nullptr;
  std::vector<std::optional<Division>> divisions;  ///< per state
};

/// One of the tensors that training keeps for an entry of the model's state: its value, or an index into
/// `optimizer_slots`.
using Slot = int;
inline constexpr Slot kValueSlot = -1;

/// Whether anything in training changes that entry of the state.
bool is_changed(const Model& model, int index);

/// By LibTorch's schemas. Throws InputError, naming the operator and its module, if it cannot run.
Aliasing aliasing_of(const Operation& operation);
/// Whether it draws random numbers in training. False for a block, whatever that holds.
bool is_random(const Operation& operation);
/// Whether CUDA graphs can replay its passes.
bool is_capturable(const Graph& graph);

}  // namespace stagecraft
