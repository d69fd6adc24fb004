#pragma once

#include <complex>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <memory>
#include "core/base/diagnostic.h"
#include "core/io/tensor_type.h"

namespace stagecraft {

using ValueId = int;
inline constexpr ValueId kNoValue = -1;

/// A tensor or a number. Sizes and strides are those of the example that the model was made with.
struct Value {
  std::string name;
  bool is_tensor = true;
  TensorType type;
  Shape strides;                       ///< empty for a row-major tensor
  std::vector<bool> dynamic;           ///< per axis: whether its size follows the inputs'
  std::vector<std::uint64_t> symbols;  ///< per axis, if known: equal for dynamic sizes that are always equal
};

struct Ref {
  ValueId id = kNoValue;
};
/// Whatever device the stage runs on.
struct ThisDevice {};
struct StridedLayout {};
enum class MemoryFormat { contiguous, channels_last, channels_last_3d, preserve };

struct Argument {
  using List = std::vector<Argument>;
  std::variant<std::monostate, Ref, bool, std::int64_t, double, std::complex<double>, std::string, DType, ThisDevice,
               StridedLayout, MemoryFormat, List>
      value;

  template <typename T>
  const T* as() const {
    return std::get_if<T>(&value);
  }
};

struct NamedArgument {
  std::string name;
  Argument argument;
};

struct Operation;

/// Operations that run as one. They may read any value made before them.
struct Block {
  std::vector<Operation> operations;
  std::vector<ValueId> results;
};

// Targets of our own, beside "aten::..." and "scalar::..." (Python's arithmetic on numbers).
inline constexpr const char* kRunBlock = "stagecraft::block";  ///< runs its one block
inline constexpr const char* kCond = "stagecraft::cond";       ///< runs its first block if `predicate`, else its second
inline constexpr const char* kCopy = "stagecraft::copy";       ///< copies `self`, with its axes laid out in `order`
inline constexpr const char* kStore = "stagecraft::store";     ///< the buffer `self` holds `value` from now on

/// Gives `self` in training, and a copy of `other` in evaluation.
inline constexpr const char* kByMode = "stagecraft::by_mode";

/// For each token and each of its `choice` of experts, `input` times that expert's matrix in `weight`, as in `linear`.
inline constexpr const char* kExperts = "stagecraft::experts";

// Those of tensor parallelism. Each has a Division, and the first three are the collectives.
inline constexpr const char* kAllGather = "stagecraft::all_gather";          ///< the whole, from the ranks' parts
inline constexpr const char* kReduceScatter = "stagecraft::reduce_scatter";  ///< this rank's part of the ranks' sum
inline constexpr const char* kAllReduce = "stagecraft::all_reduce";
inline constexpr const char* kOwnPart = "stagecraft::own_part";
inline constexpr const char* kAddOnce = "stagecraft::add_once";              ///< adds `other` on rank 0 alone
inline constexpr const char* kEmbeddingPart = "stagecraft::embedding_part";  ///< gives 0 for other ranks' rows
/// From a rank's part of the logits, two for each row that give the same cross-entropy: the target's, and one for all
/// the others. The second result has the targets' places among all ranks' pairs.
inline constexpr const char* kCondenseLogits = "stagecraft::condense_logits";

/// How the ranks of a tensor-parallel group divide an axis. It is `outer` runs of `units` equal pieces, such as heads,
/// and each rank has some neighbouring pieces of each run:
///
///     queries, keys and values of 4 heads, on 2 ranks:   0 0 1 1 | 0 0 1 1 | 0 0 1 1
struct Division {
  int axis = 0;
  std::int64_t outer = 1;
  std::int64_t units = 1;
  std::int64_t size = 1;      ///< of the whole axis
  ValueId length = kNoValue;  ///< if set, this number is both the units and the size
  int rank = 0;
  int degree = 1;

  /// Where a rank's part of each run begins. The last rank's is the largest.
  std::int64_t start_of(int which) const { return units * which / degree * (size / outer / units); }
  std::int64_t run_of(int which) const { return start_of(which + 1) - start_of(which); }
  std::int64_t own_size() const { return outer * run_of(rank); }
};

/// When an operation runs.
enum class When { always, training, evaluation };

/// An embedding's `max_norm` and `norm_type`.
struct NormLimit {
  double max_norm = 0;
  double norm_type = 2;
};

struct Autocast {
  bool enabled = false;
  DType dtype = DType::bfloat16;
};

/// A sign, in an export's notes on an operator, that the model's code did more than the graph says.
enum class Doubt {
  none,
  custom_backward,       ///< it is in the forward pass of an autograd.Function
  reentrant_checkpoint,  ///< after which the export takes gradients to be off
  grad_mode,             ///< it was under no_grad or enable_grad before the graph was decomposed
  training_branch,       ///< its line of code tests `self.training`
};

struct Operation {
  std::string name;
  std::string target;    ///< "aten::add_"
  std::string overload;  ///< "Tensor"
  std::string module;
  std::vector<NamedArgument> arguments;
  std::vector<ValueId> results;  ///< lists are spread out; kNoValue stands for None
  std::vector<Block> blocks;
  bool no_grad = false;
  std::optional<Autocast> autocast;
  Doubt doubt = Doubt::none;
  std::string code;  ///< with a doubt: the file and line that it is about

  // Set by `normalise`.
  ValueId aliased = kNoValue;  ///< the argument whose memory the results may share
  bool writes = false;         ///< whether it changes that argument, which nothing reads afterwards
  ValueId counter = kNoValue;  ///< BatchNorm's `num_batches_tracked`

  When when = When::always;
  std::optional<NormLimit> norm_limit;  ///< of an embedding: the rows that a batch reads are scaled before its passes

  std::optional<Division> division;  ///< of our own operators, and of a dropout's mask

  bool runs_in(bool training) const { return when != (training ? When::evaluation : When::training); }
  const Argument* find(std::string_view argument) const;
  /// kNoValue unless that argument is a value.
  ValueId value_of(std::string_view argument) const;
  void set(std::string_view argument, Argument value);
};

/// Bytes in the model's archive: a whole storage, of which the tensor is a strided part.
struct StoredData {
  std::string entry;
  std::int64_t offset = 0;  ///< in elements, like the strides
  Shape strides;

  bool operator==(const StoredData&) const = default;
};

/// Drawn from a generator seeded by the tensor's name.
struct Initialiser {
  enum class Kind { constant, normal, uniform };
  Kind kind = Kind::constant;
  double scale = 0;  ///< the value, the standard deviation, or the bound on either side of 0
};

/// A parameter, buffer or constant.
struct State {
  std::vector<std::string> names;  ///< several for tied weights
  ValueId value = kNoValue;
  bool parameter = false;
  bool trainable = false;
  bool persistent = true;                                        ///< whether it is in the `state_dict`
  std::variant<std::monostate, StoredData, Initialiser> source;  ///< none if it was exported on the meta device

  // Set from the recipe.
  double rate_scale = 1;
  bool decays = true;
};

struct Port {
  std::string name;
  ValueId value = kNoValue;
  bool batched = true;  ///< of an input: whether its first axis is the batch
  int position = 0;     ///< of an output: among all that the model returns, tensors or not
};

struct Graph {
  std::vector<Value> values;
  std::vector<Operation> operations;  ///< in running order
  std::vector<State> state;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  int example_batch = 0;
  bool dynamic_batch = true;
  std::string archive;            ///< the file that StoredData refers to
  std::vector<Diagnostic> notes;  ///< what the user should know about this model

  // What stagecraft.export adds.
  std::shared_ptr<const Graph> evaluation;  ///< the model in eval mode, until it is merged into this
  bool has_both_modes = false;              ///< it has been

  ValueId add(Value value);
  /// Per value, its index in `state`, or -1.
  std::vector<int> state_indices() const;
};

Argument integers(const Shape& numbers);
/// "conv2d" for "aten::conv2d"
std::string_view short_name(const Operation& operation);
/// "aten::conv2d (node 'conv2d_3' in module 'layer1.0.conv2')"
std::string describe(const Operation& operation);

/// Calls `visit` on each reference in the arguments, and in its blocks' operations and results.
void for_each_ref(Operation& operation, const std::function<void(ValueId&)>& visit);
/// The distinct values that it needs from outside itself.
std::vector<ValueId> reads_of(const Operation& operation);
/// Calls `visit` on each operation, those in blocks too.
void for_each_operation(const std::vector<Operation>& operations, const std::function<void(const Operation&)>& visit);

}  // namespace stagecraft
