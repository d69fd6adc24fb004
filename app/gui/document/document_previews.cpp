#include "app/gui/document/document.h"

namespace stagecraft::gui {
namespace {

/// Whether simulating it would hold up a frame.
bool is_large(const Snapshot& snapshot) {
  constexpr int kMostNodes = 1000, kMostSpans = 2000;
  return count_of(snapshot.dag().nodes) > kMostNodes || count_of(snapshot.simulation.trace.spans) > kMostSpans;
}

SnapshotPtr under_plan(const Snapshot& from, const Plan& plan) {
  std::vector<bool> pinned =
      plan.stages.size() == from.plan.stages.size() ? from.pinned : std::vector<bool>(plan.stages.size() - 1);
  return std::make_shared<Snapshot>(from.request, from.measurement, plan,
                                    simulate(from.profile(), plan, from.request.recipe), pinned);
}

SnapshotPtr with_stages(const Snapshot& from, const StageOf& stage_of) {
  Plan plan = from.plan;
  plan.stage_of = stage_of;
  return under_plan(from, plan);
}

}  // namespace

bool Document::preview_boundary(int boundary, const Cut& cut) {
  return settled() && preview(with_boundary_moved(current_->plan.stage_of, boundary, cut), tr("Move Boundary"));
}

bool Document::preview_nodes(int first, int end, int stage) {
  return settled() &&
         preview(with_nodes_moved(current_->dag(), current_->plan.stage_of, first, end, stage), tr("Move Nodes"));
}

bool Document::preview(std::optional<StageOf> stage_of, const QString& text) {
  if (!stage_of) return false;
  if (*stage_of == this->stage_of()) return true;
  preview_text_ = text;
  if (!is_large(*current_)) return simulate_now(*stage_of);
  move_ = std::move(stage_of);
  simulate_move();
  emit moved();
  return true;
}

bool Document::simulate_now(const StageOf& stage_of) {
  try {
    preview_ = with_stages(*current_, stage_of);
  } catch (const InputError& error) {
    emit failed(message_of(error));
    return false;
  }
  emit changed();
  return true;
}

// One at a time, so that a quick drag skips the cuts that it has left.
void Document::simulate_move() {
  if (std::exchange(simulating_, true)) return;
  simulator_.ask([from = current_, stage_of = *move_](const std::stop_token&) { return with_stages(*from, stage_of); },
                 [this](const SnapshotPtr& result) {
                   preview_ = result;
                   simulating_ = false;
                   result->plan.stage_of == move_ ? move_.reset() : simulate_move();
                   committing_ && !move_ ? commit_preview(*committing_) : emit changed();
                 },
                 [this](const QString& message) {
                   discard_preview();
                   emit failed(message);
                 });
}

void Document::preview_plan(const Plan& plan, const QString& name) {
  if (!current_ || busy()) return;
  if (plan == current_->plan) return discard_preview();
  simulator_.ask([from = current_, plan](const std::stop_token&) { return under_plan(*from, plan); },
                 [this, name](const SnapshotPtr& result) {
                   preview_ = result;
                   previewed_ = name;
                   emit changed();
                 },
                 [this](const QString& message) { emit failed(message); });
}

void Document::drop_preview() {
  simulator_.cancel();
  simulating_ = false;
  move_.reset();
  committing_.reset();
  preview_.reset();
  previewed_.clear();
}

void Document::discard_preview() {
  drop_preview();
  emit changed();
}

void Document::commit_preview(int gesture) {
  if (move_) {
    committing_ = gesture;
    emit changed();
    return;
  }
  const SnapshotPtr before = current_;
  if (preview_ && previewed_.isEmpty() && preview_->plan != current_->plan) push(preview_text_, preview_, gesture);
  discard_preview();
  if (current_ != before) emit move_committed(before);
}

}  // namespace stagecraft::gui
