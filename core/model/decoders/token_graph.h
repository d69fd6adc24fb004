#pragma once

#include <map>
#include <string>
#include "core/model/zoo/builder.h"

namespace stagecraft {

/// Writes a graph over rows of tokens. Shapes and sizes may hold these three for what follows the inputs.
class TokenGraph {
 public:
  static constexpr std::int64_t kBatch = -2, kLength = -3, kTokens = -4;

  TokenGraph(int example_batch, std::int64_t length, bool any_length);

  /// Rows of int64. The first must be added before any operation.
  ValueId input(const std::string& name);
  ValueId parameter(const std::vector<std::string>& names, const Shape& shape, Initialiser start);
  /// As it was given.
  Shape shape_of(ValueId id) const { return shapes_.at(id); }
  /// The length, as an operator's argument.
  Argument length() const { return length_; }

  /// `target` is "add.Tensor" for an ATen operator, or one of ours. The results have one shape.
  std::vector<ValueId> apply_many(const std::string& module, const std::string& target,
                                  std::vector<NamedArgument> arguments, const Shape& shape,
                                  const std::vector<DType>& types);
  ValueId apply(const std::string& module, const std::string& target, std::vector<NamedArgument> arguments,
                const Shape& shape, DType type = DType::float32);
  /// An operator whose result is like `self`.
  ValueId map(const std::string& module, const std::string& target, ValueId self, std::vector<NamedArgument> more = {});
  ValueId reshape(const std::string& module, ValueId self, const Shape& shape);
  ValueId transpose(const std::string& module, ValueId self, int first, int second);
  Argument sizes(const Shape& shape) const;

  Graph finish(ValueId loss, ValueId logits);

 private:
  ValueId add(const std::string& name, const Shape& shape, DType type);

  Graph graph_;
  std::int64_t example_length_;
  bool any_length_;
  Argument batch_, length_;
  std::map<ValueId, Shape> shapes_;
  std::map<std::string, int> uses_;  ///< by operator
};

}  // namespace stagecraft
