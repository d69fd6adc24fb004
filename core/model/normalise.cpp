#include "core/model/normalise.h"

#include <fmt/format.h>

#include <map>
#include <ranges>
#include <set>

#include "core/base/indices.h"
#include "core/model/batch/axes.h"
#include "core/model/writes.h"

namespace stagecraft {
namespace {

/// A decomposed graph returns the new running statistics and stores them. The plain operator is put back.
void restore_batch_norm(Graph& graph) {
  std::map<ValueId, ValueId> buffer_of;
  for (Operation& operation : graph.operations) {
    for_each_ref(operation, [&](ValueId& id) { id = buffer_of.contains(id) ? buffer_of[id] : id; });
    if (operation.target != "aten::_native_batch_norm_legit_functional" || operation.results.size() != 5) continue;
    if (contains(operation.results, kNoValue) || operation.value_of("running_mean") == kNoValue ||
        operation.value_of("running_var") == kNoValue) {
      continue;
    }
    buffer_of[operation.results[3]] = operation.value_of("running_mean");
    buffer_of[operation.results[4]] = operation.value_of("running_var");
    operation.target = "aten::batch_norm";
    operation.results.resize(1);
    operation.set("cudnn_enabled", {true});
  }
  std::erase_if(graph.operations,
                [](const Operation& it) { return it.target == kStore && it.value_of("self") == it.value_of("value"); });
}

/// Each call of a BatchNorm adds 1 to its counter, with no edge to anything. As nodes these would double the cuts each.
void fold_counters(Graph& graph) {
  const std::string suffix = "num_batches_tracked";
  std::map<std::string, ValueId> by_name;
  for (const State& state : graph.state) {
    for (const std::string& name : state.names) by_name[name] = state.value;
  }
  const std::vector<int> state_of = graph.state_indices();
  std::map<ValueId, ValueId> counter_of;  // a counter, and each of its later values
  for (Operation& operation : graph.operations) {
    if (!tracks_statistics(operation) || short_name(operation) == "instance_norm") continue;
    const int mean = state_of[operation.value_of("running_mean")];
    if (mean < 0) continue;
    const std::string& name = graph.state[mean].names.front();
    const auto counter = by_name.find(name.substr(0, name.rfind('.') + 1) + suffix);
    if (counter != by_name.end()) operation.counter = counter_of[counter->second] = counter->second;
  }
  std::vector<Operation> kept;
  for (Operation& operation : graph.operations) {
    const auto counter = counter_of.find(operation.value_of("self"));
    const std::string_view name = short_name(operation);
    if (counter != counter_of.end() && (name == "add_" || name == "add" || operation.target == kStore)) {
      for (const ValueId result : operation.results) counter_of[result] = counter->second;
      continue;
    }
    for_each_ref(operation, [&](ValueId& id) { id = counter_of.contains(id) ? counter_of[id] : id; });
    kept.push_back(std::move(operation));
  }
  graph.operations = std::move(kept);
}

/// These change a tensor's shape in place and not its content, and an export reads only their results afterwards.
void reshape_out_of_place(Graph& graph) {
  for (Operation& operation : graph.operations) {
    const std::string_view name = short_name(operation);
    if (name == "squeeze_" || name == "unsqueeze_" || name == "t_" || name == "transpose_") operation.target.pop_back();
    if (operation.target == "aten::transpose" && operation.overload.empty()) operation.overload = "int";
  }
}

/// `x.view(n, -1)` throws on a channels_last tensor. Where a block writes through views, they must stay views.
void relax_views(std::vector<Operation>& operations, const AliasingOf& aliasing_of) {
  for (Operation& operation : operations) {
    if (operation.target == "aten::view_as") operation.target = "aten::reshape_as";
    if ((operation.target == "aten::view" || operation.target == "aten::_unsafe_view") && operation.overload.empty()) {
      operation.target = "aten::reshape";
      operation.aliased = operation.value_of("self");
      for (NamedArgument& argument : operation.arguments)
        argument.name = argument.name == "size" ? "shape" : argument.name;
    }
    for (Block& block : operation.blocks) {
      const auto writes = [&](const Operation& inner) { return !aliasing_of(inner).written.empty(); };
      if (std::ranges::none_of(block.operations, writes)) relax_views(block.operations, aliasing_of);
    }
  }
}

void remove_dead(Graph& graph) {
  std::vector<bool> needed(graph.values.size());
  for (const Port& output : graph.outputs) needed[output.value] = true;
  std::vector<Operation> kept;
  for (Operation& operation : std::views::reverse(graph.operations)) {
    const auto is_needed = [&](ValueId id) { return id != kNoValue && needed[id]; };
    const bool has_effect = operation.target == kStore || tracks_statistics(operation);
    if (!has_effect && std::ranges::none_of(operation.results, is_needed)) continue;
    for (const ValueId id : reads_of(operation)) needed[id] = true;
    kept.push_back(std::move(operation));
  }
  graph.operations.assign(std::make_move_iterator(kept.rbegin()), std::make_move_iterator(kept.rend()));
}

void make_names_unique(Graph& graph) {
  std::set<std::string> taken;
  std::map<std::string, int> repeats;
  for (Operation& operation : graph.operations) {
    const std::string wanted = operation.name;
    while (!taken.insert(operation.name).second) operation.name = fmt::format("{}_{}", wanted, ++repeats[wanted]);
  }
}

/// The export scales the rows in the parameter itself, which the passes of a step must not do.
void take_norm_limits(Graph& graph) {
  std::map<ValueId, ValueId> detached;
  std::map<ValueId, NormLimit> pending;
  const auto is_renorm = [](const Operation& it) { return it.target == "aten::embedding_renorm_"; };
  for (Operation& operation : graph.operations) {
    const ValueId self = operation.value_of("self");
    if (operation.target == "aten::detach") detached[operation.results.at(0)] = self;
    if (is_renorm(operation)) {
      pending[detached.contains(self) ? detached[self] : self] = {number_in(operation, "max_norm").value_or(0),
                                                                  number_in(operation, "norm_type").value_or(2)};
    } else if (operation.target.find("embedding") != std::string::npos) {
      if (auto limit = pending.extract(operation.value_of("weight"))) operation.norm_limit = limit.mapped();
    }
  }
  if (pending.empty()) std::erase_if(graph.operations, is_renorm);
}

void note_evaluation_mode(Graph& graph) {
  if (is_in_eval_mode(graph)) {
    graph.notes.emplace_back(
        diagnose("eval-mode",
                 "The model was exported in eval mode, and trains as exported: BatchNorm is frozen and dropout is off. "
                 "Call model.train() before torch.export.export to change that."));
  }
}

}  // namespace

bool is_in_eval_mode(const Graph& graph) {
  bool training = false, evaluating = false;
  for_each_operation(graph.operations, [&](const Operation& it) {
    const bool has_mode =
        it.find("training") != nullptr || it.find("train") != nullptr || it.target.ends_with("no_training");
    if (has_mode) (training_flag(it) != nullptr ? training : evaluating) = true;
  });
  return evaluating && !training;
}

void tidy(Graph& graph) {
  remove_dead(graph);
  make_names_unique(graph);
}

void normalise(Graph& graph, const AliasingOf& aliasing_of) {
  take_norm_limits(graph);
  restore_batch_norm(graph);
  fold_counters(graph);
  reshape_out_of_place(graph);
  make_names_unique(graph);
  for_each_operation(graph.operations, aliasing_of);
  resolve_writes(graph, aliasing_of);
  relax_views(graph.operations, aliasing_of);
  tidy(graph);
  note_evaluation_mode(graph);
}

}  // namespace stagecraft
