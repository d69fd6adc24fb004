#include "app/gui/pages/monitor/run_tables.h"

#include "app/gui/common/text.h"
#include "app/gui/common/wording.h"
#include "app/gui/pages/monitor/run_plots.h"
#include "app/gui/widgets/controls.h"
#include "core/base/indices.h"
#include "core/planner/edits.h"

namespace stagecraft::gui {
namespace {

const QString kNone = QStringLiteral("–");

/// Pairs of a name and a value, the same names for every run.
QList<QStringList> settings_rows(const Run& run) {
  const Settings plan = run.plan().value_or(Settings{});
  QStringList sizes;
  for (const auto& nodes : plan.options.stage_nodes) sizes << QString::number(nodes.size());
  QList<QStringList> rows{{RunTables::tr("Model"), short_path(QString::fromStdString(plan.model))},
                          {RunTables::tr("Nodes per stage"), sizes.join(" + ")}};
  Settings shown = plan;
  collapse_stage_lists(shown.options);
  shown.recipe.lr = plan.recipe.base_rate();
  shown.recipe.weight_decay = plan.recipe.decay();
  for (const Setting& setting : all_settings())
    rows.append({label_of(setting), field_text(setting, setting.field.get(shown))});
  return rows;
}

QString last_of(const Series& series, const std::function<QString(double)>& text) {
  return series.empty() ? kNone : text(series.points().back().y());
}

}  // namespace

Table RunTables::comparison(const QList<Run*>& runs) {
  Table table{{tr("Run")}};
  QList<QList<QStringList>> settings;
  for (int index = 0; index < count_of(runs); ++index) {
    table.rows.append({run_letter(index) + "  " + runs[index]->name()});
    settings << settings_rows(*runs[index]);
  }
  for (int row = 0; row < count_of(settings.front()); ++row) {
    const QStringList& first = settings.front().at(row);
    if (std::ranges::all_of(settings, [&](const auto& of_run) { return of_run[row] == first; })) continue;
    table.headings << first[0];
    for (int index = 0; index < count_of(runs); ++index) {
      const QString& value = settings.at(index)[row][1];
      table.rows[index] << (value.isEmpty() ? kNone : value);
    }
  }
  table.headings << tr("Steps") << tr("Loss") << tr("Test accuracy") << tr("Step time");
  for (int index = 0; index < count_of(runs); ++index) {
    const History& history = *runs[index]->history();
    table.rows[index] << QLocale().toString(runs[index]->steps_done()) << last_of(history.loss, number_text)
                      << last_of(history.test_accuracy, [](double share) { return percent_text(share, 1); })
                      << (history.step_seconds() > 0 ? seconds_text(history.step_seconds()) : kNone);
  }
  return table;
}

Table RunTables::settings(const Run& run) {
  Table table{{tr("Setting"), tr("Value")},
              {{tr("Folder"), short_path(run.folder())}, {tr("Host"), QString::fromStdString(run.status().host)}}};
  if (run.plan()) table.rows << settings_rows(run);
  table.rows.removeIf([](const QStringList& row) { return row[1].isEmpty(); });
  return table;
}

Table RunTables::devices(const Run& run, Nvml* nvml) {
  const std::vector<std::string>& gpus = run.status().gpus;
  Table table{{tr("Device"), tr("Busy in the last step"), tr("Peak memory of tensors")}};
  if (!gpus.empty()) table.headings << tr("Busy by NVML") << tr("Memory by NVML") << tr("GPU");
  const StepMetrics latest = run.latest().value_or(StepMetrics{});
  for (int device = 0; device < count_of(latest.utilization); ++device) {
    QStringList& row = table.rows.emplace_back();
    row << QString::number(device) << percent_text(latest.utilization[device])
        << (device < count_of(latest.memory_bytes) ? bytes_text(latest.memory_bytes[device]) : kNone);
    if (device >= count_of(gpus)) continue;
    const auto [busy, memory] = nvml != nullptr && run.active() ? nvml->read(gpus[device]) : GpuReading();
    row << (busy ? percent_text(*busy) : kNone)
        << (memory ? tr("%1 of %2").arg(bytes_text(memory->used_bytes), bytes_text(memory->total_bytes)) : kNone)
        << QString::fromStdString(gpus[device]);
  }
  return table;
}

}  // namespace stagecraft::gui
