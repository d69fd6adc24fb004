#include <QActionGroup>
#include <QApplication>
#include <QFileDialog>
#include <QMenuBar>
#include <QMessageBox>

#include "app/gui/common/preferences.h"
#include "app/gui/common/wording.h"
#include "app/gui/export_menu.h"
#include "app/gui/main_window.h"
#include "app/gui/pages/help_window.h"
#include "app/gui/pages/hub_dialog.h"
#include "app/gui/pages/monitor/runs_page.h"
#include "app/gui/pages/plan/editor_page.h"
#include "app/gui/pages/recipe/recipe_page.h"
#include "app/gui/pages/results/results_page.h"
#include "app/gui/targets/targets_dialog.h"
#include "app/gui/widgets/banner.h"
#include "app/gui/widgets/controls.h"
#include "app/gui/widgets/live_plot.h"
#include "core/model/decoders/decoder_config.h"
#include "core/model/zoo/zoo.h"

namespace stagecraft::gui {
namespace {

using Choices = QList<std::pair<QString, QString>>;  ///< text, and the value to store

void add_choices(QMenu* menu, const Preference<QString>& stored, const Choices& choices,
                 const std::function<void()>& apply) {
  auto* group = new QActionGroup(menu);
  for (const auto& [text, value] : choices) {
    QAction* action = group->addAction(menu->addAction(text, menu, [&stored, chosen = value, apply] {
      stored.set(chosen);
      apply();
    }));
    action->setCheckable(true);
    action->setChecked(stored.get() == value);
  }
}

}  // namespace

QList<QAction*> MainWindow::make_open_actions() {
  auto* file = new QAction(tr("&Open…"), centralWidget());
  file->setShortcut(QKeySequence::Open);
  file->setToolTip(tr("Open a model, a profile, a plan or a lesson"));
  connect(file, &QAction::triggered, this, [this] {
    const QString path = QFileDialog::getOpenFileName(
        this, tr("Open"), {}, tr("Models, plans, profiles and lessons (*.pt2 *.json *.txt);;All files (*)"));
    if (!path.isEmpty()) open(path);
  });
  auto* hub = new QAction(tr("Open &Hugging Face Model…"), centralWidget());
  hub->setObjectName("open_hub");
  hub->setShortcut(QKeySequence("Ctrl+H"));
  hub->setToolTip(tr("Fine-tune a pretrained model on your own data"));
  connect(hub, &QAction::triggered, this, [this] {
    HubDialog dialog(this);
    if (dialog.exec() != QDialog::Accepted) return;
    try {
      replace_document([this, settings = dialog.settings()] { document_.open_model(settings); });
    } catch (const InputError& error) {
      banner_->show_error(message_of(error));
    }
  });
  auto* run = new QAction(tr("Open R&un…"), centralWidget());
  run->setShortcut(QKeySequence("Ctrl+Shift+O"));
  run->setToolTip(tr("Watch a run that was started elsewhere, or look at one that has ended"));
  connect(run, &QAction::triggered, this, [this] {
    const QString path = QFileDialog::getExistingDirectory(this, tr("Open a Run's Folder"));
    if (!path.isEmpty()) open(path);
  });
  return {file, hub, run};
}

void MainWindow::add_file_menu(const QList<QAction*>& ways_in) {
  QMenu* menu = menuBar()->addMenu(tr("&File"));
  menu->addActions(ways_in);
  QMenu* zoo = menu->addMenu(tr("Open from the &Zoo"));
  for (const auto& models : {zoo_names(), decoder_names()}) {
    if (!zoo->isEmpty()) zoo->addSeparator();
    for (const std::string& model : models) {
      const QString name = QString::fromStdString(model);
      zoo->addAction(name, this, [this, name] { open(name); });
    }
  }
  QMenu* recent = menu->addMenu(tr("Open &Recent"));
  connect(menu, &QMenu::aboutToShow, recent, [this, recent] {
    recent->clear();
    for (const QString& source : preference::recent.get()) {
      recent->addAction(without_mnemonic(short_path(source)), this, [this, source] { open(source); });
    }
    recent->setEnabled(!recent->isEmpty());
  });
  menu->addSeparator();

  const QList saving{menu->addAction(tr("&Save Plan"), QKeySequence::Save, this, &MainWindow::save),
                     menu->addAction(tr("Save Plan &As…"), QKeySequence("Ctrl+Shift+S"), this, &MainWindow::save_as)};
  const auto enable = [this, saving] {
    for (QAction* action : saving) {
      action->setEnabled(document_.snapshot() && !document_.opening() && !document_.is_exercise());
    }
  };
  connect(&document_, &Document::changed, menu, enable);
  enable();

  const auto figures = [this]() -> QList<Figure> {
    if (page() == Page::runs) return runs_page_->figures();
    if (page() == Page::results) return results_page_->figures();
    if (page() == Page::recipe) return {recipe_page_->rate_plot().figure()};
    return page() == Page::plan && document_.snapshot() ? editor_->figures() : QList<Figure>();
  };
  auto* exports = new ExportMenu(document_, *runs_page_, figures, menu);
  connect(exports, &ExportMenu::reported, banner_, &Banner::show_news);
  connect(exports, &ExportMenu::failed, banner_, &Banner::show_error);
  menu->addMenu(exports);
  menu->addAction(tr("&Targets…"), this, [this] {
    TargetsDialog(this).exec();
    recipe_page_->show_document();
  });
  menu->addSeparator();
  menu->addAction(tr("&Quit"), this, &QWidget::close)->setShortcuts({QKeySequence("Ctrl+Q"), QKeySequence("Ctrl+W")});
}

void MainWindow::add_view_menu() {
  QMenu* menu = menuBar()->addMenu(tr("&View"));
  menu->addActions(page_actions_->actions());
  menu->addSeparator();
  menu->addActions(editor_->view_actions());
  menu->addSeparator();
  // Later, since this menu goes with the rest.
  const auto rebuild = [this] { QTimer::singleShot(0, this, &MainWindow::build); };
  add_choices(menu->addMenu(tr("&Theme")), preference::theme,
              {{tr("As the &Desktop"), {}}, {tr("&Light"), "light"}, {tr("Dar&k"), "dark"}}, rebuild);
  add_choices(menu->addMenu(tr("&Language")), preference::language,
              {{tr("As the &Desktop"), {}}, {"English", "en"}, {"简体中文", "zh_CN"}}, rebuild);
  QAction* projector = menu->addAction(tr("Large Text for a &Projector"), this, [rebuild](bool on) {
    preference::projector.set(on);
    rebuild();
  });
  projector->setCheckable(true);
  projector->setChecked(preference::projector.get());
  menu->addAction(tr("Full &Screen"), Qt::Key_F11, this,
                  [this] { setWindowState(windowState() ^ Qt::WindowFullScreen); });
}

void MainWindow::add_other_menus() {
  const RunActions& actions = runs_page_->run_actions();
  QMenu* run = menuBar()->addMenu(tr("&Run"));
  run->addActions({training_->train, training_->copy, training_->verify});
  run->addSeparator();
  run->addActions({actions.pause, actions.stop, actions.replan});
  run->addSeparator();
  run->addActions(actions.others);

  QMenu* help = menuBar()->addMenu(tr("&Help"));
  const auto manual = [this] {
    auto* window = findChild<HelpWindow*>();
    if (window == nullptr) window = new HelpWindow(this);
    window->setAttribute(Qt::WA_DeleteOnClose);
    window->show();
    window->activateWindow();
    return window;
  };
  help->addAction(tr("&Manual"), Qt::Key_F1, this, [this, manual] {
    manual()->show_page(page() != Page::plan          ? "workbench.md"
                        : course_.lesson() != nullptr ? "teaching.md"
                                                      : "editing.md");
  });
  help->addAction(tr("&Keys"), Qt::SHIFT | Qt::Key_F1, this, [manual] { manual()->show_keys(); });
  help->addAction(tr("Examples and &Lessons"), this, [this] { show_page(Page::start); });
  help->addAction(tr("&About Stagecraft"), this, [this] {
    QMessageBox::about(
        this, tr("About Stagecraft"),
        tr("Stagecraft %1, a workbench for pipeline-parallel training.\n\nIts own code is under the Apache "
           "License 2.0. It plots with QCustomPlot, so this program as a whole is under the GPL 3.0.")
            .arg(QApplication::applicationVersion()));
  });
}

}  // namespace stagecraft::gui
