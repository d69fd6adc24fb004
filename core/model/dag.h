#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace stagecraft {

inline constexpr int kMaxNodes = 100'000;

/// A node's work for one sample, as `batches` products of a matrix of `rows` by `depth` with one of `depth` by
/// `columns`.
struct ProductShape {
  enum class Kind {
    none,
    linear,  ///< more samples are more rows, as for a convolution, whose batches are its groups
    convolution,
    batched,  ///< more samples are more batches, as for attention, whose rows and columns are queries and keys
    attention,
  };
  Kind kind = Kind::none;
  double batches = 1, rows = 1, depth = 1, columns = 1;
  double taps = 1;  ///< of a convolution's filter
  bool strided = false;
  bool causal = false;
};

struct DagNode {
  std::string name;         ///< unique: "conv2d_3"
  std::string op;           ///< "conv2d"
  std::string module;       ///< "layer1.0.conv2"; empty for the top module
  bool backward = true;     ///< false if no gradient passes through it or ends in it
  bool splittable = false;  ///< a convolution or linear layer, which can run in parts
  /// For one sample's forward pass, from the shapes alone. All 0 if the source does not say.
  double flops = 0;
  double moved_bytes = 0;  ///< activations read and written
  double saved_bytes = 0;
  std::string arguments;  ///< for display, without the activations: "weight=64x3x7x7, stride=[2, 2]"
  int block = -1;         ///< the repeated block that it is in; see `mark_blocks`
  ProductShape product;
  bool fused = false;  ///< Stagecraft does its work within a neighbour's kernel, and keeps nothing for it
};

/// A tensor, or now and then a number, that one node makes and others read. The model's inputs are not among them:
/// every stage takes those from the batch.
struct DagTensor {
  int producer = 0;
  std::vector<int> readers;  ///< ascending, all after the producer; empty for an output of the model
  bool gradient = true;      ///< whether a gradient travels back
  std::string shape;         ///< for display: "Bx16x32x32"
  double bytes = 0;          ///< for one sample, from the shape
};

/// A parameter, buffer or constant. Tied weights are one entry.
struct DagState {
  std::string name;
  std::int64_t elements = 0;
  std::int64_t bytes = 0;
  std::vector<int> readers;  ///< ascending
  bool parameter = true;
  bool trained = true;      ///< the optimizer updates it
  bool statistics = false;  ///< a running mean or variance, or their counter
  bool changing = false;    ///< another buffer that every forward pass changes
  bool matrix = false;      ///< the weight of a convolution or linear layer that is no head, and of nothing else
  bool rescaled = false;    ///< an embedding whose rows each step scales, which every copy must have whole
};

/// An exchange among the ranks of a tensor-parallel group, in a node's forward pass. Its backward pass has the reverse.
struct Collective {
  enum class Kind { all_gather, reduce_scatter, all_reduce };
  Kind kind = Kind::all_reduce;
  int node = 0;
  double bytes = 0;  ///< of the whole tensor, for one sample; 0 if only an evaluation has it
  bool gradient = true;
};

/// What tensor parallelism of one degree leaves to its busiest rank.
struct TensorSplit {
  int degree = 1;
  std::vector<double> nodes;            ///< the share of each one's work
  std::vector<double> state;            ///< the share of each one's elements
  std::vector<Collective> collectives;  ///< in their order
};

/// What the planner sees of a graph. Nodes are in a topological order.
struct Dag {
  std::vector<DagNode> nodes;
  std::vector<DagTensor> tensors;
  std::vector<DagState> state;
  // What makes the result depend on how a batch is split into micro-batches.
  bool batch_norm = false;  ///< some node normalises over the micro-batch
  bool random = false;      ///< some node draws random numbers, as dropout does
  /// The first node, other than a BatchNorm, in which samples meet, as under in-batch negatives; empty if none does.
  std::string coupling;

  bool capturable = false;  ///< CUDA graphs can replay its passes

  /// Operators for which `flops` is only a guess, of one operation for each element that they make. Sorted.
  std::vector<std::string> unknown_costs;
  std::vector<TensorSplit> splits;  ///< for the degrees at which something can be split, ascending
  int tokens = 0;                   ///< in a sample, if the model takes tokens
  std::string input_shape;          ///< of a sample's first input, for display: "3x32x32"
};

/// Each node's distinct neighbours, ascending.
struct Adjacency {
  std::vector<std::vector<int>> predecessors;
  std::vector<std::vector<int>> successors;
};

/// Whether `module` is the one at `path`, or lies in it.
bool is_within(const std::string& module, const std::string& path);

/// Training keeps a parameter, its gradient and each slot of the optimizer as float32, whatever the model's type. These
/// are the bytes of one of them, or of a tensor that is not trained.
std::int64_t kept_bytes(const DagState& state);

/// Null for a degree of 1, and if the model has none.
const TensorSplit* split_of(const Dag& dag, int degree);

Adjacency adjacency_of(const Dag& dag);
int edge_count(const Dag& dag);
std::int64_t parameter_count(const Dag& dag);

}  // namespace stagecraft
