#include <QApplication>
#include <QCommandLineParser>
#include <cstdlib>

#include <cstdio>
#include "app/gui/main_window.h"
#include "app/gui/targets/askpass.h"
#include "app/gui/widgets/appearance.h"
#include "core/base/places.h"

int main(int argc, char** argv) {
  // A package's libraries would look for these where they were built.
  for (const auto& [variable, path] : {std::pair("FONTCONFIG_PATH", "etc/fonts"),
                                       {"FONTCONFIG_FILE", "etc/fonts/fonts.conf"},
                                       {"XKB_CONFIG_ROOT", "share/X11/xkb"},
                                       {"XLOCALEDIR", "share/X11/locale"}}) {
    if (const auto file = stagecraft::bundled_file(path)) setenv(variable, file->c_str(), /*replace=*/0);
  }
  // Taken before Qt, which would read a server's words as its own options.
  const bool asks = std::string_view(argv[0]).ends_with(stagecraft::gui::kAskpassName);
  const QString prompt = asks && argc > 1 ? QString::fromLocal8Bit(argv[1]) : QString();
  if (asks) argc = 1;
  const QApplication application(argc, argv);
  QApplication::setApplicationName("Stagecraft");
  QApplication::setDesktopFileName("stagecraft");
  QApplication::setApplicationVersion(STAGECRAFT_VERSION);
  stagecraft::gui::apply_appearance();
  if (asks) {
    const auto answer = stagecraft::gui::answer_for_ssh(prompt);
    return answer && std::puts(answer->toLocal8Bit()) >= 0 ? 0 : 1;
  }
  const auto askpass = stagecraft::own_program().replace_filename(stagecraft::gui::kAskpassName);
  setenv("STAGECRAFT_ASKPASS", askpass.c_str(), /*replace=*/0);

  QCommandLineParser parser;
  parser.setApplicationDescription(QApplication::translate("main", "A workbench for pipeline-parallel training."));
  parser.addHelpOption();
  parser.addVersionOption();
  parser.addPositionalArgument(
      "MODEL",
      QApplication::translate("main", "A zoo name, a .pt2 file, a plan, a profile or runs' folders; else the example."),
      "[MODEL|RUN...]");
  parser.process(application);

  stagecraft::gui::MainWindow window;
  if (parser.positionalArguments().isEmpty()) window.open_default();
  for (const QString& source : parser.positionalArguments()) window.open(source);
  window.show();
  return QApplication::exec();
}
