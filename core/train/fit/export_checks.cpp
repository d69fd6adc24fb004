#include "core/train/fit/export_checks.h"

#include <ranges>
#include <set>

#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/model/batch/axes.h"
#include "core/model/normalise.h"

namespace stagecraft {
namespace {

bool any_marked(const std::vector<ValueId>& ids, const std::vector<bool>& marks) {
  return std::ranges::any_of(ids, [&](ValueId id) { return id != kNoValue && marks[id]; });
}

/// Whether it, or an operation in its blocks, passes the test.
template <typename Test>
const Operation* find_within(const Operation& operation, const Test& test) {
  if (test(operation)) return &operation;
  for (const Block& block : operation.blocks) {
    for (const Operation& inner : block.operations) {
      if (const Operation* found = find_within(inner, test)) return found;
    }
  }
  return nullptr;
}

std::string with_code(const Operation& operation) {
  return operation.code.empty() ? describe(operation) : fmt::format("{}, at {},", describe(operation), operation.code);
}

/// Dropout in all its forms has a flag or a probability, by which an evaluation turns it off.
bool stays_random(const Operation& operation) {
  return is_random(operation) && training_flag(operation) == nullptr && operation.find("dropout_p") == nullptr;
}

/// The random operator whose numbers reach the loss in an evaluation, if one does.
const Operation* random_in_evaluation(const Model& model) {
  std::vector<const Operation*> source(model.graph.values.size());
  for (const Operation& operation : model.graph.operations) {
    const auto is_mask = [&](const Operation& it) {
      return !it.results.empty() && model.masks.contains(it.results[0]);
    };
    if (find_within(operation, is_mask) != nullptr || is_size_query(operation)) continue;
    const Operation* drawn = find_within(operation, stays_random);
    for (const ValueId id : reads_of(operation)) drawn = source[id] != nullptr ? source[id] : drawn;
    for (const ValueId id : operation.results) {
      if (id != kNoValue) source[id] = drawn;
    }
  }
  return source[model.nodes.output];
}

/// An operation on a line that tests `self.training`, unless the line is one of dropout or the like.
const Operation* training_branch(const Model& model) {
  std::set<std::string> switched;
  for_each_operation(model.graph.operations, [&](const Operation& it) {
    if (is_random(it) || it.find("train") != nullptr || it.find("training") != nullptr ||
        it.find("dropout_p") != nullptr)
      switched.insert(it.code);
  });
  const std::vector<bool> used = ancestors_of(model.graph, model.nodes.output);
  const auto found = std::ranges::find_if(model.graph.operations, [&](const Operation& it) {
    return it.doubt == Doubt::training_branch && !switched.contains(it.code) && any_marked(it.results, used);
  });
  return found == model.graph.operations.end() ? nullptr : &*found;
}

}  // namespace

void check_gradients_survive(const Model& model) {
  const Graph& graph = model.graph;
  const std::vector<bool> trains = requires_gradient(graph, passes_gradient),
                          used = ancestors_of(graph, model.nodes.output);
  for (const Operation& operation : graph.operations) {
    const Operation* doubted = find_within(
        operation, [](const Operation& it) { return it.doubt != Doubt::none && it.doubt != Doubt::training_branch; });
    if (doubted == nullptr || !any_marked(reads_of(operation), trains) || !any_marked(operation.results, used))
      continue;
    if (doubted->doubt == Doubt::custom_backward) {
      refuse("custom-backward",
             "{}: {} is part of a custom autograd.Function, whose backward pass an export does not hold. Write it with "
             "plain operators: `x.detach() * 2 - x` reverses a gradient, and `x + (x.round() - x).detach()` passes one "
             "through. If it is only the derivative of the forward pass, give @as-exported=on.",
             model.source, with_code(*doubted));
    }
    if (doubted->doubt == Doubt::reentrant_checkpoint) {
      refuse("reentrant-checkpoint",
             "{}: {} is under a reentrant torch.utils.checkpoint, from which on an export passes no gradients. Export "
             "it with use_reentrant=False or without checkpointing, for which Stagecraft has @recompute.",
             model.source, with_code(*doubted));
    }
    refuse("decomposed-no-grad",
           "{}: {} was under no_grad or enable_grad, but the file was decomposed and no longer says which. Export it "
           "without run_decompositions(), or @freeze what is not to be trained. To pass gradients through it, give "
           "@as-exported=on.",
           model.source, describe(*doubted));
  }
}

void check_evaluation_mode(const Model& model, bool in_training) {
  if (const Operation* maker = producers_of(model.graph)[model.nodes.output]; maker->when == When::training)
    refuse("output-in-training",
           "{}: cannot be evaluated, since the loss reads an output that it lacks in eval mode. Give another @output, "
           "or @eval=off.",
           model.source);
  if (model.in_eval_mode || model.graph.has_both_modes) return;
  const Operation *random = random_in_evaluation(model), *found = random != nullptr ? random : training_branch(model);
  if (found == nullptr) return;
  refuse("training-code",
         "{}: cannot be evaluated: {} {}, and an export does not say what model.eval() would do there. If it does the "
         "same, or the file was exported in eval mode, give @as-exported=on. Otherwise {}evaluate an export in eval "
         "mode with @weights.",
         model.source, with_code(*found),
         random != nullptr ? diagnose("draws-random", "draws random numbers")
                           : diagnose("tests-training", "depends on self.training"),
         in_training ? diagnose("train-first", "train with @eval=off, and then ") : Diagnostic());
}

std::vector<int> unread_inputs(const Graph& graph) {
  std::vector<bool> read(graph.values.size());
  for (const Port& output : graph.outputs) read[output.value] = true;
  for (const Operation& operation : graph.operations) {
    for (const ValueId id : is_size_query(operation) ? std::vector<ValueId>() : reads_of(operation)) read[id] = true;
  }
  std::vector<int> unread;
  for (int index = 0; index < count_of(graph.inputs); ++index) {
    if (!read[graph.inputs[index].value]) unread.push_back(index);
  }
  return unread;
}

std::vector<std::string> parameters_without_gradient(const Model& model) {
  const auto is_step = [](const Operation& it) {
    return contains(std::initializer_list<std::string_view>{"round", "sign", "sgn", "floor", "ceil", "trunc"},
                    bare_name(it));
  };
  std::vector<bool> reached(model.graph.values.size());
  reached[model.nodes.output] = model.nodes.gradient[model.nodes.output];
  for (const Operation& operation : std::views::reverse(model.graph.operations)) {
    if (is_step(operation) || !any_marked(operation.results, reached)) continue;
    for (const ValueId id : reads_of(operation)) reached[id] = model.nodes.gradient[id];
  }
  std::vector<std::string> names;
  for (const State& state : model.graph.state) {
    if (state.trainable && !reached[state.value]) names.push_back(state.names.front());
  }
  return names;
}

}  // namespace stagecraft
