#pragma once

#include <QAbstractButton>
#include <QApplication>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QMenuBar>
#include <QMessageBox>
#include <QSettings>
#include <QTabWidget>
#include <QTableWidget>
#include <QTimer>
#include <memory>

#include <QComboBox>
#include "app/gui/common/preferences.h"
#include "app/gui/main_window.h"
#include "app/gui/widgets/banner.h"
#include "tests/gui/support.h"

namespace stagecraft::gui {

/// A main window with no preferences and no runs. Events go in through the window, as the windowing system's do.
class WindowFixture : public ::testing::Test {
 protected:
  void SetUp() override {
    QSettings("stagecraft", "workbench").clear();
    preference::runs_folder.set(text_of(folder / "runs"));
    reopen();
  }

  /// Trainers outlive windows, so those of a test that failed are ended here.
  void TearDown() override {
    if (!window) return;
    for (gui::Run* run : window->runs().runs()) Launch(run->folder()).cancel();
  }

  void reopen() {
    if (window) {
      ASSERT_TRUE(window->close());
    }
    window.reset();
    window = std::make_unique<MainWindow>();
    window->resize(1280, 720);
    window->show();
    ASSERT_TRUE(QTest::qWaitForWindowActive(window.get(), kPatience));
  }

  /// One that is on the screen, if there are several.
  template <typename Widget>
  Widget& find(const char* name = nullptr) {
    const auto all = window->findChildren<Widget*>(QAnyStringView(name));
    if (all.isEmpty()) throw std::logic_error(std::string("no such widget: ") + (name != nullptr ? name : ""));
    const auto shown = std::ranges::find_if(all, &QWidget::isVisible);
    return *(shown != all.end() ? *shown : all.front());
  }
  Document& document() { return window->document(); }
  std::string banner() { return find<Banner>().message().toStdString(); }
  std::string label(const char* name) { return find<QLabel>(name).text().toStdString(); }
  /// The headings, then a row for each of the table's, with | between the cells.
  std::vector<std::string> rows(const char* name) {
    const auto& table = find<QTableWidget>(name);
    std::vector<std::string> lines;
    for (int row = -1; row < table.rowCount(); ++row) {
      QStringList cells;
      for (int column = 0; column < table.columnCount(); ++column) {
        cells << (row < 0 ? table.horizontalHeaderItem(column) : table.item(row, column))->text();
      }
      lines.push_back(cells.join('|').toStdString());
    }
    return lines;
  }

  /// Sleeps between looks, to leave the processor to a trainer.
  static bool wait_for(const std::function<bool()>& condition) {
    for (const QDeadlineTimer deadline(kPatience); !condition(); QTest::qWait(20)) {
      if (deadline.hasExpired()) return false;
    }
    return true;
  }
  void open_branched() {
    window->open(write_branched_profile(folder));
    settle(document());
    ASSERT_NE(document().snapshot(), nullptr) << banner();
  }

  /// A change of size passes up through the layouts one event at a time, and widgets move until it has.
  static void lay_out() {
    for (int level = 0; level < 12; ++level) QApplication::sendPostedEvents();
    QApplication::processEvents();
  }
  QPoint in_window(const QWidget& widget, QPoint point) { return widget.mapTo(window.get(), point); }
  void key(Qt::Key code, Qt::KeyboardModifiers modifiers = {}) {
    QTest::keyClick(window->windowHandle(), code, modifiers);
    QApplication::processEvents();
  }
  void click_at(const QWidget& widget, QPoint point) {
    ASSERT_TRUE(widget.isVisible() && widget.isEnabled()) << widget.objectName().toStdString();
    QTest::mouseClick(window->windowHandle(), Qt::LeftButton, {}, in_window(widget, point));
    QApplication::processEvents();
  }
  void click(const char* name) {
    lay_out();
    const QWidget& button = find<QAbstractButton>(name);
    click_at(button, {std::min(button.width() / 2, 10), button.height() / 2});
  }
  /// On its text, or on its tick box.
  void click_entry(const char* list_name, int row, bool tick = false) {
    lay_out();
    const auto& list = find<QListWidget>(list_name);
    const QRect box = list.visualItemRect(list.item(row));
    click_at(*list.viewport(), tick ? QPoint(box.left() + 10, box.center().y()) : box.center());
  }
  void click_tab(const char* name, int index) {
    lay_out();
    const QTabBar& bar = *find<QTabWidget>(name).tabBar();
    click_at(bar, bar.tabRect(index).center());
  }
  void type(const char* name, const QString& text, bool enter = true) {
    auto& field = find<QWidget>(name);
    ASSERT_TRUE(field.isVisible() && field.isEnabled()) << name;
    field.setFocus();
    key(Qt::Key_A, Qt::ControlModifier);
    key(Qt::Key_Backspace);
    for (const QChar letter : text) {
      QTest::sendKeyEvent(QTest::Click, window->windowHandle(), Qt::Key_unknown, QString(letter), {});
    }
    if (enter) key(Qt::Key_Return);
  }
  /// Goes down the menus by the beginnings of their texts.
  void choose(const QStringList& path) {
    QWidget* menu = window->menuBar();
    for (const QString& text : path) {
      ASSERT_NE(menu, nullptr);
      const QList<QAction*> actions = menu->actions();
      const auto found = std::ranges::find_if(actions, [&](QAction* it) { return it->iconText().startsWith(text); });
      ASSERT_NE(found, actions.end()) << text.toStdString();
      QMenu* next = (*found)->menu();
      if (auto* bar = qobject_cast<QMenuBar*>(menu)) {
        QTest::mouseClick(bar, Qt::LeftButton, {}, bar->actionGeometry(*found).center());
      } else {
        static_cast<QMenu*>(menu)->setActiveAction(*found);
        QTest::keyClick(menu, Qt::Key_Return);
      }
      menu = next;
    }
    QTest::qWait(1);
    window->activateWindow();
    ASSERT_TRUE(QTest::qWaitForWindowActive(window.get(), kPatience));
  }

  /// From its open list.
  void pick_entry(const char* name, const QString& text) {
    auto& box = find<QComboBox>(name);
    const int index = box.findText(text, Qt::MatchStartsWith);
    ASSERT_GE(index, 0) << text.toStdString();
    box.showPopup();
    box.view()->setCurrentIndex(box.model()->index(index, 0));
    QTest::keyClick(box.view(), Qt::Key_Return);
    activate();
  }
  void activate() {
    window->activateWindow();
    ASSERT_TRUE(QTest::qWaitForWindowActive(window.get(), kPatience));
  }
  /// In a dialog.
  static void press(QAbstractButton& button) {
    lay_out();
    ASSERT_TRUE(button.isVisible() && button.isEnabled()) << button.text().toStdString();
    QTest::mouseClick(button.window()->windowHandle(), Qt::LeftButton, {},
                      button.mapTo(button.window(), button.rect().center()));
  }
  /// The button of a fix, once it is there.
  void take_offer(const QString& text) {
    QAbstractButton* found = nullptr;
    ASSERT_TRUE(wait_for([&] {
      for (auto* button : window->findChildren<QAbstractButton*>("offer"))
        found = button->isVisible() && button->text().contains(text) ? button : found;
      return found != nullptr;
    })) << text.toStdString();
    press(*found);
  }
  /// Agrees to the summary that Train shows.
  void confirm_training() {
    ASSERT_TRUE(wait_for([] { return QApplication::activeModalWidget() != nullptr; })) << banner();
    press(find<QAbstractButton>("start_training"));
    activate();
  }

  /// Calls `act` on the next modal dialog.
  template <typename Dialog>
  void on_dialog(const std::function<void(Dialog&)>& act) {
    auto* watch = new QTimer(window.get());
    QObject::connect(watch, &QTimer::timeout, watch, [watch, act] {
      auto* dialog = qobject_cast<Dialog*>(QApplication::activeModalWidget());
      if (dialog == nullptr) return;
      watch->stop();
      act(*dialog);
    });
    watch->start(5);
  }
  void answer_question(QMessageBox::StandardButton answer) {
    on_dialog<QMessageBox>([answer](QMessageBox& box) { QTest::mouseClick(box.button(answer), Qt::LeftButton); });
  }
  void answer_file_dialog(const std::filesystem::path& path) {
    on_dialog<QFileDialog>([path](QFileDialog& dialog) {
      auto* name = dialog.findChild<QLineEdit*>("fileNameEdit");
      name->setText(text_of(path));
      QTest::keyClick(name, Qt::Key_Return);
    });
  }

  testing::Scratch folder;
  std::unique_ptr<MainWindow> window;
};

}  // namespace stagecraft::gui
