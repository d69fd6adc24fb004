#include "core/model/pt2/pt2_operations.h"

#include "core/model/pt2/pt2_origins.h"
#include "core/model/pt2/pt2_types.h"

namespace stagecraft::pt2 {
namespace {

constexpr std::string_view kHigherOrder = "torch.ops.higher_order.";

/// The last entry of "key,path,class;key,path,class".
std::string module_of(const Json& node) {
  const std::string stack = node.value("metadata", Json::object()).value("nn_module_stack", "");
  const std::string entry = stack.substr(stack.rfind(';') + 1);
  const auto first = entry.find(',');
  if (first == std::string::npos || entry.starts_with("_empty_nn_module_stack")) return "";
  return entry.substr(first + 1, entry.find(',', first + 1) - first - 1);
}

/// "torch.ops.aten.add_.Tensor" is aten::add_ with the overload Tensor; "_operator.mul" is scalar::mul.
void set_target(Operation& operation, const std::string& target) {
  const std::string last = target.substr(target.rfind('.') + 1);
  if (!target.starts_with("torch.ops.")) {
    const bool arithmetic = target.starts_with("_operator.") || target.starts_with("math.") || last.find("sym_") <= 1;
    operation.target = arithmetic ? "scalar::" + last : target;
    return;
  }
  operation.target = target.substr(std::string_view("torch.ops.").size());
  const auto dot = operation.target.find('.');
  if (dot != operation.target.rfind('.')) {
    operation.target.resize(operation.target.rfind('.'));
    operation.overload = last == "default" ? "" : last;
  }
  if (dot != std::string::npos) operation.target.replace(dot, 1, "::");
}

/// Transformers registers an operator of its own for its experts, in place of PyTorch's, where they are not bfloat16.
void use_plain_grouped_product(Operation& operation) {
  if (operation.target != "transformers::grouped_mm_fallback" || operation.arguments.size() != 3) return;
  operation.target = "aten::_grouped_mm";
  operation.arguments[0].name = "self";
  operation.arguments[1].name = "mat2";
}

/// The values in a list of arguments, with lists spread out.
std::vector<ValueId> values_in(const Json& arguments, const Lookup& lookup) {
  std::vector<ValueId> values;
  const auto add = [&](const Argument& it) { values.push_back(it.as<Ref>() != nullptr ? it.as<Ref>()->id : kNoValue); };
  for (const Json& json : arguments) {
    const Argument argument = read_argument(json, lookup);
    if (argument.as<Argument::List>() == nullptr) add(argument);
    if (argument.as<Argument::List>() != nullptr) std::ranges::for_each(*argument.as<Argument::List>(), add);
  }
  return values;
}

/// Reads the nodes of one graph or subgraph. `modes` carries the `no_grad`, `autocast` and module that they inherit.
class NodeReader {
 public:
  NodeReader(const Json& json, Scope& scope, Graph& graph, Operation modes)
      : json_(json), scope_(scope), graph_(graph), modes_(std::move(modes)) {}

  void read_into(std::vector<Operation>& operations) {
    for (const Json& node : json_.at("nodes")) {
      Operation operation = modes_;
      if (std::string module = module_of(node); !module.empty()) operation.module = std::move(module);
      const auto target = node.at("target").get<std::string>();
      set_target(operation, target);
      const std::string_view name = short_name(operation);
      operation.name = name;
      // The engine trusts its own operators to be well-formed.
      if (operation.target.starts_with("stagecraft::"))
        reject("{} cannot run: it is not PyTorch's", describe(operation));
      if (name.starts_with("_assert") || name.starts_with("sym_constrain_range")) continue;
      if (target.starts_with(kHigherOrder)) {
        read_higher_order(node, std::move(operation), operations);
        continue;
      }
      try {
        for (const Json& input : node.at("inputs")) {
          operation.arguments.push_back({input.at("name"), read_argument(input.at("arg"), known_)});
        }
        define_results(node, operation);
      } catch (const InputError& error) {
        reject("{} cannot run: {}", describe(operation), error.what());
      }
      use_plain_grouped_product(operation);
      if (const auto notes = node.find("metadata"); notes != node.end()) read_origin(*notes, operation);
      operations.push_back(std::move(operation));
    }
  }

 private:
  void define_results(const Json& node, Operation& operation) {
    operation.results = values_in(node.at("outputs"), [&](const std::string& name) {
      const Json& tensors = json_.at("tensor_values");
      return scope_[name] = graph_.add(tensors.contains(name) ? read_tensor(name, tensors[name]) : Value{name, false});
    });
    if (operation.results.size() != 1 || operation.results[0] == kNoValue) return;
    const std::string& name = graph_.values[operation.results[0]].name;
    if (!name.starts_with("getitem")) operation.name = name;
  }

  /// Appends a subgraph's operations, with its inputs bound by position, and returns its outputs.
  std::vector<ValueId> expand(const Json& argument, const std::vector<ValueId>& operands, const Operation& modes,
                              std::vector<Operation>& operations) {
    const Json& json = argument.at("as_graph").at("graph");
    Scope inner;
    std::size_t position = 0;
    for (const Json& input : json.at("inputs")) {
      const ValueId operand = operands.at(position++);
      read_argument(input, [&](const std::string& name) { return inner[name] = operand; });
    }
    NodeReader reader(json, inner, graph_,
                      {.module = modes.module, .no_grad = modes.no_grad, .autocast = modes.autocast});
    reader.read_into(operations);
    return values_in(json.at("outputs"), reader.known_);
  }

  void read_higher_order(const Json& node, Operation operation, std::vector<Operation>& operations) {
    const Json& inputs = node.at("inputs");
    const auto argument = [&](std::size_t index) -> const Json& { return inputs.at(index).at("arg"); };
    const auto operands_from = [&](std::size_t first) {
      Json rest = Json::array();
      for (std::size_t index = first; index < inputs.size(); ++index) rest.push_back(argument(index));
      return values_in(rest, known_);
    };
    const auto inline_from = [&](std::size_t index) {
      const auto results = expand(argument(index), operands_from(index + 1), operation, operations);
      std::size_t position = 0;
      for (const Json& output : node.at("outputs")) {
        if (output.contains("as_none")) ++position;
        read_argument(output, [&](const std::string& name) { return scope_[name] = results.at(position++); });
      }
    };
    if (operation.name == "wrap_with_set_grad_enabled") {
      operation.no_grad = !argument(0).at("as_bool").get<bool>();
      inline_from(1);
    } else if (operation.name == "wrap_with_autocast") {
      operation.autocast = Autocast{argument(2).at("as_bool").get<bool>()};
      if (argument(1).contains("as_scalar_type")) operation.autocast->dtype = read_dtype(argument(1)["as_scalar_type"]);
      inline_from(4);
    } else if (operation.name == "cond") {
      operation.target = kCond;
      operation.arguments = {{"predicate", read_argument(argument(0), known_)}};
      for (const std::size_t branch : {1, 2}) {
        Block block;
        block.results = expand(argument(branch), operands_from(3), operation, block.operations);
        operation.blocks.push_back(std::move(block));
      }
      define_results(node, operation);
      for (const Block& block : operation.blocks) {
        if (block.results.size() != operation.results.size())
          reject("{} has branches that disagree", describe(operation));
      }
      operations.push_back(std::move(operation));
    } else {
      reject(
          "{} cannot run: of the operators with subgraphs, only cond, no_grad and autocast can. Write that module "
          "without it",
          describe(operation));
    }
  }

  const Json& json_;
  Scope& scope_;
  Graph& graph_;
  Operation modes_;
  Lookup known_ = [this](const std::string& name) { return look_up(scope_, name); };
};

}  // namespace

ValueId look_up(const Scope& scope, const std::string& name) {
  const auto found = scope.find(name);
  if (found == scope.end() || found->second == kNoValue) reject("it reads '{}', which nothing has made", name);
  return found->second;
}

void read_operations(const Json& json, Scope& scope, Graph& graph) {
  NodeReader(json, scope, graph, {}).read_into(graph.operations);
}

}  // namespace stagecraft::pt2
