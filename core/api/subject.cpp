#include "core/api/subject.h"

namespace stagecraft {

Cut Subject::cut_in(const Snapshot& snapshot) const {
  if (kind == Kind::boundary || kind == Kind::stage) return cut_of(snapshot.plan.stage_of, index);
  if (!has_nodes()) return cut;
  std::vector<int> nodes(end - index);
  std::iota(nodes.begin(), nodes.end(), index);
  return cut_through(snapshot.dag(), nodes);
}

}  // namespace stagecraft
