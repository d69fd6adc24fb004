#pragma once

#include <string>
#include <unordered_map>

#include "core/io/json.h"
#include "core/model/graph.h"

namespace stagecraft::pt2 {

/// The names of one graph or subgraph. A subgraph has its own, since they collide with the outer ones.
using Scope = std::unordered_map<std::string, ValueId>;

/// Throws InputError for a name that the scope lacks.
ValueId look_up(const Scope& scope, const std::string& name);

/// Appends the operations of the exported graph `json`, whose inputs are in `scope`. Subgraphs under `no_grad` and
/// `autocast` are inlined, and assertions are dropped.
void read_operations(const Json& json, Scope& scope, Graph& graph);

}  // namespace stagecraft::pt2
