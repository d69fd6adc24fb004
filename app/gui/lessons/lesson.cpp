#include "app/gui/lessons/lesson.h"

#include <QRegularExpression>

#include "app/gui/common/wording.h"

namespace stagecraft::gui {
namespace {

// The formulas for memory leave out the few tensors that are on their way between stages.
constexpr double kAgreement = 2e-3;
// A goal may be exactly what the best plan achieves.
constexpr double kRounding = 1e-9;

}  // namespace

QString Lesson::Text::html() const {
  static const QRegularExpression kEmphasis("&lt;(/?[bi])&gt;");
  return translated().toHtmlEscaped().replace(kEmphasis, R"(<\1>)");
}

bool Lesson::Goal::met_by(const Snapshot& snapshot) const { return figure->of(snapshot) <= at_most * (1 + kRounding); }

bool Lesson::Comparison::agrees() const {
  return std::abs(working.value - simulated) <= kAgreement * simulated + kRounding;
}

QStringList Lesson::broken_rules(const Snapshot& snapshot) const {
  const Plan& plan = snapshot.plan;
  const PlanRequest& given = start.options;
  const auto in_all_stages = [&](auto setting) {
    return std::ranges::all_of(
        plan.stages, [&](const auto& stage) { return stage.*setting == settings_for_stage(given, 0).*setting; });
  };
  QStringList broken;
  const auto keep = [&](std::string_view name, bool kept) {
    const Setting& setting = *find_setting(name);
    if (!kept && !contains(free_settings, setting.key())) broken << label_of(setting);
  };
  keep("devices", plan.devices == given.devices);
  keep("stages", snapshot.stage_count() == given.stages);
  keep("replicas", in_all_stages(&StageSettings::replicas));
  keep("batch", plan.batch == start.recipe.batch);
  keep("micro-batches", plan.micro_batches == given.micro_batches);
  keep("schedule", plan.schedule == given.schedule);
  keep("machine", snapshot.request.options.machine == given.machine);
  keep("memory", plan.memory == given.memory);
  keep("bandwidth", plan.bandwidth == given.bandwidth);
  keep("speeds", plan.speeds == given.speeds);
  keep("stage-streams", plan.stage_streams == given.stage_streams);
  keep("sync-streams", plan.sync_streams == given.sync_streams);
  keep("precision", plan.precision == start.recipe.precision);
  keep("overlap", plan.overlap == given.overlap);
  keep("tensor-parallel", plan.tensor_parallel == given.tensor_parallel);
  keep(plan.sharding == Sharding::weights ? "shard-weights" : "shard-optimizer", plan.sharding == sharding_of(given));
  keep("layer-streams", in_all_stages(&StageSettings::layer_streams));
  keep("recompute", in_all_stages(&StageSettings::recompute));
  return broken;
}

bool Lesson::solved_by(const Snapshot& snapshot) const {
  return broken_rules(snapshot).isEmpty() &&
         std::ranges::all_of(goals, [&](const Goal& goal) { return goal.met_by(snapshot); });
}

std::optional<Lesson::Comparison> Lesson::compare(const Snapshot& snapshot) const {
  for (const Formula& formula : formulas) {
    if (formula.schedules.empty() || contains(formula.schedules, snapshot.plan.schedule))
      return Comparison{work_out(formula.lines, *figure, snapshot), figure->of(snapshot)};
  }
  return std::nullopt;
}

}  // namespace stagecraft::gui
