#include "core/model/flops.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <string>

#include "core/base/indices.h"
#include "core/model/operators.h"

namespace stagecraft {
namespace {

/// Operators that do a few operations for each element that they read or make, so that memory sets their time.
constexpr std::string_view kLightOperators =
    " abs absolute acos acosh add addcdiv addcmul addr alias all amax amin aminmax and angle any arange argmax argmin "
    "argsort asin asinh atan atan2 atanh bernoulli bincount broadcast_tensors bucketize cat ceil celu channel_shuffle "
    "clamp clamp_max clamp_min clip clone col2im complex concat concatenate conj contiguous copy copysign cos cosh "
    "cosine_similarity count_nonzero cross cummax cummin cumprod cumsum deg2rad detach diag diag_embed diff digamma "
    "div divide elu embedding embedding_bag embedding_renorm empty eq equal erf erfc erfinv exp exp2 expm1 exponential "
    "eye fill flatten flip floor floor_divide fmax fmin fmod frac full gather ge gelu ger glu greater greater_equal gt "
    "hardshrink hardsigmoid hardswish hardtanh histc hstack hypot im2col index isclose isfinite isin isinf isnan item "
    "kl_div kron kthvalue le leaky_relu lerp less less_equal lgamma lift_fresh linalg_cross linspace "
    "local_scalar_dense log log10 log1p log2 log_sigmoid log_sigmoid_forward logaddexp logcumsumexp logit logsumexp "
    "lshift lt max maximum mean median meshgrid min minimum mish mul multinomial multiply nan_to_num nanmean nansum ne "
    "neg nonzero norm normal not_equal one_hot ones or outer pad pairwise_distance pixel_shuffle pixel_unshuffle polar "
    "pow prelu prelu_kernel prod rand randint randn randperm reciprocal relu relu6 remainder repeat repeat_interleave "
    "reshape roll rot90 round rrelu rshift rsqrt rsub scalar_tensor scatter searchsorted selu sgn sigmoid sign signbit "
    "silu sin sinc sinh softmax softplus softshrink sort sqrt square stack std sub subtract sum take take_along_dim "
    "tan tanh threshold tile to topk trace tril triu true_divide trunc type_as uniform unsafe_index unsafe_view var "
    "vstack where xlogy xor zero zeros ";
/// The same, by a part of their names.
constexpr auto kLightFamilies = std::to_array<std::string_view>(
    {"_copy",        "_like",    "_loss",    "_mean",   "_norm",     "_pad",     "_scatter", "_softmax",
     "affine_grid",  "bitwise_", "dropout",  "entropy", "index_",    "logical_", "masked_",  "new_",
     "grid_sampler", "pool",     "scatter_", "sym_",    "upsample_", "assert",   "empty_"});

/// Matrix products, by the argument whose last axis is summed over for each element of the result.
constexpr auto kProducts = std::to_array<std::pair<std::string_view, std::string_view>>({{"addmm", "mat1"},
                                                                                         {"addmm_activation", "mat1"},
                                                                                         {"addmv", "mat"},
                                                                                         {"baddbmm", "batch1"},
                                                                                         {"bmm", "self"},
                                                                                         {"cdist", "x1"},
                                                                                         {"cdist_forward", "x1"},
                                                                                         {"dot", "self"},
                                                                                         {"euclidean_dist", "x1"},
                                                                                         {"experts", "input"},
                                                                                         {"grouped_mm", "self"},
                                                                                         {"inner", "self"},
                                                                                         {"int_mm", "self"},
                                                                                         {"linalg_matmul", "self"},
                                                                                         {"linalg_vecdot", "x"},
                                                                                         {"linear", "input"},
                                                                                         {"matmul", "self"},
                                                                                         {"mm", "self"},
                                                                                         {"mv", "self"},
                                                                                         {"pdist", "self"},
                                                                                         {"scaled_grouped_mm", "self"},
                                                                                         {"scaled_mm", "self"},
                                                                                         {"vdot", "self"}});

struct Extent {
  Shape shape;

  double elements() const {
    double product = 1;
    for (const std::int64_t size : shape) product *= static_cast<double>(size);
    return product;
  }
  /// 1 if there is no such axis.
  double size(std::int64_t axis) const {
    const std::int64_t index = axis < 0 ? std::ssize(shape) + axis : axis;
    return index >= 0 && index < std::ssize(shape) ? std::max(1.0, static_cast<double>(shape[index])) : 1;
  }
};

/// An operand of an einsum: its axes' sizes by their labels.
using Labelled = std::map<int, double>;

/// The axes under an ellipsis get labels below 0, from the last one.
Labelled label_axes(std::string_view term, const Extent& operand) {
  Labelled axes;
  const std::size_t dots = std::min(term.find("..."), term.size());
  const std::string_view before = term.substr(0, dots), after = term.substr(std::min(dots + 3, term.size()));
  for (int axis = 0; axis < count_of(before); ++axis) axes[before[axis]] = operand.size(axis);
  for (int axis = 0; axis < count_of(after); ++axis) axes[after[axis]] = operand.size(axis - count_of(after));
  for (int axis = -1; axis >= count_of(before) + count_of(after) - count_of(operand.shape); --axis)
    axes[axis] = operand.size(axis - count_of(after));
  std::erase_if(axes, [](const auto& it) { return it.second == 1; });
  return axes;
}

/// Operands are contracted in pairs: those that `path` names, else from left to right.
double einsum_flops(std::string equation, const std::vector<Extent>& operands, const Shape& path) {
  std::erase(equation, ' ');
  const std::size_t arrow = equation.find("->");
  const std::string inputs = equation.substr(0, arrow);
  const auto is_output = [&](int label) {
    if (arrow == std::string::npos) return label < 0 || std::ranges::count(inputs, label) == 1;
    return equation.find(label < 0 ? '.' : static_cast<char>(label), arrow) != std::string::npos;
  };
  std::vector<Labelled> open;
  for (std::size_t from = 0; open.size() < operands.size() && from <= inputs.size();) {
    const std::size_t end = std::min(inputs.find(',', from), inputs.size());
    open.push_back(label_axes(std::string_view(inputs).substr(from, end - from), operands[open.size()]));
    from = end + 1;
  }
  double flops = 0;
  for (std::size_t step = 0; open.size() > 1; step += 2) {
    const auto in_range = [&](std::int64_t index) { return index >= 0 && index < std::ssize(open); };
    const bool named =
        step + 1 < path.size() && in_range(path[step]) && in_range(path[step + 1]) && path[step] != path[step + 1];
    const std::int64_t first = named ? std::min(path[step], path[step + 1]) : 0,
                       second = named ? std::max(path[step], path[step + 1]) : 1;
    const Labelled left = open[first], right = open[second];
    open.erase(open.begin() + second);
    open.erase(open.begin() + first);
    Labelled both = left, result;
    both.insert(right.begin(), right.end());
    double products = 1;
    bool sums = false;
    for (const auto& [label, size] : both) {
      const bool stays =
          is_output(label) || std::ranges::any_of(open, [&](const Labelled& it) { return it.contains(label); });
      if (stays) result[label] = size;
      // An axis that only one operand has is summed before the product.
      const bool contracted = !stays && left.contains(label) && right.contains(label);
      if (stays || contracted) products *= size;
      sums |= contracted;
    }
    flops += (sums ? 2 : 1) * products;
    open.insert(named ? open.end() : open.begin(), result);
  }
  return flops;
}

class FlopCounter {
 public:
  FlopCounter(const Graph& graph, const Operation& operation)
      : graph_(graph),
        operation_(operation),
        result_(extent_of(operation.results.front())),
        name_(plain_name(operation)) {
    while (name_.starts_with('_')) name_.remove_prefix(1);
    while (name_.ends_with('_')) name_.remove_suffix(1);
  }

  std::optional<double> run() const {
    for (const auto family :
         {&FlopCounter::product, &FlopCounter::convolution, &FlopCounter::attention, &FlopCounter::recurrence}) {
      if (const auto flops = (this->*family)()) return flops;
    }
    if (name_.starts_with("fft_")) {
      const double elements = std::max(result_.elements(), tensor("self").elements());
      return 5 * elements * std::log2(std::max(2.0, elements / result_.size(0)));
    }
    const bool light = !operation_.target.starts_with("aten::") ||
                       kLightOperators.find(" " + std::string(name_) + " ") != std::string_view::npos ||
                       std::ranges::any_of(kLightFamilies, [&](std::string_view part) { return has(part); });
    return light ? std::optional(result_.elements()) : std::nullopt;
  }

 private:
  bool has(std::string_view part) const { return name_.find(part) != std::string_view::npos; }
  Extent extent_of(ValueId id) const { return {id != kNoValue ? graph_.values[id].type.shape : Shape{0}}; }
  Extent tensor(std::string_view argument) const { return extent_of(operation_.value_of(argument)); }

  template <typename T>
  std::vector<T> list(std::string_view name) const {
    std::vector<T> items;
    const Argument* argument = operation_.find(name);
    if (argument == nullptr || argument->as<Argument::List>() == nullptr) return items;
    for (const Argument& item : *argument->as<Argument::List>()) {
      if (item.as<T>() != nullptr) items.push_back(*item.as<T>());
    }
    return items;
  }

  std::optional<double> product() const {
    // Between two matrices, the groups divide the summed axis.
    if (name_.ends_with("grouped_mm") && result_.shape.size() > tensor("self").shape.size())
      return 2 * tensor("self").elements() * result_.size(-1);
    const auto* const found = std::ranges::find(kProducts, name_, [](const auto& it) { return it.first; });
    if (found != kProducts.end()) return 2 * result_.elements() * tensor(found->second).size(-1);
    if (name_ == "addbmm") return 2 * tensor("batch1").elements() * result_.size(-1);
    if (name_ == "bilinear")
      return 2 * result_.elements() * (tensor("input1").size(-1) + 1) * tensor("input2").size(-1);
    if (name_ == "trilinear") return 2 * result_.elements() * (tensor("i1").size(-1) + 1) * tensor("i3").size(-1);
    if (name_ == "tensordot") {
      double summed = 1;
      for (const std::int64_t axis : list<std::int64_t>("dims_self")) summed *= tensor("self").size(axis);
      return 2 * result_.elements() * summed;
    }
    const Argument* equation = operation_.find("equation");
    if (name_ != "einsum" || equation == nullptr || equation->as<std::string>() == nullptr) return std::nullopt;
    std::vector<Extent> operands;
    for (const Ref& ref : list<Ref>("tensors")) operands.push_back(extent_of(ref.id));
    return std::max(result_.elements(),
                    einsum_flops(*equation->as<std::string>(), operands, list<std::int64_t>("path")));
  }

  std::optional<double> convolution() const {
    if (!name_.starts_with("conv") || operation_.value_of("weight") == kNoValue) return std::nullopt;
    const Argument* flag = operation_.find("transposed");
    const bool transposed = has("transpose") || (flag != nullptr && flag->as<bool>() != nullptr && *flag->as<bool>());
    const Extent weight = tensor("weight");
    return 2 * (transposed ? tensor("input") : result_).elements() * weight.elements() /
           weight.size(name_ == "conv_tbc" ? -1 : 0);
  }

  /// The scores, and their product with the values.
  std::optional<double> attention() const {
    const bool heads_first = has("scaled_dot_product");
    if (!heads_first && name_ != "flash_attention_forward" && name_ != "efficient_attention_forward")
      return std::nullopt;
    return 2 * (tensor("query").elements() + result_.elements()) * tensor("key").size(heads_first ? -2 : -3);
  }

  /// Each step of each sample meets every weight once.
  std::optional<double> recurrence() const {
    double weights = 0;
    for (const Ref& ref : list<Ref>("params")) weights += extent_of(ref.id).elements();
    for (const char* name : {"w_ih", "w_hh", "weight0", "weight1"}) weights += tensor(name).elements();
    return weights > 0 ? std::optional(2 * weights * result_.elements() / result_.size(-1)) : std::nullopt;
  }

  const Graph& graph_;
  const Operation& operation_;
  Extent result_;
  std::string_view name_;  ///< without underscores at its ends
};

}  // namespace

std::string_view plain_name(const Operation& operation) {
  const std::string_view name = short_name(operation);
  return name.ends_with('_') ? name.substr(0, name.size() - 1) : name;
}

std::optional<double> flops_of(const Graph& graph, const Operation& operation) {
  if (operation.results.empty() || (operation.aliased != kNoValue && !operation.writes)) return 0;
  return FlopCounter(graph, operation).run();
}

}  // namespace stagecraft
