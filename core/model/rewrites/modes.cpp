#include "core/model/rewrites/modes.h"

#include <fmt/format.h>
#include <algorithm>
#include <map>
#include <set>
#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/model/normalise.h"
#include "core/model/operators.h"

namespace stagecraft {
namespace {

/// Equal for two operations that compute the same from the same `reads`.
struct Signature {
  Signature(const Graph& graph, const Operation& operation) : text(operation.module) {
    add(operation);
    for (const ValueId id : operation.results)
      text += id == kNoValue ? " none" : " " + format_shape(graph.values[id].type.shape);
  }

  std::string text;
  std::vector<ValueId> reads;  ///< from outside, in the order of `for_each_ref`

 private:
  void add(const Operation& operation) {
    text += fmt::format("\n{}.{} {} {} {}", operation.target, operation.overload, operation.no_grad, operation.writes,
                        operation.autocast && operation.autocast->enabled);
    for (const auto& [name, argument] : operation.arguments) {
      // An export leaves out defaults that no other argument follows.
      const bool is_default =
          argument.as<std::monostate>() != nullptr ||
          (name == "dropout_p" && argument.as<double>() != nullptr && *argument.as<double>() == 0) ||
          (name == "is_causal" && argument.as<bool>() != nullptr && !*argument.as<bool>());
      if (is_default) continue;
      text += " " + name;
      add(argument);
    }
    for (const Block& block : operation.blocks) {
      for (const Operation& inner : block.operations) {
        add(inner);
        std::ranges::copy(inner.results, std::back_inserter(inner_));
      }
      for (const ValueId id : block.results) add(Argument{Ref{id}});
    }
  }

  void add(const Argument& argument) {
    std::visit(
        [&]<typename T>(const T& value) {
          if constexpr (std::is_same_v<T, Ref>) {
            const auto inner = std::ranges::find(inner_, value.id);
            if (inner == inner_.end() && value.id != kNoValue) reads.push_back(value.id);
            text += fmt::format("%{}", inner_.end() - inner);
          } else if constexpr (std::is_same_v<T, Argument::List>) {
            for (const Argument& element : value) add(element);
          } else if constexpr (std::is_enum_v<T>) {
            text += std::to_string(static_cast<int>(value));
          } else if constexpr (std::is_same_v<T, std::complex<double>>) {
            text += fmt::format("{} {}", value.real(), value.imag());
          } else if constexpr (!std::is_empty_v<T>) {
            text += fmt::format("{}", value);
          }
        },
        argument.value);
    text += ',';
  }

  std::vector<ValueId> inner_;
};

/// A poor match costs only time, since what is not shared runs apart.
class ModeMerger {
 public:
  ModeMerger(Graph& graph, const Graph& evaluation)
      : graph_(graph),
        evaluation_(evaluation),
        training_(std::exchange(graph.operations, {})),
        state_of_(graph.state_indices()),
        merged_(evaluation.values.size(), kNoValue) {
    for (int index = 0; index < count_of(training_); ++index) {
      signatures_.emplace_back(graph, switched_off(training_[index]));
      by_text_[signatures_.back().text].insert(index);
    }
  }

  void run() {
    match_inputs_and_state();
    for (const Operation& operation : evaluation_.operations) {
      if (operation.target == kStore) continue;
      Signature signature(evaluation_, operation);
      for (ValueId& id : signature.reads) id = merged(id);
      const int index = match_for(signature);
      index >= 0 ? share(index, operation, signature.reads) : add_for_evaluation(operation);
    }
    pass_over_to(count_of(training_));
    for (Port& output : graph_.outputs) {
      const auto twin = std::ranges::find_if(evaluation_.outputs, [&](const Port& it) {
        return it.name.empty() || output.name.empty() ? it.position == output.position : it.name == output.name;
      });
      if (twin != evaluation_.outputs.end()) output.value = by_mode(output.value, merged(twin->value), "");
    }
  }

 private:
  void match_inputs_and_state() {
    if (evaluation_.inputs.size() != graph_.inputs.size())
      reject("Its two graphs have different inputs. Export it again.");
    for (std::size_t i = 0; i < graph_.inputs.size(); ++i)
      merged_[evaluation_.inputs[i].value] = graph_.inputs[i].value;
    std::map<std::string, ValueId> by_name;
    for (const State& state : graph_.state) {
      for (const std::string& name : state.names) by_name[name] = state.value;
    }
    for (State state : evaluation_.state) {
      if (const auto known = by_name.find(state.names.front()); known != by_name.end()) {
        merged_[state.value] = known->second;
      } else {
        state.value = merged(state.value);
        graph_.state.push_back(std::move(state));
      }
    }
  }

  /// A value of the evaluation graph in the merged one, to which it is added if it has no twin there.
  ValueId merged(ValueId id) {
    if (id == kNoValue) return id;
    return merged_[id] != kNoValue ? merged_[id] : merged_[id] = graph_.add(evaluation_.values[id]);
  }

  ValueId in_evaluation(ValueId id) const { return dropped_from_.contains(id) ? dropped_from_.at(id) : id; }

  int match_for(const Signature& signature) const {
    constexpr int kNear = 32;
    const auto alike = by_text_.find(signature.text);
    if (alike == by_text_.end()) return -1;
    const auto first = alike->second.lower_bound(next_);
    const auto same = std::find_if(first, alike->second.end(), [&](int index) {
      return std::ranges::equal(signatures_[index].reads, signature.reads, {},
                                [&](ValueId id) { return in_evaluation(id); });
    });
    if (first == alike->second.end()) return -1;
    if (same != alike->second.end() && *same - *first <= kNear) return *same;
    const bool reads_state = std::ranges::any_of(
        signature.reads, [&](ValueId id) { return id < count_of(state_of_) && state_of_[id] >= 0; });
    return reads_state || *first - next_ <= kNear ? *first : -1;
  }

  /// A dropout that an evaluation lacks may stay, since it is then off.
  void pass_over_to(int end) {
    for (; next_ < end; ++next_) {
      Operation& operation = graph_.operations.emplace_back(std::move(training_[next_]));
      const ValueId input = operation.value_of("input");
      if (operation.target == "aten::dropout" && input != kNoValue && !for_training_.contains(input)) {
        dropped_from_[operation.results.at(0)] = in_evaluation(input);
      } else {
        operation.when = When::training;
        for_training_.insert(operation.results.begin(), operation.results.end());
      }
    }
  }

  ValueId by_mode(ValueId trained, ValueId evaluated, const std::string& module) {
    if (in_evaluation(trained) == evaluated) return trained;
    const auto [known, added] = choices_.try_emplace({trained, evaluated});
    if (!added) return known->second;
    known->second = graph_.add(graph_.values[trained]);
    graph_.operations.push_back({.name = "by_mode",
                                 .target = kByMode,
                                 .module = module,
                                 .arguments = {{"self", {Ref{trained}}}, {"other", {Ref{evaluated}}}},
                                 .results = {known->second},
                                 .aliased = trained});
    return known->second;
  }

  void share(int index, const Operation& twin, const std::vector<ValueId>& twin_reads) {
    pass_over_to(index);
    Operation operation = std::move(training_[next_++]);
    const std::vector<ValueId>& reads = signatures_[index].reads;
    const ValueId counter = std::exchange(operation.counter, kNoValue), aliased = operation.aliased;
    std::size_t position = 0;
    for_each_ref(operation, [&](ValueId& id) {
      if (position == reads.size() || id != reads[position]) return;
      id = by_mode(id, twin_reads[position], operation.module);
      if (reads[position++] == aliased && operation.aliased == aliased) operation.aliased = id;
    });
    operation.counter = counter;
    for (std::size_t i = 0; i < twin.results.size(); ++i) {
      if (twin.results[i] != kNoValue) merged_[twin.results[i]] = operation.results[i];
    }
    graph_.operations.push_back(std::move(operation));
  }

  void renumber_results(Operation& operation) {
    for (ValueId& id : operation.results) id = merged(id);
    operation.aliased = merged(operation.aliased);
    for (Block& block : operation.blocks) {
      for (Operation& inner : block.operations) renumber_results(inner);
    }
  }

  void add_for_evaluation(Operation operation) {
    for_each_ref(operation, [&](ValueId& id) { id = merged(id); });
    renumber_results(operation);
    operation.when = When::evaluation;
    operation.name += "_eval";
    graph_.operations.push_back(std::move(operation));
  }

  Graph& graph_;
  const Graph& evaluation_;
  std::vector<Operation> training_;
  std::vector<Signature> signatures_;  ///< of those
  std::map<std::string, std::set<int>> by_text_;
  int next_ = 0;  ///< the first of them that is not yet in the graph
  std::vector<int> state_of_;
  std::vector<ValueId> merged_;              ///< by the evaluation graph's values
  std::set<ValueId> for_training_;           ///< values that an evaluation does not make
  std::map<ValueId, ValueId> dropped_from_;  ///< a dropout's result, and its input
  std::map<std::pair<ValueId, ValueId>, ValueId> choices_;
};

}  // namespace

void merge_modes(Graph& graph, const Graph& evaluation) {
  ModeMerger(graph, evaluation).run();
  graph.has_both_modes = true;
  tidy(graph);
}

}  // namespace stagecraft
