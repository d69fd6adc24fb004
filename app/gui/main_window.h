#pragma once

#include <QMainWindow>

#include "app/gui/document/recovery.h"
#include "app/gui/lessons/course.h"
#include "app/gui/runs/run_list.h"

class QActionGroup;
class QStackedWidget;

namespace stagecraft::gui {

class Banner;
class EditorPage;
class RecipeDraft;
class RecipePage;
class ResultsPage;
class RunsPage;
class Training;

/// One document and the list of runs, shown on five pages. The menus are in main_menus.cpp.
class MainWindow : public QMainWindow {
  Q_OBJECT

 public:
  enum class Page { start, plan, recipe, runs, results };

  explicit MainWindow(QWidget* parent = nullptr);
  ~MainWindow() override;

  Document& document() { return document_; }
  RunList& runs() { return runs_; }
  /// A zoo name, a model, a profile, a plan, a lesson or a run's folder. Asks first if that would lose edits.
  void open(const QString& source);
  /// What the window does without an argument: it opens the example, and points out what the last one left.
  void open_default();
  Page page() const;
  void show_page(Page page);

 protected:
  void closeEvent(QCloseEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  /// Makes all widgets and actions anew, in the current theme and language.
  void build();
  void tear_down();
  QWidget* make_welcome_page(const QList<QAction*>& ways_in);
  QWidget* make_plan_page();
  QWidget* make_rail();
  void connect_pages();
  QList<QAction*> make_open_actions();
  void add_file_menu(const QList<QAction*>& ways_in);
  void add_view_menu();
  void add_other_menus();

  /// Calls `open` unless the user keeps unsaved edits, and shows the plan.
  void replace_document(const std::function<void()>& open);
  void show_run(const Run& run);
  /// Brings its field into view, with the focus.
  void show_field(const QString& name);
  void show_title();
  bool save();
  bool save_as();
  bool may_lose_edits();
  void save_layout() const;

  Document document_;
  Recovery recovery_{document_};
  Course course_{document_};
  RunList runs_;
  QString field_to_show_;  ///< once the plan that is being opened is there

  // All of these live as long as the central widget.
  Banner* banner_ = nullptr;
  QStackedWidget* pages_ = nullptr;
  QActionGroup* page_actions_ = nullptr;
  EditorPage* editor_ = nullptr;
  RecipePage* recipe_page_ = nullptr;
  RunsPage* runs_page_ = nullptr;
  ResultsPage* results_page_ = nullptr;
  RecipeDraft* draft_ = nullptr;
  Training* training_ = nullptr;
};

}  // namespace stagecraft::gui
