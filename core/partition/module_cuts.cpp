#include "core/partition/module_cuts.h"

#include <algorithm>
#include <map>
#include <string_view>

#include "core/base/indices.h"

namespace stagecraft {
namespace {

/// The only call of a module, between two positions.
struct ModuleCall {
  std::string_view module;
  int begin = 0;
  int end = 0;
  int nodes = 0;  ///< in and below the module
};

/// Calls that follow each other directly, as in a loop over one layer, show as the same nodes over again.
bool repeats(const Dag& dag, const ModuleCall& call) {
  const auto alike = [](const DagNode& a, const DagNode& b) { return a.op == b.op && a.module == b.module; };
  const auto first = dag.nodes.begin() + call.begin, last = dag.nodes.begin() + call.end;
  for (int period = 1; period <= call.nodes / 2; ++period) {
    if (call.nodes % period == 0 && std::equal(first + period, last, first, alike)) return true;
  }
  return false;
}

class ModuleCalls {
 public:
  explicit ModuleCalls(const Dag& dag) : touching_(dag.nodes.size() + 1) {
    // Only a module with a node of its own is known to be called: a ModuleList has the same kind of path, and is not.
    std::map<std::string_view, ModuleCall> seen;
    for (const DagNode& node : dag.nodes) seen.try_emplace(node.module, ModuleCall{node.module});
    for (int node = 0; node < count_of(dag.nodes); ++node) {
      for (std::string_view path = dag.nodes[node].module; !path.empty();) {
        if (const auto found = seen.find(path); found != seen.end()) {
          if (found->second.nodes++ == 0) found->second.begin = node;
          found->second.end = node + 1;
        }
        path = path.substr(0, path.find('.') == std::string_view::npos ? 0 : path.rfind('.'));
      }
    }
    for (const auto& [module, call] : seen) {
      if (!module.empty() && call.nodes == call.end - call.begin && !repeats(dag, call)) calls_.push_back(call);
    }
    for (const ModuleCall& call : calls_) touching_[call.begin].push_back(&call);
    for (const ModuleCall& call : calls_) touching_[call.end].push_back(&call);
    share_out();
  }
  ModuleCalls(const ModuleCalls&) = delete;

  /// Those that begin there, then those that end there, each from the outermost in.
  const std::vector<const ModuleCall*>& touching(int position) const { return touching_[position]; }
  /// One of them that no other position is given; null if none is left.
  const ModuleCall* reserved(int position) const { return reserved_[position]; }

 private:
  /// A `split_spec` is keyed by module, so it cannot split both before and after one.
  void share_out() {
    reserved_.resize(touching_.size());
    for (int position = 1; position + 1 < count_of(touching_); ++position) {
      // The last one ends here if any does, and so is of no use to a later position.
      for (const ModuleCall* call : touching_[position]) {
        if (reserved_[call->begin] != call) reserved_[position] = call;
      }
    }
  }

  std::vector<ModuleCall> calls_;
  std::vector<std::vector<const ModuleCall*>> touching_;  ///< per position
  std::vector<const ModuleCall*> reserved_;               ///< per position
};

}  // namespace

std::vector<int> module_boundaries(const Dag& dag) {
  const ModuleCalls calls(dag);
  std::vector<int> positions;
  for (int position = 1; position < count_of(dag.nodes); ++position) {
    if (calls.reserved(position) != nullptr) positions.push_back(position);
  }
  return positions;
}

std::vector<std::optional<SplitPoint>> split_points(const Dag& dag, const std::vector<int>& positions) {
  const ModuleCalls calls(dag);
  std::vector<std::optional<SplitPoint>> points;
  for (const int position : positions) {
    const auto is_free = [&](const ModuleCall* call) {
      return !std::ranges::binary_search(positions, call->begin == position ? call->end : call->begin);
    };
    const auto free = std::ranges::find_if(calls.touching(position), is_free);
    const ModuleCall* call = free != calls.touching(position).end() ? *free : calls.reserved(position);
    points.emplace_back();
    if (call != nullptr) points.back() = SplitPoint{std::string(call->module), call->end == position};
  }
  return points;
}

}  // namespace stagecraft
