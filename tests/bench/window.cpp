// Benchmarks of the window on the cores at hand: bench_window [paint|plots|watch]...
// It draws on the display if there is one, and else off the screen. The exit status is 1 if a target is missed.
#include <fmt/format.h>

#include <QApplication>
#include <QElapsedTimer>
#include <QProcess>
#include <QTemporaryDir>
#include <QTest>
#include <QWheelEvent>
#include <cmath>
#include <ctime>
#include <fstream>
#include <numeric>
#include <random>

#include "app/gui/main_window.h"
#include "app/gui/runs/run_list.h"
#include "app/gui/widgets/live_plot.h"
#include "core/api/open.h"
#include "core/api/snapshot.h"
#include "core/base/files.h"
#include "core/base/indices.h"
#include "core/planner/edits.h"

namespace stagecraft::gui {
namespace {

constexpr int kPoints = 1'000'000;
constexpr int kPatience = 600'000;  // milliseconds

bool report(const char* what, double value, const char* unit, double limit = 0) {
  const bool met = limit == 0 || value <= limit;
  fmt::print("{:58} {:8.1f} {:3}{}\n", what, value, unit,
             limit == 0 ? "" : fmt::format("  target {} {}{}", limit, unit, met ? "" : "  MISSED"));
  return met;
}

double milliseconds(const QElapsedTimer& clock) { return static_cast<double>(clock.nsecsElapsed()) / 1e6; }

/// Sleeps in the event loop as the program does, so that waiting costs nothing.
void idle(int duration) {
  QEventLoop loop;
  QTimer::singleShot(duration, &loop, &QEventLoop::quit);
  loop.exec();
}

void wait_for(const std::function<bool()>& condition) {
  for (const QDeadlineTimer deadline(kPatience); !condition(); idle(100)) {
    if (deadline.hasExpired()) throw std::runtime_error("gave up waiting");
  }
}

void show(MainWindow& window) {
  window.resize(1280, 720);
  window.show();
  if (!QTest::qWaitForWindowExposed(&window)) throw std::runtime_error("the window does not appear");
  QApplication::processEvents();
}

/// What `stagecraft-gui` does until its first frame is done.
int paint_once() {
  MainWindow window;
  window.open_default();
  show(window);
  window.repaint();
  std::puts("painted");
  std::fflush(stdout);
  return 0;
}

bool first_paint() {
  std::vector<double> times;
  for (int round = 0; round < 5; ++round) {
    QProcess child;
    QElapsedTimer clock;
    clock.start();
    child.start(QApplication::applicationFilePath(), {"once"});
    if (!child.waitForReadyRead(kPatience)) throw std::runtime_error("the window did not start");
    times.push_back(milliseconds(clock));
    child.waitForFinished();
  }
  report("First paint, with empty caches", times.front(), "ms");
  return report("First paint, from starting the process (median of 5)", median(times), "ms", 1000);
}

bool plots() {
  const QTemporaryDir folder;
  const std::filesystem::path run = folder.path().toStdString();
  write_plan(run / kPlanFile, example_settings());
  write_file(run / kStatusFile, format_status({RunState::finished, kPoints, 0.3}));
  std::ofstream file(run / kMetricsFile);
  std::mt19937 random(1);
  const auto noise = [&] { return std::uniform_real_distribution(0.7, 1.0)(random); };
  for (int step = 1; step <= kPoints; ++step) {
    file << format_metrics({.step = step,
                            .loss = noise() * 100 / std::sqrt(step + 2000),
                            .learning_rate = 0.1 * (1 - 1.0 * step / kPoints),
                            .step_seconds = 0.3,
                            .samples_per_second = 450 * noise(),
                            .utilization = {noise(), noise()},
                            .memory_bytes = {3e7, 2e7}});
  }
  file.close();

  MainWindow window;
  show(window);
  QElapsedTimer clock;
  clock.start();
  window.open(folder.path());
  double longest = 0;
  while (!window.runs().runs().front()->history()->complete()) {
    const double before = milliseconds(clock);
    QApplication::processEvents();
    longest = std::max(longest, milliseconds(clock) - before);
  }
  report("Reading 1,000,000 steps", milliseconds(clock) / 1000, "s");
  bool met = report("  longest wait for the window meanwhile", longest, "ms", 100);

  auto* loss = window.findChild<LivePlot*>("loss");
  std::vector<double> frames;
  for (int frame = 0; frame < 120; ++frame) {
    const QPoint at = loss->rect().center();
    QWheelEvent wheel(at, loss->mapToGlobal(at), {}, {0, frame < 60 ? 80 : -80}, {}, Qt::ControlModifier,
                      Qt::NoScrollPhase, false);
    clock.start();
    QApplication::sendEvent(loss, &wheel);
    window.repaint();
    frames.push_back(milliseconds(clock));
  }
  met &= report("Zooming all plots, 7 curves of 1,000,000 points (median)", median(frames), "ms", 16);
  report("  slowest frame", std::ranges::max(frames), "ms");
  return met;
}

/// Steps of one run with and without a window on it, in turns, since a machine's speed drifts.
bool watching() {
  constexpr int kRounds = 9;
  constexpr int kTurn = 4000;  // milliseconds
  Settings plan = example_settings();
  plan.recipe.batch = 64;
  plan.recipe.epochs = 100;
  auto starter = std::make_unique<RunList>();
  const QString folder = starter->start(plan).folder();
  starter.reset();
  Run run(folder);
  const auto now = [&] {
    run.refresh();
    if (!run.active()) throw std::runtime_error(run.error().toStdString());
    return run.latest().value_or(StepMetrics{});
  };
  wait_for([&] { return now().step > 20; });
  const auto pace = [&] {
    const StepMetrics first = now();
    idle(kTurn);
    const StepMetrics last = now();
    return (last.elapsed_seconds - first.elapsed_seconds) / static_cast<double>(last.step - first.step);
  };

  std::vector<double> slowdowns;
  std::vector<double> shares;
  for (int round = 0; round < kRounds; ++round) {
    const double alone = pace();
    MainWindow window;
    window.open(folder);
    show(window);
    idle(500);
    const std::clock_t before = std::clock();
    slowdowns.push_back(100 * (pace() / alone - 1));
    shares.push_back(100.0 * static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC / (kTurn / 1000.0));
  }
  run.stop();
  wait_for([&] {
    run.refresh();
    return !run.active();
  });
  report("Watching ResNet-20 train: slower steps (median of 9)", median(slowdowns), "%");
  report("  least", std::ranges::min(slowdowns), "%");
  report("  most", std::ranges::max(slowdowns), "%");
  // The steps' own noise is larger than the target. A run can lose no more than the time that the window takes.
  return report("  the window's share of one core (median)", median(shares), "%", 3);
}

}  // namespace
}  // namespace stagecraft::gui

int main(int argc, char** argv) {
  using namespace stagecraft::gui;
  const bool once = argc == 2 && std::string_view(argv[1]) == "once";
  const QTemporaryDir home;
  for (const char* name : {"XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"}) {
    if (!once) qputenv(name, home.filePath(name).toUtf8());
  }
  if (qEnvironmentVariableIsEmpty("DISPLAY") && qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY")) {
    qputenv("QT_QPA_PLATFORM", "offscreen");
  }
  const QApplication application(argc, argv);
  const QStringList parts = QApplication::arguments().mid(1);
  try {
    if (once) return paint_once();
    bool met = true;
    for (const auto& [name, measure] : {std::pair{"paint", &first_paint}, {"plots", &plots}, {"watch", &watching}}) {
      if (parts.isEmpty() || parts.contains(name)) met &= measure();
    }
    return met ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
