#pragma once

#include "core/api/snapshot.h"

namespace stagecraft {

/// Something in the plan that can be pointed at or selected.
struct Subject {
  enum class Kind { none, nodes, boundary, stage, cut };

  Kind kind = Kind::none;
  int index = -1;  ///< the boundary, the stage, or the first of the nodes
  int end = -1;    ///< after the last of the nodes
  Cut cut;         ///< one that need not be a boundary

  static Subject of_nodes(int first, int end) { return {Kind::nodes, first, end}; }
  static Subject of_boundary(int boundary) { return {Kind::boundary, boundary}; }
  static Subject of_stage(int stage) { return stage < 0 ? Subject() : Subject{Kind::stage, stage}; }
  static Subject of_cut(Cut cut) { return {.kind = Kind::cut, .cut = std::move(cut)}; }

  /// -1 if it is no boundary.
  int boundary() const { return kind == Kind::boundary ? index : -1; }
  bool has_nodes() const { return kind == Kind::nodes; }
  bool holds(int node) const { return has_nodes() && node >= index && node < end; }
  /// The stage that it is or lies in; -1 if there is none.
  int stage_in(const Plan& plan) const { return kind == Kind::stage ? index : has_nodes() ? plan.stage_of[index] : -1; }
  /// The cut that it is, or that ends with it. Empty for none.
  Cut cut_in(const Snapshot& snapshot) const;

  bool operator==(const Subject&) const = default;
};

}  // namespace stagecraft
