#include <QAction>
#include <QComboBox>
#include <QLineEdit>
#include <QMenu>
#include <QTabWidget>

#include "app/gui/pages/plan/cut_diagram.h"
#include "app/gui/pages/plan/cuts_panel.h"
#include "app/gui/pages/plan/editor_page.h"
#include "app/gui/pages/plan/inspector.h"
#include "app/gui/widgets/controls.h"
#include "app/gui/widgets/diagrams/graph_view.h"
#include "app/gui/widgets/diagrams/timeline_view.h"

namespace stagecraft::gui {
namespace {

constexpr double kZoomStep = 1.4;

QAction* separator(QObject* parent) {
  auto* action = new QAction(parent);
  action->setSeparator(true);
  return action;
}

/// On a tool bar, an action is its icon, or else the short text.
QAction* on_bar(QAction* action, const char* icon, const QString& text = {}) {
  if (icon != nullptr) action->setIcon(make_icon(icon));
  action->setIconText(text);
  action->setIconVisibleInMenu(false);
  return action;
}

}  // namespace

QAction* EditorPage::make_action(const char* name, const QString& text, const QKeySequence& keys, const QString& help,
                                 const std::function<void()>& run, const std::function<bool()>& allowed) {
  QAction* action = addAction(text, keys);
  action->setObjectName(name);
  action->setToolTip(with_shortcut(help.isEmpty() ? action->iconText() : help, *action));
  if (run) connect(action, &QAction::triggered, this, run);
  conditions_.emplace_back(action, allowed);
  return action;
}

QAction* EditorPage::action(const char* name) const { return findChild<QAction*>(name, Qt::FindDirectChildrenOnly); }

void EditorPage::update_actions() {
  const SnapshotPtr shown = document_.snapshot();
  const bool usable = isVisible() && shown && !document_.opening();
  for (const auto& [action, allowed] : conditions_) action->setEnabled(usable && (!allowed || allowed()));
  const int boundary = shown ? selection_.selected().boundary() : -1;
  action("pin")->setChecked(boundary >= 0 && shown->pinned[boundary]);
  action("baseline")->setChecked(document_.baseline() != nullptr);
  if (QAction* play = action("play"); play->data() != playback_.playing()) {
    play->setData(playback_.playing());
    play->setText(playback_.playing() ? tr("&Pause the Schedule") : tr("&Play the Schedule"));
    on_bar(play, playback_.playing() ? "pause" : "train");
  }
}

/// The selected one, else the one after the selected stage or node, else the last.
int EditorPage::target_boundary() const {
  const Subject& subject = selection_.selected();
  const int last = document_.snapshot()->stage_count() - 2;
  const int near = std::max(subject.boundary(), subject.stage_in(document_.snapshot()->plan));
  return near < 0 ? last : std::min(near, last);
}

void EditorPage::split() {
  const Subject subject = selection_.selected();
  const SnapshotPtr shown = document_.snapshot();
  if (subject.kind == Subject::Kind::cut) return document_.split_at(subject.cut);
  if (subject.has_nodes()) return document_.split_stage(shown->plan.stage_of[subject.end - 1], subject.cut_in(*shown));
  document_.add_boundary(subject.stage_in(shown->plan));
}

void EditorPage::make_edit_actions() {
  QAction* undo = on_bar(document_.undo_stack().createUndoAction(this), "undo");
  QAction* redo = on_bar(document_.undo_stack().createRedoAction(this), "redo");
  undo->setObjectName("undo");
  redo->setObjectName("redo");
  undo->setShortcuts(QKeySequence::Undo);
  redo->setShortcuts(QKeySequence::Redo);
  addActions({undo, redo});

  const auto still = [this] { return document_.settled(); };
  const auto has_boundary = [this] { return document_.settled() && document_.snapshot()->stage_count() > 1; };
  const auto has_nodes = [this, has_boundary] { return has_boundary() && selection_.selected().has_nodes(); };
  QAction* split = make_action(
      "split", tr("&Split Stage"), Qt::Key_Insert,
      tr("Add a boundary after the selected node, or halve the selected or slowest stage"), [this] { this->split(); },
      still);
  QAction* merge = make_action(
      "merge", tr("&Merge Stages"), Qt::Key_Delete, tr("Remove the selected boundary, or else the last one"),
      [this] { document_.remove_boundary(target_boundary()); }, has_boundary);
  QAction* pin = make_action(
      "pin", tr("&Pin Boundary"), Qt::Key_P,
      tr("Keep the selected boundary where it is when the planner places the others"),
      [this] { document_.set_pinned(target_boundary(), !document_.snapshot()->pinned[target_boundary()]); },
      [this] { return document_.settled() && selection_.selected().boundary() >= 0; });
  pin->setCheckable(true);
  QAction* balance = make_action(
      "balance", tr("&Balance Stages"), Qt::CTRL | Qt::Key_B,
      tr("Let the planner place the boundaries that are not pinned"), [this] { document_.balance(); }, has_boundary);
  QAction* anew = make_action(
      "plan_anew", tr("&Auto-Plan"), Qt::CTRL | Qt::SHIFT | Qt::Key_B,
      tr("Let the planner choose the whole layout for these devices and this batch"), [this] { document_.plan_anew(); },
      [this] { return !lecture_; });
  QAction* ask = make_action(
      "ask", tr("P&lan For…"), Qt::CTRL | Qt::Key_L, tr("Choose this machine, a preset, a profile or a target"),
      [this] { document_.ask(); },
      [this] {
        return document_.settled() && !document_.is_exercise() && !document_.snapshot()->measurement->is_from_file();
      });
  QAction* measure = make_action(
      "measure_again", tr("Meas&ure Again"), {}, tr("Drop the times that were measured, and time the model anew"),
      [this] { document_.measure_again(); }, [this] { return document_.settled() && document_.can_measure(); });
  QAction* baseline =
      make_action("baseline", tr("Pin as Basel&ine"), Qt::CTRL | Qt::Key_D, tr("Compare what follows with this plan"),
                  [this] { document_.set_baseline(document_.baseline() ? nullptr : document_.snapshot()); });
  baseline->setCheckable(true);
  QAction* earlier = make_action(
      "move_earlier", tr("Move to the Pre&vious Stage"), Qt::SHIFT | Qt::Key_Left, {},
      [this] { graph_->shift_selection(-1); }, has_nodes);
  QAction* later = make_action(
      "move_later", tr("Move to the Ne&xt Stage"), Qt::SHIFT | Qt::Key_Right, {},
      [this] { graph_->shift_selection(1); }, has_nodes);
  edit_actions_ = {undo,
                   redo,
                   separator(this),
                   on_bar(split, nullptr, tr("Split")),
                   on_bar(merge, nullptr, tr("Merge")),
                   on_bar(pin, nullptr, tr("Pin")),
                   earlier,
                   later,
                   separator(this),
                   on_bar(balance, nullptr, tr("Balance")),
                   anew,
                   ask,
                   measure,
                   baseline,
                   separator(this),
                   make_action("select_node", tr("Select a &Node"), Qt::Key_N, {}, [this] { graph_->select_node(); }),
                   make_action(
                       "select_boundary", tr("Select a Boundar&y"), Qt::Key_B, {},
                       [this] { graph_->select_boundary(); }, has_boundary),
                   make_action("find", tr("&Find Nodes"), QKeySequence::Find, {}, [this] {
                     search_->setFocus();
                     search_->selectAll();
                   })};

  graph_->setContextMenuPolicy(Qt::CustomContextMenu);
  connect(graph_, &QWidget::customContextMenuRequested, this, [=, this](QPoint point) {
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    if (selection_.selected().has_nodes()) {
      menu->addActions({earlier, later, split, action("toggle_block")});
    } else if (selection_.selected().boundary() >= 0) {
      menu->addActions({pin, merge});
    }
    menu->addSeparator();
    menu->addActions({balance, anew, action("fit")});
    menu->popup(graph_->mapToGlobal(point));
  });
}

/// A factor of 0 fits.
void EditorPage::zoom(double factor) {
  const auto apply = [factor](auto& view) { factor > 0 ? view.zoom(factor) : view.fit(); };
  const auto is_meant = [this](const QWidget& view) {
    return view.underMouse() || (view.hasFocus() && !graph_->underMouse());
  };
  if (is_meant(*timeline_)) return apply(*timeline_);
  if (is_meant(cuts_->diagram())) return apply(cuts_->diagram());
  apply(*graph_);
}

void EditorPage::make_view_actions() {
  const auto has_blocks = [this] { return graph_->has_blocks(); };
  const auto make_switch = [this](const char* name, const QString& text, auto* view, auto show) {
    QAction* action = make_action(name, text, {}, {}, {});
    action->setCheckable(true);
    action->setChecked(true);
    connect(action, &QAction::toggled, view, show);
    return action;
  };
  view_actions_ = {
      make_action("zoom_in", tr("Zoom &In"), QKeySequence::ZoomIn, {}, [this] { zoom(kZoomStep); }),
      make_action("zoom_out", tr("Zoom &Out"), QKeySequence::ZoomOut, {}, [this] { zoom(1 / kZoomStep); }),
      on_bar(make_action("fit", tr("&Fit"), Qt::Key_F, {},
                         [this] {
                           if (!timeline_->underMouse() && !cuts_->diagram().underMouse()) graph_->fit();
                           zoom(0);
                         }),
             "fit"),
      separator(this),
      on_bar(
          make_action(
              "expand", tr("&Expand Blocks"), Qt::Key_BracketRight, {}, [this] { graph_->expand_level(); }, has_blocks),
          "expand"),
      on_bar(make_action(
                 "collapse", tr("&Collapse Blocks"), Qt::Key_BracketLeft, {}, [this] { graph_->collapse_level(); },
                 has_blocks),
             "collapse"),
      make_switch("shapes", tr("&Shapes on Edges"), graph_, &GraphView::show_shapes),
      make_switch("critical_path", tr("C&ritical Path"), timeline_, &TimelineView::show_critical_path),
      make_switch("fold_views", tr("Fold &View Operators"), graph_, &GraphView::fold_views),
      make_switch("fold_devices", tr("Fold &Alike Devices"), timeline_, &TimelineView::set_folding),
      make_switch("by_stage", tr("Colour the Timeline by Sta&ge"), timeline_, &TimelineView::color_by_stage),
      make_action("fill", tr("Fill the Window with This Pa&ne"), Qt::Key_M, {},
                  [this] {
                    QWidget* pane = graph_card_;
                    for (QWidget* other : {charts_, tables_}) {
                      if (other->underMouse() || (!graph_card_->underMouse() && other->isAncestorOf(focusWidget())))
                        pane = other;
                    }
                    fill_with(filling_ == nullptr ? pane : nullptr);
                  }),
      separator(this)};
  action("by_stage")->setChecked(false);
  action("zoom_in")->setShortcuts({QKeySequence::ZoomIn, Qt::CTRL | Qt::Key_Equal});
  make_action(
      "toggle_block", tr("Expand or Collapse the Block"), {}, {}, [this] { graph_->toggle_block(); }, has_blocks);

  auto* go = new QMenu(tr("&Go To"), this);
  const QString names[] = {tr("Timeline"), tr("Cuts"), tr("Sweeps"), tr("Stages"), tr("Alternatives"), tr("Problems")};
  go->addAction(make_action("go_graph", tr("Graph"), Qt::ALT | Qt::Key_0, {}, [this] { graph_->setFocus(); }));
  for (int index = 0; index < std::ssize(names); ++index) {
    go->addAction(make_action("go", names[index], Qt::ALT | static_cast<Qt::Key>(Qt::Key_1 + index), {}, [this, index] {
      const auto view = static_cast<View>(index);
      show_view(view);
      (view == View::timeline ? timeline_ : (view < View::stages ? charts_ : tables_)->currentWidget())->setFocus();
    }));
  }
  go->addAction(make_action("go_inspector", tr("Inspector"), Qt::ALT | Qt::Key_7, {},
                            [this] { findChild<Inspector*>()->setFocus(); }));
  go->addAction(
      make_action("go_devices", tr("Devices"), Qt::ALT | Qt::Key_8, {}, [this] { show_view(View::devices); }));
  view_actions_ << go->menuAction();
}

void EditorPage::make_playback_actions() {
  const auto with_timeline = [this](const std::function<void()>& run) {
    return [this, run] {
      show_view(View::timeline);
      run();
    };
  };
  view_actions_ << make_action("play", tr("&Play the Schedule"), Qt::Key_K, tr("Play or pause the schedule"),
                               with_timeline([this] { playback_.toggle(); }))
                << on_bar(make_action("step_forward", tr("Step For&ward"), Qt::Key_Period, {},
                                      with_timeline([this] { playback_.step(1); })),
                          "next")
                << on_bar(make_action("step_back", tr("Step &Back"), Qt::Key_Comma, {},
                                      with_timeline([this] { playback_.step(-1); }),
                                      [this] { return playback_.time().has_value(); }),
                          "previous")
                << on_bar(make_action(
                              "end_playback", tr("En&d Playback"), {}, {}, [this] { playback_.stop(); },
                              [this] { return playback_.time().has_value(); }),
                          "stop");
}

}  // namespace stagecraft::gui
