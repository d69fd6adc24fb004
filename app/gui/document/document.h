#pragma once

#include <QUndoStack>
#include <functional>
#include <optional>

#include "app/gui/common/wording.h"
#include "app/gui/document/plan_for.h"
#include "app/gui/document/plan_jobs.h"
#include "core/api/snapshot.h"
#include "core/partition/boundaries.h"
#include "core/plan/plan_file.h"

namespace stagecraft::gui {

/// The open plan. It is valid at all times: opening and editing are requests, which take effect once the planner has
/// accepted them and otherwise only emit `failed`.
class Document : public QObject {
  Q_OBJECT

 public:
  explicit Document(QObject* parent = nullptr);
  ~Document() override;

  /// What the document needs to know before it can go on: see `answer`.
  struct Question {
    Settings request;
    MeasurementPtr graph;
    QString target;
  };

  /// A zoo name, or the path of a .pt2 file, a plan or a profile. A model goes by way of `open_model`.
  void open(const QString& source);
  void open_example();
  /// Shows the graph, and asks what to plan for unless that is remembered.
  void open_model(const Settings& request, const QString& source = {});
  /// A plan that has no file yet.
  void open(const Settings& request);
  /// Under these costs as they are, with no child process. Without a `request.model` it is an exercise, which never
  /// counts as modified and cannot be saved.
  void open(const Settings& request, Profile profile, const QString& title);
  /// Edits to the plan at `path`, which may be empty, that were never saved.
  void open_draft(const Settings& request, const QString& path);
  /// Waits for an edit that is being planned.
  bool save(const QString& path);

  /// What to show: the preview of a drag or of an alternative, if there is one. Null until something has been opened.
  SnapshotPtr snapshot() const { return preview_ ? preview_ : current_; }
  /// Its stages, or newer ones: a large plan is simulated on a thread, and lags behind a drag.
  const StageOf& stage_of() const { return move_ ? *move_ : snapshot()->plan.stage_of; }
  /// Without any preview.
  SnapshotPtr committed() const { return current_; }
  /// The graph that is being opened, as soon as it is known and until it has a plan; else null.
  MeasurementPtr incoming() const { return opening_ ? opening_->measurement : nullptr; }
  /// The settings, with the edits that are still being planned. Needs a snapshot.
  Settings request() const;
  /// The plan's file; empty if it has none yet.
  const QString& path() const { return path_; }
  QString title() const;
  /// Of an exercise.
  void set_title(const QString& title);
  bool modified() const { return !is_exercise() && (!undo_stack_.isClean() || pending_ || committing_); }
  bool is_exercise() const { return current_ && current_->request.model.empty(); }
  bool opening() const { return opening_.has_value(); }
  bool busy() const { return opening() || pending_.has_value() || committing_.has_value(); }
  /// Whether boundaries can be moved, added and removed now.
  bool settled() const { return current_ && !busy() && previewed_.isEmpty(); }
  QUndoStack& undo_stack() { return undo_stack_; }

  const std::optional<Question>& question() const { return question_; }
  /// Asks it again, for the open plan.
  void ask();
  void answer(const PlanFor& answer);
  /// Whether the costs come from timing the model, here or on a target.
  bool can_measure() const;
  void measure_again();

  /// A plan of the same model to compare with; may be null.
  SnapshotPtr baseline() const { return baseline_; }
  void set_baseline(SnapshotPtr baseline);

  /// `text` names the edit in the undo list.
  void edit(const QString& text, const std::function<void(Settings&)>& change);
  /// Gives up what is being opened or planned.
  void cancel();

  /// Returns false, and leaves the preview as it was, if the boundary cannot go there.
  bool preview_boundary(int boundary, const Cut& cut);
  /// The same for the nodes from `first` to before `end`, with what they must take along.
  bool preview_nodes(int first, int end, int stage);
  /// Shows another plan for the same graph, until it is discarded. It cannot be edited.
  void preview_plan(const Plan& plan, const QString& name);
  /// That name, or nothing.
  const QString& previewed() const { return previewed_; }
  void discard_preview();
  /// Consecutive commits with the same `gesture`, if it is not -1, are undone together. It is busy until a
  /// prediction that lags has arrived.
  void commit_preview(int gesture = -1);

  void split_stage(int stage, const Cut& cut);
  /// Splits the first stage that the cut passes through.
  void split_at(const Cut& cut);
  /// Halves the stage, or else the one with the largest load among those that can be divided.
  void add_boundary(int stage = -1);
  void remove_boundary(int boundary);
  void set_pinned(int boundary, bool pinned);
  /// Lets the planner place the boundaries that are not pinned.
  void balance();
  /// Lets it choose the stages, replicas, micro-batches and schedule as well.
  void plan_anew();
  /// `plan` must be for the same graph.
  void adopt(const QString& text, const Plan& plan);

 signals:
  /// Any of the answers above may differ now.
  void changed();
  /// Only `stage_of` differs.
  void moved();
  /// Follows `changed` when a preview has become the plan.
  void move_committed(const stagecraft::SnapshotPtr& before);
  /// Something is being opened or edited, so the last failure is no longer news.
  void requested();
  /// `source` is what `open(source)` was given; empty after any other way of opening.
  void opened(const QString& source);
  void progress(const QString& text);
  /// From 0 to 1, or -1 while it is not known.
  void progress_share(double share);
  void failed(const QString& message);
  /// Follows `failed` if a request was refused. `offers` would make it again, each with a fix.
  void refused(const stagecraft::Diagnostic& cause, const QList<stagecraft::gui::Offer>& offers);

 private:
  class Edit;

  struct Opening {
    QString path;  ///< that the document will have; the next likewise
    QString title;
    QString source;
    bool draft = false;
    MeasurementPtr measurement;
    PlanJobs::Order order;
    std::optional<Settings> recalled;  ///< the request without the remembered answer that was applied to it
  };

  void begin_opening(const Settings& request, Opening opening);
  void begin_edit(const QString& text, const PlanJobs::Order& order);
  void refuse_edit(const Diagnostic& cause, const QString& text, const Settings& request);
  // In document_previews.cpp.
  bool preview(std::optional<StageOf> stage_of, const QString& text);
  bool simulate_now(const StageOf& stage_of);
  void simulate_move();
  void drop_preview();
  void push(const QString& text, SnapshotPtr after, int gesture = -1);

  void accept(const SnapshotPtr& snapshot);
  void reject(const Diagnostic& cause, const Settings& request);

  SnapshotPtr current_;
  SnapshotPtr preview_;
  QString preview_text_;
  QString previewed_;
  std::optional<StageOf> move_;    ///< the newest, until `preview_` has it
  std::optional<int> committing_;  ///< the gesture with which that move is to be committed
  bool simulating_ = false;
  Background simulator_;
  SnapshotPtr baseline_;
  std::optional<Question> question_;
  QString path_;
  QString title_;  ///< of an opened profile that has no file
  std::optional<Opening> opening_;
  std::optional<Settings> pending_;
  QString pending_text_;
  QUndoStack undo_stack_;
  PlanJobs jobs_;
};

}  // namespace stagecraft::gui
