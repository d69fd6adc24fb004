#include "app/gui/main_window.h"

#include <QActionGroup>
#include <QApplication>
#include <QCloseEvent>
#include <QMenuBar>
#include <QMessageBox>
#include <QMimeData>
#include <QScreen>
#include <QSplitter>
#include <QStackedWidget>
#include <QStyleHints>
#include <QToolButton>

#include <QScrollArea>
#include <QTimer>
#include "app/gui/common/preferences.h"
#include "app/gui/lessons/lesson_list.h"
#include "app/gui/lessons/lesson_panel.h"
#include "app/gui/pages/help_window.h"
#include "app/gui/pages/monitor/run_timeline.h"
#include "app/gui/pages/monitor/runs_page.h"
#include "app/gui/pages/plan/editor_page.h"
#include "app/gui/pages/plan/plan_form.h"
#include "app/gui/pages/recipe/recipe_page.h"
#include "app/gui/pages/results/results_page.h"
#include "app/gui/pages/welcome_page.h"
#include "app/gui/status_bar.h"
#include "app/gui/widgets/appearance.h"
#include "app/gui/widgets/banner.h"
#include "app/gui/widgets/card.h"
#include "app/gui/widgets/controls.h"
#include "app/gui/widgets/exports.h"
#include "core/base/hub_names.h"
#include "core/model/zoo/zoo.h"

namespace stagecraft::gui {
namespace {

QString dropped_file(const QMimeData& mime) {
  return mime.urls().size() == 1 ? mime.urls().front().toLocalFile() : QString();
}

}  // namespace

MainWindow::MainWindow(QWidget* parent) : QMainWindow(parent) {
  setAcceptDrops(true);
  setWindowIcon(make_icon("stagecraft"));
  build();
  // With room for the window's frame.
  const QSize first_size = QSize(1440, 900).boundedTo(screen()->availableSize() - QSize(4, 32));
  if (!restoreGeometry(preference::layout("window").get())) resize(first_size);

  connect(&document_, &Document::changed, this, &MainWindow::show_title);
  connect(&document_, &Document::opened, this, [](const QString& source) {
    const QFileInfo file(source);
    if (!source.isEmpty())
      remember_recent(file.isFile() || has_entry(source.toStdString(), "config.json") ? file.absoluteFilePath()
                                                                                      : source);
  });
  connect(&document_, &Document::requested, this, [this] { field_to_show_.clear(); });
  connect(
      &document_, &Document::opened, this,
      [this] {
        if (!field_to_show_.isEmpty()) show_field(std::exchange(field_to_show_, {}));
      },
      Qt::QueuedConnection);
  connect(&runs_, &RunList::ended, this, [this](const Run& run) {
    if (page() == Page::runs && runs_page_->selected() == &run) return;
    const QString news = run.name() + " · " + run.phase_text();
    run.error().isEmpty() ? banner_->show_news(news) : banner_->show_error(news + " · " + run.error());
  });
  connect(QApplication::styleHints(), &QStyleHints::colorSchemeChanged, this, [this] {
    if (preference::theme.get().isEmpty() && QApplication::activeModalWidget() == nullptr) build();
  });
}

// The pages refer to the document and the runs, which as members would go before them.
MainWindow::~MainWindow() { tear_down(); }

void MainWindow::tear_down() {
  if (QWidget* field = focusWidget()) field->clearFocus();  // while there is still a page to take in what was typed
  delete findChild<HelpWindow*>();
  delete menuBar();
  delete statusBar();
  delete centralWidget();
}

void MainWindow::build() {
  const Page shown = pages_ != nullptr ? page() : Page::start;
  const Run* selected = pages_ != nullptr ? runs_page_->selected() : nullptr;
  if (pages_ != nullptr) {
    save_layout();
    tear_down();
  }
  apply_appearance();

  setCentralWidget(new QWidget);
  banner_ = new Banner;
  pages_ = new QStackedWidget;
  draft_ = new RecipeDraft(document_, centralWidget());
  training_ = new Training(document_, *draft_, runs_, centralWidget());
  const QList<QAction*> ways_in = make_open_actions();
  editor_ = new EditorPage(document_);
  recipe_page_ = new RecipePage(document_, *draft_, *training_);
  runs_page_ = new RunsPage(runs_, training_->train, ways_in.back());
  results_page_ = new ResultsPage(runs_);
  for (QWidget* each : std::initializer_list<QWidget*>{make_welcome_page(ways_in), make_plan_page(), recipe_page_,
                                                       runs_page_, results_page_}) {
    pages_->addWidget(each);
  }
  auto* grid = new QGridLayout(centralWidget());
  grid->setContentsMargins(0, 0, 4, 0);
  grid->setSpacing(0);
  grid->addWidget(make_rail(), 0, 0, 2, 1);
  grid->addWidget(banner_, 0, 1);
  grid->addWidget(pages_, 1, 1);
  grid->setRowStretch(1, 1);
  grid->setColumnStretch(1, 1);

  add_file_menu(ways_in);
  menuBar()->addMenu(tr("&Edit"))->addActions(editor_->edit_actions());
  add_view_menu();
  add_other_menus();
  connect_pages();
  runs_page_->restore_layout(preference::layout("runs").get());
  if (selected != nullptr) runs_page_->select(*selected);
  if (course_.lesson() != nullptr) document_.set_title(course_.title());
  show_page(shown);
  show_title();
}

QWidget* MainWindow::make_welcome_page(const QList<QAction*>& ways_in) {
  auto* welcome = new WelcomePage(recovery_, ways_in);
  connect(welcome, &WelcomePage::open_requested, this, &MainWindow::open);
  connect(welcome, &WelcomePage::example_requested, this,
          [this](const Settings& example) { replace_document([&] { document_.open(example); }); });
  connect(welcome, &WelcomePage::failed, banner_, &Banner::show_error);
  connect(welcome, &WelcomePage::restore_requested, this,
          [this](const Draft& draft) { replace_document([&] { recovery_.restore(draft); }); });
  connect(welcome, &WelcomePage::discard_requested, &recovery_, &Recovery::discard);
  welcome->add_lessons(
      make_lesson_list(course_, [this](int index) { replace_document([&] { course_.open(index); }); }));
  return welcome;
}

QWidget* MainWindow::make_plan_page() {
  auto* page = new QSplitter;
  page->addWidget(editor_);
  auto* lesson = new LessonPanel(document_, course_, page);
  page->addWidget(lesson);
  page->setHandleWidth(4);
  page->setChildrenCollapsible(false);
  page->setStretchFactor(0, 1);
  page->setSizes({1, lesson->minimumWidth() * 5 / 4});
  page->setFocusProxy(editor_);
  connect(lesson, &LessonPanel::finished, this, [this] { show_page(Page::start); });
  editor_->restore_layout(preference::layout("plan").get());
  const auto arrange = [this, lesson] { editor_->show_lecture(lesson->lecture()); };
  connect(lesson, &LessonPanel::lecture_changed, editor_, arrange);
  QTimer::singleShot(0, editor_, arrange);  // once the views have their sizes
  return page;
}

QWidget* MainWindow::make_rail() {
  auto* rail = new QWidget;
  auto* column = new QVBoxLayout(rail);
  column->setContentsMargins(4, 2, 4, 0);
  column->setSpacing(4);
  const auto add_button = [&](QAction* action) {
    auto* button = new QToolButton;
    button->setObjectName(action->objectName());
    button->setDefaultAction(action);
    button->setToolButtonStyle(Qt::ToolButtonTextUnderIcon);
    button->setAutoRaise(true);
    button->setIconSize({22, 28});
    button->setFont(scaled(QApplication::font(), 0.92));
    button->setFixedSize(5 * fontInfo().pixelSize(), fontMetrics().height() + 40);
    column->addWidget(button);
    return button;
  };
  page_actions_ = new QActionGroup(rail);
  for (const auto& [name, text] :
       {std::pair{"start", tr("Start")}, std::pair{"plan", tr("Plan")}, std::pair{"recipe", tr("Recipe")},
        std::pair{"runs", tr("Runs")}, std::pair{"results", tr("Results")}}) {
    const auto page = static_cast<Page>(page_actions_->actions().size());
    QAction* action = page_actions_->addAction(make_icon(name), text);
    action->setObjectName(QString(name) + "_page");
    action->setCheckable(true);
    action->setShortcut(QKeySequence(QString("Ctrl+%1").arg(static_cast<int>(page) + 1)));
    action->setToolTip(with_shortcut(text, *action));
    connect(action, &QAction::triggered, this, [this, page] { show_page(page); });
    add_button(action);
  }
  column->addStretch();
  training_->train->setIcon(make_icon("train", Qt::white));
  training_->train->setIconVisibleInMenu(false);
  make_primary(add_button(training_->train));
  return rail;
}

void MainWindow::connect_pages() {
  auto* status = new StatusBar(document_, runs_);
  setStatusBar(status);
  connect(status, &StatusBar::run_requested, this, &MainWindow::show_run);
  connect(&document_, &Document::requested, banner_, &QWidget::hide);
  connect(&document_, &Document::failed, banner_, [this](const QString& message) {
    // The recipe's page says it beside the way back.
    if (page() != Page::recipe || document_.opening() || !draft_->pending()) banner_->show_error(message);
  });
  connect(&document_, &Document::refused, banner_, [this](const Diagnostic& cause, const QList<Offer>& offers) {
    if (banner_->message() != message_text(cause)) return;
    const auto show = [this](const Setting& setting) { show_field(QString::fromStdString(setting.key())); };
    banner_->show_offers(offers.isEmpty() && document_.snapshot() && !document_.opening() ? field_offers(cause, show)
                                                                                          : offers);
  });
  connect(editor_, &EditorPage::failed, banner_, &Banner::show_error);
  connect(training_, &Training::failed, banner_, &Banner::show_error);
  connect(training_, &Training::reported, banner_, &Banner::show_news);
  connect(training_, &Training::target_wanted, this, [this] { show_field("target"); });
  connect(runs_page_, &RunsPage::failed, banner_, &Banner::show_error);
  connect(runs_page_, &RunsPage::selection_changed, results_page_,
          [this] { results_page_->select(runs_page_->selected()); });
  connect(results_page_, &ResultsPage::failed, banner_, &Banner::show_error);
  connect(results_page_, &ResultsPage::reported, banner_, &Banner::show_news);
  connect(training_, &Training::started, this, &MainWindow::show_run);
  const RunActions* actions = &runs_page_->run_actions();
  connect(actions, &RunActions::failed, banner_, &Banner::show_error);
  connect(actions->replan, &QAction::triggered, this, [this] { show_page(Page::runs); });
  // Without its path, so that saving cannot change what the run was.
  connect(actions, &RunActions::open_requested, this, [this](const Settings& plan, const Setting* setting) {
    replace_document([&] { document_.open(plan); });
    if (setting != nullptr && document_.opening()) field_to_show_ = QString::fromStdString(setting->key());
  });
  connect(&runs_page_->timeline(), &RunTimeline::failed, banner_, &Banner::show_error);
  connect(&runs_page_->timeline(), &RunTimeline::open_requested, this,
          [this](const Settings& plan, const Profile& costs, const QString& title) {
            replace_document([&] { document_.open(plan, costs, title); });
          });
}

MainWindow::Page MainWindow::page() const { return static_cast<Page>(pages_->currentIndex()); }

void MainWindow::show_page(Page page) {
  pages_->setCurrentIndex(static_cast<int>(page));
  page_actions_->actions().at(static_cast<int>(page))->setChecked(true);
  pages_->currentWidget()->setFocus();
}

void MainWindow::show_run(const Run& run) {
  banner_->hide();
  runs_page_->select(run);
  show_page(Page::runs);
}

void MainWindow::show_field(const QString& name) {
  auto* form = editor_->findChild<PlanForm*>();
  auto* field = form->findChild<QWidget*>(name);
  show_page(field != nullptr ? Page::plan : Page::recipe);
  if (field != nullptr && field->isHidden()) form->more_button().click();
  if (field == nullptr) field = recipe_page_->findChild<QWidget*>(name);
  if (field == nullptr) return;
  // Later, when the page has enabled its fields.
  QTimer::singleShot(0, field, [this, field] {
    field->setFocus(Qt::ShortcutFocusReason);
    for (QScrollArea* area : pages_->findChildren<QScrollArea*>()) {
      if (area->isAncestorOf(field)) area->ensureWidgetVisible(field);
    }
  });
}

void MainWindow::show_title() {
  setWindowTitle(document_.snapshot() ? tr("%1[*] – Stagecraft").arg(document_.title()) : "Stagecraft[*]");
  setWindowModified(document_.modified());
}

void MainWindow::open(const QString& source) {
  if (const QString folder = run_folder_at(source); !folder.isEmpty()) {
    remember_recent(folder);
    show_run(runs_.open(folder));
  } else if (is_lesson_file(source)) {
    try {
      replace_document([&] { course_.open_file(source); });
      remember_recent(QFileInfo(source).absoluteFilePath());
    } catch (const InputError& error) {
      banner_->show_error(message_of(error));
    }
  } else if (QFileInfo(source).isDir() && !is_zoo_name(source.toStdString()) && !is_hub_model(source.toStdString())) {
    banner_->show_error(tr("%1 holds no run: it has no status.json. Choose the folder that --out named, once its run "
                           "has started. Data is chosen on the Recipe page.")
                            .arg(source));
  } else {
    replace_document([&] { document_.open(source); });
  }
}

void MainWindow::open_default() {
  replace_document([this] { document_.open_example(); });
  if (!recovery_.abandoned().empty()) show_page(Page::start);
}

void MainWindow::replace_document(const std::function<void()>& open) {
  if (!may_lose_edits()) return;
  open();
  if (document_.opening()) show_page(Page::plan);
}

bool MainWindow::save() {
  pages_->currentWidget()->setFocus();  // takes in a number that is still being typed
  return document_.path().isEmpty() ? save_as() : document_.save(document_.path());
}

bool MainWindow::save_as() {
  pages_->currentWidget()->setFocus();
  const QString proposal = QFileInfo(document_.title()).completeBaseName() + "-plan.json";
  const QString path = ask_where_to_save(
      this, tr("Save Plan"), document_.path().isEmpty() ? proposal : document_.path(), {tr("Plans (*.json)")});
  if (path.isEmpty() || !document_.save(path)) return false;
  remember_recent(path);
  return true;
}

bool MainWindow::may_lose_edits() {
  if (!document_.modified()) return true;
  // Without a file, the title is the model's, which saving leaves alone.
  const QString question = document_.path().isEmpty() ? tr("Save the plan for %1?") : tr("Save the changes to %1?");
  QMessageBox box(QMessageBox::Question, tr("Unsaved Changes"), question.arg(document_.title()),
                  QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, this);
  box.setTextFormat(Qt::PlainText);
  if (std::ranges::any_of(runs_.runs(), &Run::active)) box.setInformativeText(tr("Runs go on either way."));
  const int answer = box.exec();
  return answer == QMessageBox::Discard || (answer == QMessageBox::Save && save());
}

void MainWindow::save_layout() const {
  preference::layout("window").set(saveGeometry());
  preference::layout("plan").set(editor_->save_layout());
  preference::layout("runs").set(runs_page_->save_layout());
}

void MainWindow::closeEvent(QCloseEvent* event) {
  event->setAccepted(may_lose_edits());
  if (event->isAccepted()) save_layout();
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  if (!dropped_file(*event->mimeData()).isEmpty()) event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
  event->acceptProposedAction();
  // Later, so that the program it was dragged from does not wait for an answer about unsaved edits.
  QTimer::singleShot(0, this, [this, path = dropped_file(*event->mimeData())] { open(path); });
}

}  // namespace stagecraft::gui
