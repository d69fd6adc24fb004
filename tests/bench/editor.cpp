// Times the workbench's window: its first paint, opening a profile until its graph is drawn, and dragging a boundary.
//
//     bench_editor [PROFILE...]
//
// A profile is ours or PipeDream's. Without one it takes the zoo's ResNet-50, which is profiled first. Exits with 1 if
// a target is missed. Without a display it draws into memory, which leaves out only the copy to the screen.

#include <fmt/format.h>

#include <QApplication>
#include <QElapsedTimer>
#include <QFileInfo>
#include <QProcess>
#include <QTemporaryDir>
#include <QTest>
#include <cstdio>
#include <cstdlib>

#include "app/gui/main_window.h"
#include "app/gui/widgets/appearance.h"
#include "app/gui/widgets/diagrams/graph_view.h"

namespace stagecraft::gui {
namespace {

// Milliseconds.
constexpr double kFirstPaintTarget = 1000;
constexpr double kDrawTarget = 2000;
constexpr double kDragTarget = 16;
constexpr int kPatience = 600'000;
/// The drag's target is for graphs of up to ResNet-50's size.
constexpr int kDragTargetNodes = 200;
constexpr int kStarts = 5;
constexpr int kMoves = 200;
constexpr QSize kWindow(1280, 720);
constexpr const char* kFirstPaintFlag = "--first-paint";

double milliseconds(const QElapsedTimer& clock) { return static_cast<double>(clock.nsecsElapsed()) / 1e6; }

bool report(const std::string& what, double measured, std::optional<double> target) {
  const bool met = measured <= target.value_or(measured);
  fmt::print("{:<58}{:9.1f} ms  {}\n", what, measured,
             target ? fmt::format("target {} ms{}", *target, met ? "" : ": MISSED") : "");
  return met;
}

class PaintCounter : public QObject {
 public:
  explicit PaintCounter(QWidget& widget) { widget.installEventFilter(this); }
  int count() const { return count_; }

 protected:
  bool eventFilter(QObject* /*widget*/, QEvent* event) override {
    if (event->type() == QEvent::Paint) ++count_;
    return false;
  }

 private:
  int count_ = 0;
};

/// From starting a process until it has painted its window.
bool time_first_paint() {
  std::vector<double> times;
  for (int start = 0; start < kStarts; ++start) {
    QElapsedTimer clock;
    QProcess child;
    clock.start();
    child.start(QCoreApplication::applicationFilePath(), {kFirstPaintFlag});
    if (!child.waitForReadyRead()) throw std::runtime_error("the window did not come up");
    times.push_back(milliseconds(clock));
    child.waitForFinished();
  }
  return report(fmt::format("first paint, median of {} starts", kStarts), median(times), kFirstPaintTarget);
}

/// Each move lands on another cut, and is answered when the plan is simulated and every view is painted.
std::vector<double> drag_times(MainWindow& window, GraphView& graph) {
  const auto place = [&](QPointF point) { return graph.mapTo(&window, point.toPoint()); };
  const int gaps = graph.picture()->layout().column_count() - 1;
  const PaintCounter paints(graph);
  QTest::mousePress(window.windowHandle(), Qt::LeftButton, {}, place(graph.picture()->handle(0).center()));
  std::vector<double> times;
  for (int move = 0; move < kMoves; ++move) {
    const SnapshotPtr before = window.document().snapshot();
    const int painted = paints.count();
    QElapsedTimer clock;
    clock.start();
    QTest::mouseMove(window.windowHandle(), place(graph.picture()->gap_position(1 + move * 7 % gaps)));
    if (window.document().snapshot() == before) continue;
    while (paints.count() == painted) QCoreApplication::processEvents();
    QCoreApplication::processEvents();
    times.push_back(milliseconds(clock));
  }
  QTest::keyClick(window.windowHandle(), Qt::Key_Escape);
  QTest::mouseRelease(window.windowHandle(), Qt::LeftButton);
  if (times.empty()) throw std::runtime_error("the drag moved no boundary");
  std::ranges::sort(times);
  return times;
}

bool time_profile(const QString& path) {
  MainWindow window;
  window.resize(kWindow);
  window.show();
  if (!QTest::qWaitForWindowExposed(&window)) throw std::runtime_error("the window did not come up");
  auto& graph = *window.findChild<GraphView*>();
  QString error;
  QObject::connect(&window.document(), &Document::failed, [&](const QString& message) { error = message; });
  QObject::connect(&graph, &GraphView::failed, [&](const QString& message) { error = message; });
  const auto wait_for = [&](const std::function<bool()>& condition) {
    if (!QTest::qWaitFor([&] { return condition() || !error.isEmpty(); }, kPatience) || !error.isEmpty()) {
      throw std::runtime_error(error.isEmpty() ? "timed out" : error.toStdString());
    }
    QCoreApplication::processEvents();
  };

  QElapsedTimer clock;
  clock.start();
  window.open(path);
  wait_for([&] { return graph.picture() != nullptr && graph.isVisible(); });
  const double drawn = milliseconds(clock);
  wait_for([&] { return window.document().settled(); });
  const double planned = milliseconds(clock);
  const int nodes = count_of(window.document().snapshot()->dag().nodes);
  const std::string name = fmt::format("{} ({} nodes): ", QFileInfo(path).completeBaseName().toStdString(), nodes);
  bool met = report(name + "drawn", drawn, kDrawTarget);
  report(name + "drawn with its plan", planned, {});

  while (count_of(graph.picture()->layout().boxes) < nodes) {
    const std::size_t boxes = graph.picture()->layout().boxes.size();
    graph.expand_level();
    wait_for([&] { return graph.picture()->layout().boxes.size() > boxes; });
  }
  const std::vector<double> times = drag_times(window, graph);
  report(name + "drag, median", median(times), {});
  met &= report(name + "drag, 95th percentile", times[times.size() * 95 / 100],
                nodes <= kDragTargetNodes ? std::optional(kDragTarget) : std::nullopt);
  return met;
}

int run(QStringList paths, const QTemporaryDir& home) {
  apply_appearance();
  if (paths == QStringList{kFirstPaintFlag}) {
    MainWindow window;
    const PaintCounter paints(window);
    window.resize(kWindow);
    window.show();
    while (paints.count() == 0) QCoreApplication::processEvents();
    fmt::print("painted\n");
    return std::fflush(stdout);
  }
  if (paths.isEmpty()) {
    paths << home.filePath("resnet50.json");
    const QStringList arguments{"profile", "resnet50", "--devices", "2", "-o", paths.front()};
    if (QProcess::execute(QCoreApplication::applicationDirPath() + "/stagecraft", arguments) != 0) return 2;
  }
  bool met = time_first_paint();
  for (const QString& path : paths) met &= time_profile(path);
  return met ? 0 : 1;
}

}  // namespace
}  // namespace stagecraft::gui

int main(int argc, char** argv) {
  const QTemporaryDir home;  // so that the user's settings neither count nor change
  qputenv("XDG_CONFIG_HOME", home.filePath("config").toUtf8());
  qputenv("XDG_DATA_HOME", home.filePath("data").toUtf8());
  if (qEnvironmentVariableIsEmpty("DISPLAY") && qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY"))
    qputenv("QT_QPA_PLATFORM", "offscreen");
  const QApplication application(argc, argv);
  try {
    return stagecraft::gui::run(QApplication::arguments().mid(1), home);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 2;
  }
}
