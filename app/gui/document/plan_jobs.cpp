#include "app/gui/document/plan_jobs.h"

#include <QFileInfo>
#include <QTemporaryDir>
#include "app/gui/common/command.h"
#include "core/api/open.h"
#include "core/api/sketch.h"
#include "core/base/hub_names.h"
#include "core/estimate/presets.h"
#include "core/plan/profile_file.h"
#include "core/planner/edits.h"
#include "core/settings/values.h"

namespace stagecraft::gui {

/// One order, on the job's thread.
class PlanJobs::Work {
 public:
  Work(PlanJobs& owner, Order order, std::string program, const Background::Job& job)
      : owner_(owner), order_(std::move(order)), program_(std::move(program)), job_(job) {}

  void run() {
    const Settings& request = order_.request;
    check_recipe(request.recipe);
    const MeasurementPtr known = known_costs();
    if (!holds(known) && !is_profile(request.model) && must_ask()) return tell(&PlanJobs::asked, request, order_.graph);
    const MeasurementPtr measurement = measurement_for(request, known, [this](const Settings& it) {
      return profile(it, {.target = is_measured(it) ? order_.target.toStdString() : "", .again = order_.again});
    });
    tell(&PlanJobs::found, measurement);
    announce(tr("Planning…"));
    Settings fitting = request;
    if (order_.known && !same_nodes(order_.known->profile.dag, measurement->profile.dag)) {
      open_cuts(fitting.options);
      fitting.options.pinned.clear();
    }
    const auto report = [this](double share) { tell(&PlanJobs::progress_share, share); };
    tell(&PlanJobs::done, std::make_shared<const Snapshot>(plan_request(fitting, measurement, job_.stop(), report)));
  }

 private:
  template <typename Signal, typename... Values>
  void tell(Signal signal, const Values&... values) const {
    job_.post([owner = &owner_, signal, values...] { emit(owner->*signal)(values...); });
  }
  void announce(const QString& text) const {
    tell(&PlanJobs::progress, text);
    tell(&PlanJobs::progress_share, -1.0);
  }

  MeasurementPtr known_costs() const {
    if (order_.profile.isEmpty()) return order_.again ? nullptr : order_.known;
    Profile profile = read_profile(order_.profile.toStdString());
    const auto name = [](const std::string& model) { return std::filesystem::path(model).filename().string(); };
    if (name(profile.model) != name(order_.request.model)) {
      throw InputError(tr("%1 is a profile of %2, and not of this model.")
                           .arg(order_.profile, QString::fromStdString(profile.model))
                           .toStdString());
    }
    return std::make_shared<Measurement>(std::move(profile));
  }

  bool holds(const MeasurementPtr& known) const {
    return known && (known->conditions.is_null() || known->conditions == conditions_of(order_.request));
  }

  /// Shows the graph first, where that is quicker than the costs or decides whether they are measured.
  bool must_ask() {
    const bool needs_room = is_measured(order_.request) && order_.target.isEmpty() && !order_.insists;
    if (!order_.graph) {
      if (auto sketch = sketch_of(order_.request)) {
        order_.graph = std::make_shared<Measurement>(std::move(*sketch));
      } else if (order_.asks || needs_room) {
        Settings estimated{order_.request.model, {.machine = machine_presets().front().name}, order_.request.recipe};
        order_.graph = std::make_shared<Measurement>(profile(estimated, {}));
      }
      if (order_.graph) tell(&PlanJobs::found, order_.graph);
    }
    return order_.asks || (needs_room && !fits_here(order_.graph->profile.dag));
  }

  Measurement profile(const Settings& settings, ChildProfiling how) const {
    const QString name = QFileInfo(QString::fromStdString(settings.model)).fileName();
    const auto follow = [&](const std::string& activity, double share) {
      announce((activity == "Profiling"     ? tr("Profiling %1…")
                : activity == "Downloading" ? tr("Downloading %1…")
                : activity == "Tokenizing"  ? tr("Tokenizing the data for %1…")
                                            : tr("Preparing %1…"))
                   .arg(name));
      if (share > 0) tell(&PlanJobs::progress_share, share);
    };
    follow(is_hub_model(settings.model) || !is_measured(settings) ? "" : "Profiling", 0);
    const QTemporaryDir scratch;
    how.program = program_;
    how.scratch = scratch.path().toStdString();
    return profile_in_child(settings, how, follow, job_.stop());
  }

  PlanJobs& owner_;
  Order order_;
  std::string program_;
  const Background::Job& job_;
};

void PlanJobs::start(const Order& order) {
  emit progress(tr("Planning…"));
  emit progress_share(-1);
  planner_.start([this, order, program = stagecraft_program().toStdString()](const Background::Job& job) {
    try {
      Work(*this, order, program, job).run();
    } catch (const std::exception& error) {
      job.post([this, request = order.request, cause = diagnostic_of(error)] { emit failed(cause, request); });
    }
  });
}

}  // namespace stagecraft::gui
