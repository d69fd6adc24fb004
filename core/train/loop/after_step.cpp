#include "core/train/loop/after_step.h"

namespace stagecraft {

std::vector<Chore> chores_after(const StepFacts& facts) {
  const Agenda& agenda = facts.agenda;
  const bool goes_on = !facts.is_last && !agenda.stop;
  const bool evaluates = facts.has_test_data && (facts.is_last || (goes_on && facts.evaluation_due));
  // An evaluation may be long, or fail, so a checkpoint comes first, unless it would then be out of date.
  const bool evaluates_late = evaluates && !facts.evaluation_changes_state && !facts.keeps_best;
  const bool snapshots = goes_on && (agenda.checkpoint || agenda.pause);
  const bool saves = facts.is_last || (evaluates_late && facts.failure_would_lose_steps);

  std::vector<Chore> chores;
  const auto add_if = [&](bool due, Chore chore) {
    if (due) chores.push_back(chore);
  };
  add_if(evaluates && !evaluates_late, Chore::evaluate);
  add_if(snapshots, Chore::take_snapshot);
  add_if(!evaluates_late, Chore::record);
  add_if(snapshots, Chore::write_snapshot);
  add_if(saves, Chore::save);
  add_if(saves && evaluates, Chore::wait_until_saved);
  add_if(evaluates_late, Chore::evaluate);
  add_if(evaluates_late, Chore::record);
  add_if(evaluates && facts.keeps_best, Chore::keep_best);
  add_if(goes_on && agenda.unreadable, Chore::fail_on_data);
  add_if(goes_on && agenda.pause, Chore::pause);
  return chores;
}

bool may_run_ahead(const StepFacts& facts) {
  return !facts.agenda.stop && chores_after(facts) == std::vector{Chore::record};
}

}  // namespace stagecraft
