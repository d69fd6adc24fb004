#include "core/model/operators.h"

#include <array>

#include <algorithm>
#include <ranges>
#include "core/base/indices.h"

namespace stagecraft {
namespace {

template <typename T>
std::optional<T> constant(const Operation& operation, const char* name, T otherwise) {
  const Argument* argument = operation.find(name);
  if (argument == nullptr) return otherwise;
  return argument->as<T>() != nullptr ? std::optional(*argument->as<T>()) : std::nullopt;
}

/// One constant for each of `axes`; a single one stands for all.
bool read_per_axis(const Operation& operation, const char* name, std::int64_t otherwise, std::size_t axes, Shape& out) {
  out.clear();
  if (const Argument* argument = operation.find(name)) {
    if (argument->as<Argument::List>() == nullptr) return false;
    for (const Argument& element : *argument->as<Argument::List>()) {
      if (element.as<std::int64_t>() == nullptr) return false;
      out.push_back(*element.as<std::int64_t>());
    }
  }
  if (out.size() <= 1) out.assign(axes, out.empty() ? otherwise : out.front());
  return out.size() == axes;
}

std::optional<Layer> convolution_of(const Graph& graph, const Operation& operation) {
  Layer layer{Layer::Kind::convolution, operation.value_of("input"), operation.value_of("weight"),
              operation.value_of("bias")};
  if (layer.input == kNoValue || layer.weight == kNoValue) return std::nullopt;
  const std::size_t rank = graph.values[layer.weight].type.shape.size();
  const auto groups = constant<std::int64_t>(operation, "groups", 1);
  const auto transposed = constant(operation, "transposed", operation.target.starts_with("aten::conv_transpose"));
  if (rank < 3 || graph.values[layer.input].type.shape.size() != rank || !groups || !transposed ||
      !read_per_axis(operation, "stride", 1, rank - 2, layer.stride) ||
      !read_per_axis(operation, "padding", 0, rank - 2, layer.padding) ||
      !read_per_axis(operation, "dilation", 1, rank - 2, layer.dilation) ||
      !read_per_axis(operation, "output_padding", 0, rank - 2, layer.output_padding)) {
    return std::nullopt;
  }
  layer.groups = *groups;
  layer.transposed = *transposed;
  return layer;
}

bool may_be_batch_size(const Argument& argument, std::int64_t batch, bool or_multiple) {
  if (const auto* number = argument.as<std::int64_t>()) {
    return *number == batch || (or_multiple && *number > 0 && *number % batch == 0);
  }
  if (const auto* number = argument.as<double>()) {
    return *number == static_cast<double>(batch) || *number == 1 / static_cast<double>(batch);
  }
  const auto* list = argument.as<Argument::List>();
  if (list == nullptr || list->empty()) return false;
  // In `view(-1, 512)` the batch is the open axis.
  const auto* first = list->front().as<std::int64_t>();
  const bool open = first != nullptr && *first == -1;
  return std::ranges::any_of(*list, [&](const Argument& it) { return may_be_batch_size(it, batch, !open); });
}

}  // namespace

const char* training_flag(const Operation& operation) {
  for (const char* flag : {"training", "train"}) {
    if (constant(operation, flag, false) == true) return flag;
  }
  // Without running statistics, InstanceNorm uses its input's in evaluation too.
  const bool instance_norm = constant(operation, "use_input_stats", false) == true;
  return instance_norm && operation.value_of("running_mean") != kNoValue ? "use_input_stats" : nullptr;
}

Operation switched_off(Operation operation) {
  const char* flag = training_flag(operation);
  if (flag != nullptr && (operation.find("momentum") == nullptr || operation.value_of("running_mean") != kNoValue))
    operation.set(flag, {false});
  if (operation.find("dropout_p") != nullptr) operation.set("dropout_p", {0.0});
  return operation;
}

bool tracks_statistics(const Operation& operation) {
  const Argument* momentum = operation.find("momentum");
  return training_flag(operation) != nullptr && operation.value_of("running_mean") != kNoValue &&
         operation.value_of("running_var") != kNoValue && momentum != nullptr && momentum->as<double>() != nullptr;
}

double dropout_of(const Operation& operation, const char* argument) {
  const Argument* probability = operation.find(argument);
  return probability != nullptr && probability->as<double>() != nullptr ? *probability->as<double>() : 0;
}

bool has_own_mask(const Graph& graph, const Operation& operation) {
  constexpr std::int64_t kMostMaskedTokens = 128;
  if (operation.target == kAttention) {
    const auto is_short = [&](const char* name) {
      const Shape& shape = graph.values[operation.value_of(name)].type.shape;
      return shape.size() >= 2 && shape[shape.size() - 2] <= kMostMaskedTokens;
    };
    return dropout_of(operation, "dropout_p") > 0 && is_short("query") && is_short("key");
  }
  const bool is_dropout = operation.target == "aten::dropout" || operation.target == "aten::dropout_";
  return is_dropout && training_flag(operation) != nullptr && dropout_of(operation, "p") > 0;
}

bool is_size_query(const Operation& operation) {
  return operation.target == "aten::sym_size" || operation.target == "aten::sym_numel" ||
         operation.target == "aten::sym_stride" || operation.target == "aten::sym_storage_offset";
}

bool passes_gradient(const Operation& operation) {
  // A write without gradients leaves its tensor's history as it was.
  if (operation.no_grad) return operation.writes;
  if (operation.when == When::evaluation) return false;
  const std::string_view name = short_name(operation);
  return name != "detach" && name != "detach_" && !name.ends_with("_like") && !name.starts_with("new_");
}

std::optional<Layer> layer_of(const Graph& graph, const Operation& operation) {
  constexpr std::array<std::string_view, 7> kConvolutions{
      "aten::conv1d",           "aten::conv2d",           "aten::conv3d",          "aten::convolution",
      "aten::conv_transpose1d", "aten::conv_transpose2d", "aten::conv_transpose3d"};
  if (operation.overload == "out") return std::nullopt;
  if (contains(kConvolutions, operation.target)) return convolution_of(graph, operation);
  Layer layer;
  if (operation.target == "aten::linear") {
    layer = {Layer::Kind::linear, operation.value_of("input"), operation.value_of("weight"),
             operation.value_of("bias")};
  } else if (operation.target == "aten::addmm" && operation.arguments.size() == 3) {
    layer = {Layer::Kind::addmm, operation.value_of("mat1"), operation.value_of("mat2"), operation.value_of("self")};
  }
  if (layer.input == kNoValue || layer.weight == kNoValue) return std::nullopt;
  const Shape& weight = graph.values[layer.weight].type.shape;
  if (weight.size() != 2 || graph.values[layer.input].type.shape.size() < 2) return std::nullopt;
  const Shape bias{weight[layer.kind == Layer::Kind::addmm ? 1 : 0]};
  if (layer.bias != kNoValue && graph.values[layer.bias].type.shape != bias) return std::nullopt;
  return layer;
}

std::vector<bool> feeds_a_layer(const Graph& graph) {
  std::vector<bool> is_weight(graph.values.size()), feeds(graph.values.size());
  for (const State& state : graph.state)
    is_weight[state.value] = state.parameter && graph.values[state.value].type.shape.size() >= 2;
  const auto any_of = [](const std::vector<ValueId>& ids, const std::vector<bool>& marks) {
    return std::ranges::any_of(ids, [&](ValueId id) { return id != kNoValue && marks[id]; });
  };
  for (const Operation& it : graph.operations) {
    if (it.aliased != kNoValue && is_weight[it.aliased] && it.results.at(0) != kNoValue)
      is_weight[it.results[0]] = true;
  }
  for (const Operation& it : std::views::reverse(graph.operations)) {
    const std::vector<ValueId> reads = reads_of(it);
    if (!any_of(reads, is_weight) && !any_of(it.results, feeds)) continue;
    for (const ValueId id : reads) feeds[id] = true;
  }
  return feeds;
}

bool depends_on_layout(const Graph& graph) {
  bool depends = false;
  for_each_operation(graph.operations, [&](const Operation& it) {
    const std::string_view name = short_name(it);
    depends |= name.starts_with("as_strided") || name == "sym_stride" || name == "view_as_complex" ||
               (name == "view" && it.overload == "dtype");
  });
  return depends;
}

bool may_have_batch_size_baked_in(const Graph& graph) {
  // These describe a layer, whatever the batch.
  constexpr std::array<std::string_view, 22> kStructural{
      "dim", "dims",     "dim0",        "dim1",        "start_dim",        "end_dim",     "stride",     "padding",
      "pad", "dilation", "kernel_size", "output_size", "output_padding",   "groups",      "num_groups", "eps",
      "p",   "momentum", "padding_idx", "num_layers",  "normalized_shape", "ignore_index"};
  bool baked = false;
  for_each_operation(graph.operations, [&](const Operation& it) {
    if (it.target == kCopy) return;
    for (const auto& [name, argument] : it.arguments) {
      baked |= !contains(kStructural, name) && may_be_batch_size(argument, graph.example_batch, true);
    }
  });
  return baked;
}

}  // namespace stagecraft
