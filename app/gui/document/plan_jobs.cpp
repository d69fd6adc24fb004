#include "app/gui/document/plan_jobs.h"

#include <QFileInfo>
#include <QRegularExpression>

#include "core/api/requests.h"
#include "core/api/file_kind.h"
#include "core/estimate/machine_file.h"
#include "core/plan/pipedream.h"
#include "core/plan/profile_file.h"
#include "core/planner/candidates.h"

namespace stagecraft::gui {
namespace {

QStringList conditions_of(const Settings& request) {
  const PlanRequest& options = request.options;
  const Recipe& recipe = request.recipe;
  QStringList conditions{QString::fromStdString(recipe.data), QString::fromStdString(options.backend.value_or("auto")),
                         QString::fromStdString(options.machine), QString::fromStdString(recipe.output),
                         QString::number(recipe.ignore_index)};
  // An estimate holds for every batch and any number of devices.
  const bool measures = options.machine.empty() || !load_machine(options.machine).device;
  for (const int number :
       {measures ? options.batch.value_or(kDefaultBatch) : 0, measures ? options.devices.value_or(0) : 0,
        static_cast<int>(options.precision.value_or(Precision::fp32)), static_cast<int>(recipe.loss),
        static_cast<int>(recipe.kernels), recipe.image_size.value_or(0), recipe.sequence_length.value_or(0),
        recipe.class_axis.value_or(0)}) {
    conditions << QString::number(number);
  }
  for (const std::string& glob : recipe.freeze) conditions << QString::fromStdString(glob);
  return conditions;
}

/// Without the cuts, which a graph that adapts to other data may not have.
Settings to_profile(const Settings& request) {
  const PlanRequest& options = request.options;
  const PlanRequest outline{.backend = options.backend,
                            .devices = options.devices,
                            .stages = fixed_stage_count(options),
                            .batch = options.batch,
                            .precision = options.precision,
                            .machine = options.machine};
  return {request.model, outline, request.recipe};
}

/// A model's profile comes from the child with the machine applied already.
MeasurementPtr with_machine(const MeasurementPtr& known, const PlanRequest& options) {
  const std::pair wanted(options.machine, options.precision.value_or(Precision::fp32));
  if (!known->conditions.isEmpty() || known->applied == wanted) return known;
  const MeasurementPtr& base = known->base ? known->base : known;
  if (options.machine.empty()) return base;
  return std::make_shared<Measurement>(
      Measurement{.profile = on_machine(base->profile, load_machine(options.machine), wanted.second),
                  .applied = wanted,
                  .base = base});
}

Profile read_any_profile(const std::string& path) {
  return kind_of(path) == FileKind::profile ? read_profile(path) : read_pipedream(path);
}

}  // namespace

PlanJobs::~PlanJobs() { cancel(); }

void PlanJobs::cancel() {
  planner_.cancel();
  delete profiler_;
}

void PlanJobs::start(const Settings& request, const MeasurementPtr& known) {
  cancel();
  try {
    check_recipe(request.recipe);
    if (known && (known->conditions.isEmpty() || known->conditions == conditions_of(request))) {
      plan(request, known, [known] { return known; });
    } else if (is_profile(request.model)) {
      plan(request, known, [path = request.model] {
        return std::make_shared<Measurement>(Measurement{.profile = read_any_profile(path), .from_file = true});
      });
    } else {
      profile(request, known);
    }
  } catch (const std::exception& error) {
    emit failed(QString::fromUtf8(error.what()));
  }
}

void PlanJobs::profile(const Settings& request, const MeasurementPtr& known) {
  const QString input = scratch_.filePath("plan.json");
  const QString output = scratch_.filePath("profile.json");
  const QStringList conditions = conditions_of(request);  // may throw, which a slot must not
  write_plan(input.toStdString(), to_profile(request));
  emit progress(tr("Profiling %1…").arg(QFileInfo(QString::fromStdString(request.model)).fileName()));
  profiler_ = new Command({"profile", input, "-o", output}, this);
  emit progress_share(-1);
  connect(profiler_, &Command::progress, this, [this](const QString& line) {
    static const QRegularExpression kPercent(R"((\d+)%)");
    if (const auto match = kPercent.match(line); match.hasMatch())
      emit progress_share(match.captured(1).toInt() / 100.0);
  });
  connect(profiler_, &Command::ended, this, [this, request, known, output, conditions](const QString& error) {
    const QStringList warnings = profiler_->warnings();
    std::exchange(profiler_, nullptr)->deleteLater();
    if (!error.isEmpty()) {
      emit failed(error);
      return;
    }
    plan(request, known, [output, conditions, warnings] {
      return std::make_shared<Measurement>(read_profile(output.toStdString()), conditions, warnings);
    });
  });
}

void PlanJobs::plan(const Settings& request, const MeasurementPtr& known, const Measure& measure) {
  emit progress(tr("Planning…"));
  emit progress_share(-1);
  planner_.start([this, request, known, measure](const Background::Job& job) {
    try {
      const MeasurementPtr measurement = with_machine(measure(), request.options);
      job.post([this, measurement] { emit measured(measurement); });
      Settings fitting = request;
      if (known && !same_nodes(known->profile.dag, measurement->profile.dag)) {
        open_cuts(fitting.options);
        fitting.options.pinned.clear();
      }
      const auto report = [&](double share) { job.post([this, share] { emit progress_share(share); }); };
      const auto snapshot = std::make_shared<const Snapshot>(plan_request(fitting, measurement, job.stop(), report));
      job.post([this, snapshot] { emit done(snapshot); });
    } catch (const std::exception& error) {
      job.post([this, message = QString::fromUtf8(error.what())] { emit failed(message); });
    }
  });
}

}  // namespace stagecraft::gui
