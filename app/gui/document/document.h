#pragma once

#include <QUndoStack>
#include <functional>
#include <optional>

#include "app/gui/common/wording.h"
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

  /// A zoo name, or the path of a .pt2 file, a plan or a profile.
  void open(const QString& source);
  void open_example();
  /// A plan that has no file yet.
  void open(const Settings& request);
  /// Under these costs as they are, with no child process. Without a `request.model` it is an exercise, which never
  /// counts as modified and cannot be saved.
  void open(const Settings& request, Profile profile, const QString& title);
  /// Edits to the plan at `path`, which may be empty, that were never saved.
  void open_draft(const Settings& request, const QString& path);
  /// Waits for an edit that is being planned.
  bool save(const QString& path);

  /// What to show: during a drag, its preview. Null until something has been opened.
  SnapshotPtr snapshot() const { return preview_ ? preview_ : current_; }
  /// The same without a drag's preview.
  SnapshotPtr committed() const { return current_; }
  /// The graph that is being opened, as soon as it is known and until it has a plan; else null.
  MeasurementPtr incoming() const { return opening_ ? opening_->measurement : nullptr; }
  /// The settings, with the edits that are still being planned. Needs a snapshot.
  Settings request() const;
  /// The plan's file; empty if it has none yet.
  const QString& path() const { return path_; }
  QString title() const;
  bool modified() const { return !is_exercise() && (!undo_stack_.isClean() || pending_.has_value()); }
  bool is_exercise() const { return current_ && current_->request.model.empty(); }
  bool opening() const { return opening_.has_value(); }
  bool busy() const { return opening() || pending_.has_value(); }
  /// Whether boundaries can be moved, added and removed now.
  bool settled() const { return current_ && !busy(); }
  QUndoStack& undo_stack() { return undo_stack_; }

  /// `text` names the edit in the undo list.
  void edit(const QString& text, const std::function<void(Settings&)>& change);
  /// Gives up what is being opened or planned.
  void cancel();

  /// Returns false, and leaves the preview as it was, if the boundary cannot go there.
  bool preview_boundary(int boundary, const Cut& cut);
  /// The same for the nodes from `first` to before `end`, with what they must take along.
  bool preview_nodes(int first, int end, int stage);
  void discard_preview();
  /// Consecutive commits with the same `gesture`, if it is not -1, are undone together.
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
  };

  void begin_opening(const Settings& request, const Opening& opening, const MeasurementPtr& known = nullptr);
  bool preview(std::optional<StageOf> stage_of, const QString& text);
  void accept(const SnapshotPtr& snapshot);
  void reject(const Diagnostic& cause, const Settings& request);

  SnapshotPtr current_;
  SnapshotPtr preview_;
  QString preview_text_;
  QString path_;
  QString title_;  ///< of an opened profile that has no file
  std::optional<Opening> opening_;
  std::optional<Settings> pending_;
  QString pending_text_;
  QUndoStack undo_stack_;
  PlanJobs jobs_;
};

}  // namespace stagecraft::gui
