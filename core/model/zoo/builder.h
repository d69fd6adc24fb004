#pragma once

#include <map>
#include <string>

#include "core/model/graph.h"
#include "core/model/zoo/zoo.h"

namespace stagecraft {

struct ConvolutionShape {
  std::int64_t channels = 0;
  std::int64_t kernel = 3;
  std::int64_t stride = 1;
  std::int64_t groups = 1;
  bool bias = false;
  bool padded = true;    ///< so that an odd kernel keeps the size
  double deviation = 0;  ///< of the starting weights; 0 for He's, by fan-out
};

struct PoolShape {
  std::int64_t kernel = 3;
  std::int64_t stride = 2;
  std::int64_t padding = 0;
  bool ceil = false;  ///< whether the last window may hang over the edge
};

inline Argument ref(ValueId id) { return {Ref{id}}; }
inline Argument integer(std::int64_t number) { return {number}; }

/// Builds a graph layer by layer, as `torch.nn` modules would. Each method takes the module's path.
class Builder {
 public:
  explicit Builder(const ImageTask& task);
  explicit Builder(const TokenTask& task);

  ValueId input() const { return graph_.inputs.front().value; }
  Shape shape_of(ValueId x) const { return graph_.values[x].type.shape; }
  std::int64_t channels_of(ValueId x) const { return shape_of(x)[1]; }

  ValueId convolution(const std::string& module, ValueId x, const ConvolutionShape& shape);
  ValueId batch_norm(const std::string& module, ValueId x, double epsilon = 1e-5);
  ValueId layer_norm(const std::string& module, ValueId x, double epsilon = 1e-5);
  ValueId embedding(const std::string& module, ValueId tokens, ValueId table);
  /// Without `weight_deviation`, it starts as `nn.Linear` does; with it, normally distributed, with a bias of 0.
  ValueId linear(const std::string& module, ValueId x, std::int64_t features, double weight_deviation = 0);
  ValueId linear_with(const std::string& module, ValueId x, ValueId weight, ValueId bias = kNoValue);
  ValueId relu(const std::string& module, ValueId x);
  ValueId relu6(const std::string& module, ValueId x);
  ValueId add(const std::string& module, ValueId x, ValueId y, bool in_place);
  ValueId concatenate(const std::string& module, const std::vector<ValueId>& parts);
  ValueId max_pool(const std::string& module, ValueId x, const PoolShape& shape);
  /// Averages each 2x2 window.
  ValueId halve(const std::string& module, ValueId x);
  ValueId average_pool(const std::string& module, ValueId x, std::int64_t side);
  ValueId flatten(ValueId x);
  ValueId dropout(const std::string& module, ValueId x, double probability);

  // For layers that only one model has.
  ValueId parameter(const std::string& name, Shape shape, Initialiser initialiser = {});
  /// Gives a parameter a second name.
  void tie(ValueId parameter, const std::string& name);
  /// The number of samples, whatever it is when the model runs.
  ValueId batch_size();
  /// An ATen operator with one result, of this shape for the example batch.
  ValueId apply(const std::string& module, const std::string& op, const std::string& overload,
                std::vector<NamedArgument> arguments, const Shape& shape);
  std::vector<ValueId> apply_many(const std::string& module, const std::string& op, const std::string& overload,
                                  std::vector<NamedArgument> arguments, const std::vector<Shape>& shapes);

  Graph finish(ValueId logits);

 private:
  explicit Builder(TensorType sample);

  Argument state(const std::string& name, TensorType type, bool parameter, Initialiser initialiser);

  Graph graph_;
  std::map<std::string, int> uses_;  ///< by operator
};

}  // namespace stagecraft
