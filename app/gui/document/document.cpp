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

Settings with_open_layout(Settings settings) {
  open_layout(settings.options);
  return settings;
}

bool differ_beyond_layout(const Settings& a, const Settings& b) {
  return a.recipe != b.recipe || with_open_layout(a).options != with_open_layout(b).options;
}

bool same_settings(const Snapshot& a, const Snapshot& b) {
  const auto wishes = [](const Snapshot& it) {
    PlanRequest options = plan_file_of(it).options;
    options.backend = options.backend.value_or("auto");
    return std::tuple(options, it.request.options.micro_batches.has_value(), it.request.options.objective);
  };
  return a.plan == b.plan && a.measurement == b.measurement && a.request.recipe == b.request.recipe &&
         wishes(a) == wishes(b);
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
  connect(&jobs_, &PlanJobs::found, this, [this](const MeasurementPtr& measurement) {
    if (!opening_) return;
    opening_->measurement = measurement;
    emit changed();
  });
  connect(&jobs_, &PlanJobs::asked, this, [this](const Settings& request, const MeasurementPtr& graph) {
    pending_.reset();
    question_ = {request, graph};
    emit changed();
  });
  connect(&jobs_, &PlanJobs::done, this, &Document::accept);
  connect(&jobs_, &PlanJobs::failed, this, &Document::reject);
}

void Document::push(const QString& text, SnapshotPtr after, int gesture) {
  undo_stack_.push(new Edit(*this, text, std::move(after), gesture));
}

Document::~Document() { undo_stack_.disconnect(this); }

void Document::open(const QString& source) {
  try {
    Source found = open_source(source.toStdString());
    if (found.is_plan)
      return begin_opening(found.settings, {.path = QFileInfo(source).absoluteFilePath(), .source = source});
    if (found.settings.options.machine.empty())
      found.settings.options = {.devices = kFirstDevices, .stages = kFirstDevices};
    if (is_profile(found.settings.model)) return begin_opening(found.settings, {.source = source});
    open_model(found.settings, source);
  } catch (const std::exception& error) {
    emit failed(message_of(error));
  }
}

void Document::open_example() { begin_opening(example_settings(), {}); }

void Document::open_model(const Settings& request, const QString& source) {
  const Settings complete = completed(request);
  const auto known = PlanFor::remembered(complete.model);
  try {
    if (known)
      return begin_opening(
          known->applied_to(complete),
          {.source = source, .order = {.target = known->target, .profile = known->profile}, .recalled = complete});
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the machine's file is gone, so the user is asked
  }
  begin_opening(complete, {.source = source, .order = {.asks = true}});
}

void Document::open(const Settings& request) { begin_opening(request, {}); }

void Document::open(const Settings& request, Profile profile, const QString& title) {
  begin_opening(request, {.title = title, .order = {.known = std::make_shared<Measurement>(std::move(profile))}});
}

void Document::open_draft(const Settings& request, const QString& path) {
  begin_opening(request, {.path = path, .draft = true});
}

void Document::begin_opening(const Settings& request, Opening opening) {
  try {
    opening.order.request = completed(request);
  } catch (const InputError& error) {
    emit failed(message_of(error));
    return;
  }
  pending_.reset();
  question_.reset();
  drop_preview();
  opening_ = opening;
  emit requested();
  emit changed();
  jobs_.start(opening.order);
}

void Document::ask() {
  if (!settled()) return;
  question_ = {request(), current_->measurement, QString::fromStdString(current_->measurement->target)};
  emit changed();
}

void Document::answer(const PlanFor& answer) {
  if (!question_) return;
  PlanJobs::Order order{.graph = question_->graph, .target = answer.target, .profile = answer.profile, .insists = true};
  try {
    order.request = answer.applied_to(question_->request);
  } catch (const InputError& error) {
    emit failed(message_of(error));
    return;
  }
  answer.remember(order.request.model);
  if (!opening_) {
    const Measurement& known = *current_->measurement;
    if (!known.conditions.is_null() && known.target == answer.target.toStdString()) order.known = current_->measurement;
    order.request.options.pinned.clear();
    return begin_edit(tr("Plan For"), order);
  }
  // What a saved plan has decided stays in its file until the user saves over it.
  Opening opening = *opening_;
  opening.draft |= !opening.path.isEmpty();
  opening.order = order;
  opening.recalled = question_->request;
  begin_opening(order.request, opening);
}

bool Document::can_measure() const {
  return current_ && !current_->measurement->conditions.is_null() && !current_->profile().machine.estimated;
}

void Document::measure_again() {
  if (!settled() || !can_measure()) return;
  const MeasurementPtr& known = current_->measurement;
  begin_edit(tr("Measure Again"), {.request = request(),
                                   .known = known,
                                   .graph = known,
                                   .target = QString::fromStdString(known->target),
                                   .insists = true,
                                   .again = true});
}

void Document::set_baseline(SnapshotPtr baseline) {
  baseline_ = std::move(baseline);
  emit changed();
}

bool Document::save(const QString& path) {
  if (is_exercise()) {
    emit failed(tr("This is an exercise with no model behind it, so it cannot be saved as a plan."));
    return false;
  }
  QEventLoop loop;
  connect(this, &Document::changed, &loop, &QEventLoop::quit);
  while (pending_ || committing_) loop.exec(QEventLoop::ExcludeUserInputEvents);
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
  if (pending_ && pending_->options.schedule) return *pending_;
  // While the planner chooses the whole layout, another edit starts from the layout that is shown.
  Settings shown = request_of(*current_);
  const Settings open = with_open_layout(shown);
  for (const Setting& setting : all_settings()) {
    if (pending_ && setting.field.get(*pending_) != setting.field.get(open))
      setting.field.set(shown, setting.field.get(*pending_));
  }
  return shown;
}

QString Document::title() const {
  if (!current_) return {};
  if (path_.isEmpty() && !title_.isEmpty()) return title_;
  return QFileInfo(path_.isEmpty() ? QString::fromStdString(current_->request.model) : path_).fileName();
}

void Document::set_title(const QString& title) {
  title_ = title;
  emit changed();
}

void Document::edit(const QString& text, const std::function<void(Settings&)>& change) {
  if (!current_ || opening()) return;
  if (committing_ && simulate_now(*std::exchange(move_, std::nullopt))) commit_preview(*committing_);
  const Settings before = request();
  Settings next = before;
  try {
    change(next);
  } catch (const InputError& error) {
    refuse_edit(error.diagnostic(), text, before);
    emit changed();
    return;
  }
  // A new machine and then a new number of devices are one wish.
  if (pending_ && !pending_->options.schedule && differ_beyond_layout(before, next)) open_layout(next.options);
  const MeasurementPtr& known = current_->measurement;
  begin_edit(text, {.request = next, .known = known, .graph = known, .target = QString::fromStdString(known->target)});
}

void Document::begin_edit(const QString& text, const PlanJobs::Order& order) {
  drop_preview();
  question_.reset();
  pending_ = order.request;
  pending_text_ = text;
  emit requested();
  emit changed();
  jobs_.start(order);
}

void Document::cancel() {
  jobs_.cancel();
  opening_.reset();
  pending_.reset();
  question_.reset();
  drop_preview();
  emit changed();
}

void Document::accept(const SnapshotPtr& snapshot) {
  if (opening_) {
    current_ = snapshot;
    const Opening opening = *opening_;
    path_ = opening.path;
    title_ = opening.title;
    baseline_.reset();
    undo_stack_.clear();
    if (opening.draft) undo_stack_.resetClean();
    cancel();
    emit opened(opening.source);
  } else if (same_settings(*current_, *snapshot)) {
    cancel();
  } else {
    push(pending_text_, snapshot);
  }
}

void Document::refuse_edit(const Diagnostic& cause, const QString& text, const Settings& request) {
  emit failed(message_text(cause));
  emit refused(cause, offers_for(cause, [this, text, request](const Change& fix) {
                 edit(text, [&](Settings& next) { edit_setting(next = request, fix); });
               }));
}

void Document::reject(const Diagnostic& cause, const Settings& request) {
  if (!opening_) {
    refuse_edit(cause, pending_text_, request);
    return cancel();
  }
  const Opening opening = *opening_;
  // Another answer may do, and a remembered one must not lock the model out.
  if (opening.recalled) {
    begin_opening(*opening.recalled, {.path = opening.path,
                                      .source = opening.source,
                                      .measurement = opening.measurement,
                                      .order = {.graph = opening.measurement, .asks = true}});
  }
  emit failed(message_text(cause));
  emit refused(cause, offers_for(cause, [this, request, opening](const Change& fix) {
                 begin_opening(with_changes(request, {fix}), opening);
               }));
  if (!opening.recalled) cancel();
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
  push(pinned ? tr("Pin Boundary") : tr("Unpin Boundary"), next);
}

void Document::plan_anew() {
  edit(tr("Auto-Plan"), [](Settings& next) { open_layout(next.options); });
}

void Document::adopt(const QString& text, const Plan& plan) {
  edit(text, [&](Settings& next) { set_plan(next, plan, current_->dag()); });
}

void Document::balance() {
  edit(tr("Balance Stages"), [](Settings& next) { open_cuts(next.options); });
}

}  // namespace stagecraft::gui
