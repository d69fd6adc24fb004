#include "core/model/rewrites/trained_parts.h"

#include <fnmatch.h>
#include <algorithm>
#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/model/operators.h"
#include "core/settings/recipe.h"

namespace stagecraft {
namespace {

bool matches_any(const State& state, const std::vector<std::string>& globs) {
  return std::ranges::any_of(globs, [&](const std::string& glob) {
    return std::ranges::any_of(state.names,
                               [&](const std::string& name) { return fnmatch(glob.c_str(), name.c_str(), 0) == 0; });
  });
}

void check_globs(const Graph& graph, const char* option, const std::vector<std::string>& globs) {
  for (const std::string& glob : globs) {
    if (std::ranges::any_of(graph.state, [&](const State& it) { return it.parameter && matches_any(it, {glob}); }))
      continue;
    const auto example = std::ranges::find_if(graph.state, &State::parameter);
    refuse("glob-matches-nothing", "{} '{}' matches no parameter. Give a glob over names such as '{}'.",
           mention_of(option), glob, example != graph.state.end() ? example->names.front() : "");
  }
}

bool is_frozen_by(const Recipe& recipe, const State& state) {
  return matches_any(state, recipe.freeze) || (recipe.trains_a_part() && !matches_any(state, recipe.train_only));
}

}  // namespace

void choose_trained(Graph& graph, const Recipe& recipe, const std::vector<std::string>& head) {
  check_globs(graph, "freeze", recipe.freeze);
  check_globs(graph, "train-only", recipe.train_only);
  for (State& state : graph.state) {
    const bool in_head = std::ranges::any_of(state.names, [&](const std::string& it) { return contains(head, it); });
    if (in_head ? matches_any(state, recipe.freeze) : is_frozen_by(recipe, state)) state.trainable = false;
  }
}

void freeze_statistics(Graph& graph, const Recipe& recipe) {
  const std::vector<int> state_of = graph.state_indices();
  for (Operation& operation : graph.operations) {
    if (!tracks_statistics(operation) || operation.target.find("batch_norm") == std::string::npos) continue;
    // One without parameters goes by the name of its mean.
    const ValueId weight = operation.value_of("weight"), bias = operation.value_of("bias");
    const int named = state_of[weight != kNoValue ? weight : operation.value_of("running_mean")];
    const auto trains = [&](ValueId id) {
      return id != kNoValue && (state_of[id] < 0 || graph.state[state_of[id]].trainable);
    };
    if (named < 0 || trains(weight) || trains(bias) || !is_frozen_by(recipe, graph.state[named])) continue;
    operation = switched_off(std::move(operation));
    operation.counter = kNoValue;
  }
}

void form_groups(Graph& graph, const Recipe& recipe) {
  check_globs(graph, "no-decay", recipe.no_decay);
  for (State& state : graph.state) {
    const bool is_bias_or_norm = graph.values[state.value].type.shape.size() < 2 || matches_any(state, {"*bias*"});
    state.decays = !matches_any(state, recipe.no_decay) && !(recipe.fine_tune && is_bias_or_norm);
  }
  for (const std::string& text : recipe.lr_scale) {
    const auto [glob, factor] = parse_rate_scale(text);
    check_globs(graph, "lr-scale", {glob});
    for (State& state : graph.state) state.rate_scale = matches_any(state, {glob}) ? factor : state.rate_scale;
  }
}

}  // namespace stagecraft
