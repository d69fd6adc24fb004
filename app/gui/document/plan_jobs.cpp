#include "app/gui/document/plan_jobs.h"

#include <QFileInfo>
#include <QTemporaryDir>

#include "app/gui/common/command.h"
#include "core/planner/edits.h"
#include "core/settings/values.h"

namespace stagecraft::gui {

void PlanJobs::start(const Settings& request, const MeasurementPtr& known) {
  emit progress(tr("Planning…"));
  emit progress_share(-1);
  planner_.start([this, request, known, program = stagecraft_program().toStdString()](const Background::Job& job) {
    const auto announce = [&](const QString& text) {
      job.post([this, text] {
        emit progress(text);
        emit progress_share(-1);
      });
    };
    const auto report = [&](double share) { job.post([this, share] { emit progress_share(share); }); };
    const auto profiler = [&](const Settings& settings) {
      announce(tr("Profiling %1…").arg(QFileInfo(QString::fromStdString(settings.model)).fileName()));
      const QTemporaryDir scratch;
      Measurement measurement = profile_in_child(settings, program, scratch.path().toStdString(), report, job.stop());
      announce(tr("Planning…"));
      return measurement;
    };
    try {
      check_recipe(request.recipe);
      const MeasurementPtr measurement = measurement_for(request, known, profiler);
      job.post([this, measurement] { emit measured(measurement); });
      Settings fitting = request;
      if (known && !same_nodes(known->profile.dag, measurement->profile.dag)) {
        open_cuts(fitting.options);
        fitting.options.pinned.clear();
      }
      const auto snapshot = std::make_shared<const Snapshot>(plan_request(fitting, measurement, job.stop(), report));
      job.post([this, snapshot] { emit done(snapshot); });
    } catch (const std::exception& error) {
      job.post([this, request, cause = diagnostic_of(error)] { emit failed(cause, request); });
    }
  });
}

}  // namespace stagecraft::gui
