#include "app/gui/document/document.h"

#include <QEventLoop>
#include <QFileInfo>

#include "app/gui/common/wording.h"
#include "core/api/open.h"
#include "core/api/snapshot.h"
#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/planner/edits.h"

namespace stagecraft::gui {
namespace {

bool same_settings(const Snapshot& a, const Snapshot& b) {
  const auto wishes = [](const Snapshot& it) {
    PlanRequest options = plan_file_of(it).options;
    options.backend = options.backend.value_or("auto");
    return std::tuple(options, it.request.options.micro_batches.has_value(), it.request.options.objective);
  };
  return a.plan == b.plan && a.request.recipe == b.request.recipe && wishes(a) == wishes(b);
}

}  // namespace

class Document::Edit : public QUndoCommand {
 public:
  Edit(Document& document, const QString& text, SnapshotPtr after, int gesture = -1)
      : QUndoCommand(text),
        document_(document),
        before_(document.current_),
        after_(std::move(after)),
        gesture_(gesture) {}

  void undo() override { document_.current_ = before_; }
  void redo() override { document_.current_ = after_; }
  int id() const override { return gesture_; }

  bool mergeWith(const QUndoCommand* next) override {
    after_ = static_cast<const Edit*>(next)->after_;
    setObsolete(same_settings(*before_, *after_));
    return true;
  }

 private:
  Document& document_;
  SnapshotPtr before_;
  SnapshotPtr after_;
  int gesture_;
};

Document::Document(QObject* parent) : QObject(parent) {
  // What was being planned or dragged started from the state that has just been left.
  connect(&undo_stack_, &QUndoStack::indexChanged, this, &Document::cancel);
  connect(&jobs_, &PlanJobs::progress, this, &Document::progress);
  connect(&jobs_, &PlanJobs::progress_share, this, &Document::progress_share);
  connect(&jobs_, &PlanJobs::measured, this, [this](const MeasurementPtr& measurement) {
    if (!opening_) return;
    opening_->measurement = measurement;
    emit changed();
  });
  connect(&jobs_, &PlanJobs::done, this, &Document::accept);
  connect(&jobs_, &PlanJobs::failed, this, &Document::reject);
}

Document::~Document() { undo_stack_.disconnect(this); }

void Document::open(const QString& source) {
  try {
    Source found = open_source(source.toStdString());
    if (!found.is_plan) found.settings.options = {.devices = kFirstDevices, .stages = kFirstDevices};
    const QString path = found.is_plan ? QFileInfo(source).absoluteFilePath() : QString();
    begin_opening(found.settings, {.path = path, .source = source});
  } catch (const std::exception& error) {
    emit failed(message_of(error));
  }
}

void Document::open_example() { begin_opening(example_settings(), {}); }

void Document::open(const Settings& request) { begin_opening(request, {}); }

void Document::open(const Settings& request, Profile profile, const QString& title) {
  begin_opening(request, {.title = title}, std::make_shared<Measurement>(std::move(profile)));
}

void Document::open_draft(const Settings& request, const QString& path) {
  begin_opening(request, {.path = path, .draft = true});
}

void Document::begin_opening(const Settings& request, const Opening& opening, const MeasurementPtr& known) {
  Settings complete;
  try {
    complete = completed(request);
  } catch (const InputError& error) {
    emit failed(message_of(error));
    return;
  }
  pending_.reset();
  preview_.reset();
  opening_ = opening;
  emit requested();
  emit changed();
  jobs_.start(complete, known);
}

bool Document::save(const QString& path) {
  if (is_exercise()) {
    emit failed(tr("This is an exercise with no model behind it, so it cannot be saved as a plan."));
    return false;
  }
  QEventLoop loop;
  connect(this, &Document::changed, &loop, &QEventLoop::quit);
  while (pending_) loop.exec(QEventLoop::ExcludeUserInputEvents);
  try {
    write_plan(QFileInfo(path).absoluteFilePath().toStdString(), plan_file_of(*current_));
  } catch (const InputError& error) {
    emit failed(message_of(error));
    return false;
  }
  path_ = QFileInfo(path).absoluteFilePath();
  undo_stack_.setClean();
  emit changed();
  return true;
}

Settings Document::request() const {
  if (pending_ && pending_->options.stages) return *pending_;
  // While the planner chooses the whole layout, another edit starts from the layout that is shown.
  return request_of(*current_);
}

QString Document::title() const {
  if (!current_) return {};
  if (path_.isEmpty() && !title_.isEmpty()) return title_;
  return QFileInfo(path_.isEmpty() ? QString::fromStdString(current_->request.model) : path_).fileName();
}

void Document::edit(const QString& text, const std::function<void(Settings&)>& change) {
  if (!current_ || opening()) return;
  Settings next = request();
  try {
    change(next);
  } catch (const InputError& error) {
    emit failed(message_of(error));
    emit changed();
    return;
  }
  preview_.reset();
  pending_ = next;
  pending_text_ = text;
  emit requested();
  emit changed();
  jobs_.start(next, current_->measurement);
}

void Document::cancel() {
  jobs_.cancel();
  opening_.reset();
  pending_.reset();
  preview_.reset();
  emit changed();
}

void Document::accept(const SnapshotPtr& snapshot) {
  if (opening_) {
    current_ = snapshot;
    const Opening opening = *opening_;
    path_ = opening.path;
    title_ = opening.title;
    undo_stack_.clear();
    if (opening.draft) undo_stack_.resetClean();
    cancel();
    emit opened(opening.source);
  } else if (same_settings(*current_, *snapshot)) {
    cancel();
  } else {
    undo_stack_.push(new Edit(*this, pending_text_, snapshot));
  }
}

void Document::reject(const Diagnostic& cause, const Settings& request) {
  const auto again = [this, request, opening = opening_, text = pending_text_](const Change& fix) {
    if (opening) return begin_opening(with_changes(request, {fix}), *opening);
    edit(text, [&](Settings& next) { edit_setting(next = request, fix); });
  };
  emit failed(message_text(cause));
  emit refused(cause, offers_for(cause, again));
  cancel();
}

bool Document::preview_boundary(int boundary, const Cut& cut) {
  return settled() && preview(with_boundary_moved(current_->plan.stage_of, boundary, cut), tr("Move Boundary"));
}

bool Document::preview_nodes(int first, int end, int stage) {
  return settled() &&
         preview(with_nodes_moved(current_->dag(), current_->plan.stage_of, first, end, stage), tr("Move Nodes"));
}

bool Document::preview(std::optional<StageOf> stage_of, const QString& text) {
  if (!stage_of) return false;
  if (*stage_of == snapshot()->plan.stage_of) return true;
  auto next = std::make_shared<Snapshot>(current_->request, current_->measurement, current_->plan);
  next->plan.stage_of = std::move(*stage_of);
  next->pinned = current_->pinned;
  try {
    next->simulation = simulate(next->profile(), next->plan, next->request.recipe);
  } catch (const InputError& error) {
    emit failed(message_of(error));
    return false;
  }
  preview_ = next;
  preview_text_ = text;
  emit changed();
  return true;
}

void Document::discard_preview() {
  preview_.reset();
  emit changed();
}

void Document::commit_preview(int gesture) {
  if (preview_ && preview_->plan != current_->plan) {
    undo_stack_.push(new Edit(*this, preview_text_, preview_, gesture));
  }
  discard_preview();
}

void Document::split_stage(int stage, const Cut& cut) {
  if (!settled()) return;
  const auto stage_of = with_stage_split(current_->plan.stage_of, stage, cut);
  if (!stage_of) {
    emit failed(tr("Nothing of stage %1 would be left after that cut. Choose an earlier one.").arg(stage));
    return;
  }
  Plan plan = current_->plan;
  plan.stage_of = *stage_of;
  plan.stages.insert(plan.stages.begin() + stage, current_->plan.stages[stage]);
  edit(tr("Split Stage"), [&](Settings& next) { set_partition(next.options, plan, current_->dag()); });
}

void Document::split_at(const Cut& cut) {
  for (int stage = 0; settled() && stage < current_->stage_count(); ++stage) {
    if (with_stage_split(current_->plan.stage_of, stage, cut)) return split_stage(stage, cut);
  }
}

void Document::add_boundary(int stage) {
  if (!settled()) return;
  const Plan& plan = current_->plan;
  const std::vector<double>& loads = current_->simulation.stage_loads;
  int slowest = -1;
  for (int other = 0; other < count_of(loads); ++other) {
    if (std::ranges::count(plan.stage_of, other) < 2 || (stage >= 0 && other != stage)) continue;
    if (slowest < 0 || loads[other] > loads[slowest]) slowest = other;
  }
  if (slowest < 0) {
    emit failed(tr("A stage of a single node cannot be split."));
    return;
  }
  const Costs costs = current_->costs();
  std::vector<double> seconds;
  for (const NodeCost& cost : costs.nodes) {
    seconds.push_back(cost.total());
  }
  split_stage(slowest, middle_cut(plan.stage_of, slowest, seconds));
}

void Document::remove_boundary(int boundary) {
  if (!settled() || boundary < 0 || boundary + 1 >= current_->stage_count()) return;
  Plan plan = current_->plan;
  plan.stage_of = with_boundary_removed(plan.stage_of, boundary);
  plan.stages.erase(plan.stages.begin() + boundary + 1);
  edit(tr("Merge Stages"), [&](Settings& next) { set_partition(next.options, plan, current_->dag()); });
}

void Document::set_pinned(int boundary, bool pinned) {
  if (!settled() || current_->pinned.at(boundary) == pinned) return;
  auto next = std::make_shared<Snapshot>(*current_);
  next->pinned[boundary] = pinned;
  undo_stack_.push(new Edit(*this, pinned ? tr("Pin Boundary") : tr("Unpin Boundary"), next));
}

void Document::plan_anew() {
  edit(tr("Plan Anew"), [](Settings& next) { open_layout(next.options); });
}

void Document::adopt(const QString& text, const Plan& plan) {
  edit(text, [&](Settings& next) { set_plan(next, plan, current_->dag()); });
}

void Document::balance() {
  edit(tr("Balance Stages"), [](Settings& next) { open_cuts(next.options); });
}

}  // namespace stagecraft::gui
