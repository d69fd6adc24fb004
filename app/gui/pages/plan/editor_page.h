#pragma once

#include <QWidget>

#include "app/gui/document/lecture.h"
#include "app/gui/document/playback.h"
#include "app/gui/document/selection.h"
#include "app/gui/widgets/figure.h"

class QComboBox;
class QLineEdit;
class QSplitter;
class QTabWidget;
class QToolBar;
class QToolButton;

namespace stagecraft::gui {

class CutsPanel;
class DeviceMap;
class GraphView;
class PlanForm;
class SweepPanel;
class TimelineView;

/// All the views that edit a plan, and their actions. Destroy it before its document.
///
///     prediction | graph
///     form       | timeline, cuts, sweeps or devices
///     inspector  | stages, alternatives or problems
class EditorPage : public QWidget {
  Q_OBJECT

 public:
  enum class View { timeline, cuts, sweeps, stages, alternatives, problems, devices };

  explicit EditorPage(Document& document, QWidget* parent = nullptr);
  ~EditorPage() override;

  /// For the menus of these names. Undo and Redo come first. All have object names, and the others are off while the
  /// page is hidden.
  QList<QAction*> edit_actions() const { return edit_actions_; }
  QList<QAction*> view_actions() const { return view_actions_; }
  QByteArray save_layout() const;
  void restore_layout(const QByteArray& layout);
  QList<Figure> figures() const;

  /// Brings its tab to the front.
  void show_view(View view);
  /// Hides all that a lesson does not need; nothing brings it back.
  void show_lecture(const std::optional<Lecture>& lecture);
  Selection& selection() { return selection_; }
  Playback& playback() { return playback_; }

 signals:
  void failed(const QString& message);

 protected:
  void showEvent(QShowEvent* event) override;
  void hideEvent(QHideEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  QWidget* make_side();
  QWidget* make_graph_card();
  QTabWidget* make_charts();
  QTabWidget* make_tables();
  void link_timeline();
  QList<QSplitter*> splitters() const;

  // In editor_panes.cpp.
  /// The pane fills the page; null brings back the others.
  void fill_with(QWidget* pane);
  QToolButton* make_fill_button(QWidget* pane);
  void show_panes();
  void arrange_lecture();

  // In editor_actions.cpp.
  QAction* make_action(const char* name, const QString& text, const QKeySequence& keys, const QString& help,
                       const std::function<void()>& run, const std::function<bool()>& allowed = {});
  QAction* action(const char* name) const;
  void make_edit_actions();
  void make_view_actions();
  void make_playback_actions();
  void update_actions();
  int target_boundary() const;
  void split();
  void zoom(double factor);

  Document& document_;
  Selection selection_;
  Playback playback_;
  GraphView* graph_;
  TimelineView* timeline_;
  CutsPanel* cuts_;
  SweepPanel* sweeps_;
  PlanForm* form_;
  QLineEdit* search_;
  QComboBox* overlay_;
  DeviceMap* devices_;
  QWidget* side_ = nullptr;
  QWidget* graph_card_ = nullptr;
  QWidget* filling_ = nullptr;
  std::optional<Lecture> lecture_;
  QByteArray own_layout_;  ///< from before the lecture
  QTabWidget* charts_ = nullptr;
  QTabWidget* tables_ = nullptr;
  QList<QAction*> edit_actions_;
  QList<QAction*> view_actions_;
  std::vector<std::pair<QAction*, std::function<bool()>>> conditions_;
};

}  // namespace stagecraft::gui
