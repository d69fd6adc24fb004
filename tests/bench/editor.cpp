// Times the workbench's window: its first paint, opening a profile until its graph is drawn, and dragging a boundary.
//
//     bench_editor [large|PROFILE...]
//
// A profile is ours or PipeDream's. `large` is Llama 3 70B on 64 H100s. Without either it takes that, and the
// zoo's ResNet-50, which is profiled first. Exits with 1 if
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

#include <ctime>
#include "app/gui/main_window.h"
#include "app/gui/widgets/appearance.h"
#include "app/gui/widgets/diagrams/graph_view.h"
#include "core/planner/edits.h"

namespace stagecraft::gui {
namespace {

// Milliseconds.
constexpr double kFirstPaintTarget = 1000;
constexpr double kDrawTarget = 2000;
constexpr double kDragTarget = 16;
constexpr double kBlockTarget = 100;
constexpr int kPatience = 600'000;
/// The drag's target is for graphs of up to ResNet-50's size.
constexpr int kDragTargetNodes = 200;
constexpr int kStarts = 5;
constexpr int kMoves = 200;
constexpr QSize kWindow(1280, 720);
constexpr QSize kLargeWindow(1600, 1000);
constexpr const char* kFirstPaintFlag = "--first-paint";

double milliseconds(const QElapsedTimer& clock) { return static_cast<double>(clock.nsecsElapsed()) / 1e6; }

bool report(const std::string& what, double measured, std::optional<double> target) {
  const bool met = measured <= target.value_or(measured);
  fmt::print("{:<58}{:9.1f} ms  {}\n", what, measured,
             target ? fmt::format("target {} ms{}", *target, met ? "" : ": MISSED") : "");
  return met;
}

double thread_milliseconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return 1e3 * static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e6;
}

/// Sleeps in the event loop, as the program does.
void idle_until(const std::function<bool()>& condition) {
  for (const QDeadlineTimer deadline(kPatience); !condition();
       QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents)) {
    if (deadline.hasExpired()) throw std::runtime_error("timed out");
  }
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

  graph.fold_views(false);
  QTest::qWait(500);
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

/// The longest time for which the event loop has not come round.
class Pulse : public QObject {
 public:
  Pulse() {
    startTimer(1, Qt::PreciseTimer);
    clock_.start();
  }
  double longest() const { return longest_; }

 protected:
  void timerEvent(QTimerEvent* /*event*/) override {
    longest_ = std::max(longest_, milliseconds(clock_));
    clock_.start();
  }

 private:
  QElapsedTimer clock_;
  double longest_ = 0;
};

/// A move every 16 ms, as a mouse gives them. A frame is all that the window's thread does in between, which includes
/// showing the predictions that arrive.
bool time_large_drag(MainWindow& window, GraphView& graph, const std::string& name) {
  const Document& document = window.document();
  const auto place = [&](QPointF point) { return graph.mapTo(&window, point.toPoint()); };
  const int boundary = graph.picture()->boundary_count() * 7 / 8, home = graph.picture()->gap_of(boundary);
  QTest::mousePress(window.windowHandle(), Qt::LeftButton, {}, place(graph.picture()->handle(boundary).center()));
  QTest::mouseMove(window.windowHandle(), place(graph.picture()->gap_position(home + 4)));
  const std::vector<int> targets = graph.marks().targets;
  std::vector<double> frames, lags;
  for (int move = 0; move < kMoves; ++move) {
    QElapsedTimer clock;
    clock.start();
    const double before = thread_milliseconds();
    const auto gap = targets.at(move % targets.size());
    QTest::mouseMove(window.windowHandle(), place(graph.picture()->gap_position(gap)));
    QCoreApplication::processEvents();
    const bool follows = move % 10 == 0;
    if (follows) idle_until([&] { return document.snapshot()->plan.stage_of == document.stage_of(); });
    if (follows) lags.push_back(milliseconds(clock));
    idle_until([&] { return milliseconds(clock) >= kDragTarget; });
    frames.push_back(thread_milliseconds() - before);
  }
  QTest::mouseRelease(window.windowHandle(), Qt::LeftButton);
  idle_until([&] { return document.settled(); });
  if (targets.size() < 2) throw std::runtime_error("the drag moved no boundary");
  std::ranges::sort(frames);
  report(name + "drag, median", median(frames), {});
  report(name + "until the prediction follows, median", median(lags), {});
  return report(name + "drag, 95th percentile", frames[frames.size() * 95 / 100], kDragTarget);
}

bool time_large_model() {
  MainWindow window;
  window.resize(kLargeWindow);
  window.show();
  if (!QTest::qWaitForWindowExposed(&window)) throw std::runtime_error("the window did not come up");
  Document& document = window.document();
  QObject::connect(&document, &Document::failed, [](const QString& message) { qFatal("%s", qPrintable(message)); });
  auto& graph = *window.findChild<GraphView*>();
  const Pulse pulse;
  QElapsedTimer clock;
  clock.start();
  window.open("llama3-70b");
  idle_until([&] { return graph.picture() != nullptr && document.question(); });
  graph.repaint();
  bool met = report("llama3-70b: drawn", milliseconds(clock), kFirstPaintTarget);
  document.answer({.machine = "h100", .devices = 64, .batch = 512, .takes_tokens = true});
  const auto settle = [&] { idle_until([&] { return document.settled() && graph.picture() != nullptr; }); };
  settle();
  report("llama3-70b: planned for 64 H100s", milliseconds(clock), {});
  for (const auto& [stages, ranks] : {std::pair(8, 8), {32, 2}, {64, 1}}) {
    document.edit({}, [&, stages = stages, ranks = ranks](Settings& next) {
      open_layout(next.options);
      next.options.stages = stages;
      next.options.tensor_parallel = ranks;
      next.options.schedule = "1f1b";
    });
    settle();
    QTest::qWait(500);
    met &= time_large_drag(window, graph, fmt::format("llama3-70b, {} stages of {}: ", stages, ranks));
  }
  return report("llama3-70b: longest wait for the window", pulse.longest(), kBlockTarget) && met;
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
  if (paths == QStringList{"large"}) return time_large_model() ? 0 : 1;
  bool met = true;
  if (paths.isEmpty()) {
    met &= time_large_model();
    paths << home.filePath("resnet50.json");
    const QStringList arguments{"profile", "resnet50", "--devices", "2", "-o", paths.front()};
    if (QProcess::execute(QCoreApplication::applicationDirPath() + "/stagecraft", arguments) != 0) return 2;
  }
  met &= time_first_paint();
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
