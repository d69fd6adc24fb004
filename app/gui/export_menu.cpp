#include "app/gui/export_menu.h"

#include "app/gui/common/background.h"
#include "app/gui/common/wording.h"
#include "app/gui/pages/monitor/runs_page.h"
#include "app/gui/widgets/controls.h"
#include "app/gui/widgets/exports.h"
#include "core/api/command_line.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/export/framework_export.h"
#include "core/export/graph_export.h"
#include "core/export/pytorch_export.h"
#include "core/plan/profile_file.h"
#include "core/simulate/chrome_trace.h"

namespace stagecraft::gui {

ExportMenu::ExportMenu(const Document& document, const RunsPage& runs, std::function<QList<Figure>()> figures,
                       QWidget* parent)
    : QMenu(tr("&Export"), parent), document_(document), runs_(runs), figures_(std::move(figures)) {
  connect(this, &QMenu::aboutToShow, this, &ExportMenu::fill);
}

void ExportMenu::fill() {
  clear();
  for (const Figure& figure : figures_()) add_figure(figure);
  addSeparator();
  if (runs_.isVisible() && runs_.selected() != nullptr) {
    QStringList folders;
    for (const Run* run : runs_.shown()) folders << run->folder();
    add_file(tr("Metrics as CSV…"), QFileInfo(runs_.selected()->folder()).fileName(), "CSV (*.csv)",
             OutputKind::metrics, [folders] {
               return [folders](const QString& path) {
                 write_metrics_csv(folders, path);
                 return QStringList();
               };
             });
  } else if (document_.settled()) {
    add_plan_files(document_.snapshot());
  } else {
    addAction(tr("Nothing to export yet"))->setEnabled(false);
  }
}

void ExportMenu::add_figure(const Figure& figure) {
  addAction(tr("%1 as Picture…").arg(without_mnemonic(figure.name)), this, [this, figure] {
    const QString path = ask_where_to_save(parentWidget(), tr("Export"), QString(figure.name).replace('/', '-'),
                                           {"PNG (*.png)", "SVG (*.svg)", "PDF (*.pdf)"});
    if (path.isEmpty()) return;
    try {
      write_figure(figure, path, palette().color(QPalette::Base));
      emit reported(tr("Wrote %1.").arg(short_path(path)));
    } catch (const InputError& error) {
      emit failed(message_of(error));
    }
  });
}

void ExportMenu::add_plan_files(const SnapshotPtr& it) {
  const QString stem = QFileInfo(document_.title()).completeBaseName();
  const auto as_text = [](const std::string& text, const QStringList& warnings = {}) -> Writer {
    return [text, warnings](const QString& path) {
      write_file(path.toStdString(), text);
      return warnings;
    };
  };
  const auto for_pytorch = [it, as_text](const std::string& text) {
    QStringList warnings;
    for (const Diagnostic& warning : pytorch_warnings(it->dag(), it->plan)) warnings << message_text(warning);
    return as_text(text, warnings);
  };
  add_file(tr("Graph for Graphviz…"), stem, "DOT (*.dot)", OutputKind::graph,
           [=] { return as_text(graph_dot(it->dag(), it->plan.stage_of)); });
  add_file(tr("Predicted Trace for Perfetto…"), stem + "-trace", "JSON (*.json)", OutputKind::trace, [it] {
    return [it](const QString& path) {
      write_chrome_trace(path.toStdString(), it->simulation.trace);
      return QStringList();
    };
  });
  add_file(tr("Schedule for PyTorch…"), stem + "-schedule", "CSV (*.csv)", OutputKind::schedule,
           [=] { return for_pytorch(schedule_csv(it->profile(), it->plan)); });
  add_file(tr("Split Points for PyTorch…"), QString("split_spec"), "Python (*.py)", OutputKind::split_spec,
           [=] { return for_pytorch(split_spec(it->dag(), it->plan)); });
  if (const Framework framework = it->plan.framework; framework != Framework::stagecraft) {
    add_file(tr("Plan for %1…").arg(choice_labels(*find_setting("framework")).at(static_cast<int>(framework))),
             QString("stagecraft_plan"), framework == Framework::megatron ? "Shell (*.sh)" : "Python (*.py)",
             OutputKind::split_spec, [=] { return for_pytorch(framework_file(it->profile(), it->request, it->plan)); });
  }
  add_file(tr("Job for Slurm…"), stem, "Slurm (*.sbatch)", OutputKind::job_script,
           [=] { return as_text(plan_job_script(plan_file_of(*it), it->plan, it->profile())); });
  add_file(tr("Profile…"), stem + "-profile", "JSON (*.json)", OutputKind::profile, [it] {
    return [it](const QString& path) {
      write_profile(path.toStdString(), it->profile());
      return QStringList();
    };
  });
}

void ExportMenu::add_file(const QString& text, const QString& proposal, const QString& filter, OutputKind kind,
                          const std::function<Writer()>& prepare) {
  addAction(text, this, [=, this] {
    auto* worker = new Background;  // its own, or a second export would stop this one
    worker->setParent(this);
    const auto fail = [this](const QString& message) { emit failed(message); };
    const auto save = [=, this](const Writer& write) {
      const QString path = ask_where_to_save(parentWidget(), tr("Export"), proposal, {filter});
      if (path.isEmpty()) return;
      worker->ask(
          [write, path, kind](const std::stop_token&) {
            check_outputs({{path.toStdString(), kind}});
            return write(path);
          },
          [this, path](const QStringList& warnings) {
            emit reported((QStringList(tr("Wrote %1.").arg(short_path(path))) + warnings).join(' '));
          },
          fail);
    };
    worker->ask([prepare](const std::stop_token&) { return prepare(); }, save, fail);
  });
}

}  // namespace stagecraft::gui
