#include <fmt/ranges.h>

#include <regex>

#include "app/cli/commands/planning_commands.h"
#include "app/cli/commands/reports.h"
#include "app/cli/options/options.h"
#include "core/api/open.h"
#include "core/api/strategies.h"
#include "core/base/units.h"
#include "core/plan/validity.h"
#include "core/settings/values.h"

namespace stagecraft::cli {
namespace {

constexpr std::size_t kMostValues = 1000;

void read_sweep(const std::string& text, SweepArguments& sweep) {
  const auto equals = text.find('=');
  std::string name = text.substr(0, equals);
  std::ranges::replace(name, '_', '-');
  sweep.setting = find_setting(name);
  if (sweep.setting == nullptr || equals == std::string::npos)
    reject("--over is '{}'. Give a setting and its values, such as devices=1,2,4. 'stagecraft settings' lists them.",
           text);
  for (const std::string& value : parts_of(text.substr(equals + 1)))
    sweep.values.push_back(read_texts(*sweep.setting, {value}));
  if (sweep.values.size() > kMostValues)
    reject("--over has {} values, over the limit of {}.", sweep.values.size(), kMostValues);
}

std::string csv_cell(const OrderedJson& value) {
  if (!value.is_string()) return value.is_null() ? "" : value.dump();
  // A spreadsheet would run what begins so.
  const auto text = std::regex_replace(value.get<std::string>(), std::regex("^[=+@-]"), "'$&");
  return '"' + std::regex_replace(text, std::regex("\""), "\"\"") + '"';
}

std::string csv_of(const OrderedJson& rows) {
  constexpr std::array kColumns{
      "value",     "strategy", "step_seconds", "samples_per_second", "bubble_fraction", "largest_memory_bytes",
      "estimated", "summary",  "error"};
  std::string text = fmt::format("{}\n", fmt::join(kColumns, ","));
  for (const OrderedJson& row : rows) {
    std::vector<std::string> cells;
    for (const char* column : kColumns) cells.push_back(csv_cell(row.value(column, OrderedJson())));
    text += fmt::format("{}\n", fmt::join(cells, ","));
  }
  return text;
}

std::string table_of(const OrderedJson& rows, std::string_view name) {
  constexpr auto kLine = "{:<{}}  {:<13}  {:>10}  {:>10}  {:>6}  {:>10}  {}\n";
  const auto shown = [](const OrderedJson& it) { return it.is_string() ? it.get<std::string>() : it.dump(); };
  std::size_t width = name.size();
  for (const OrderedJson& row : rows) width = std::max(width, shown(row["value"]).size());
  std::string text = fmt::format(kLine, name, width, "strategy", "step", "samples/s", "bubble", "memory", "plan");
  bool estimated = false;
  for (const OrderedJson& row : rows) {
    const std::string value = shown(row["value"]), strategy = row["strategy"];
    if (row.contains("error")) {
      text += fmt::format("{:<{}}  {:<13}  no plan: {}\n", value, width, strategy, shown(row["error"]));
      continue;
    }
    estimated |= row["estimated"].get<bool>();
    text += fmt::format(kLine, value, width, strategy, format_seconds(row["step_seconds"]),
                        fmt::format("{:.1f}", row["samples_per_second"].get<double>()),
                        fmt::format("{:.1f}%", 100 * row["bubble_fraction"].get<double>()),
                        format_bytes(row["largest_memory_bytes"]), shown(row["summary"]));
  }
  return text + (estimated ? "\nAll figures are estimates from a data sheet; nothing was measured.\n"
                           : "\nAll figures are predictions from a profile.\n");
}

}  // namespace

void add_sweep_options(CLI::App& command, Arguments& arguments) {
  SweepArguments& sweep = arguments.sweep;
  add_read_value(command, "--over", "The setting to vary and its values, such as devices=1,2,4,8",
                 ValueType<std::string>::read, [&sweep](const std::string& text) { read_sweep(text, sweep); })
      ->type_name("SETTING=V,V")
      ->required();
  add_value(command, "--strategies", sweep.strategies,
            fmt::format("Compare these for each value: {} (default: planner)", fmt::join(words_for(Strategy()), ", ")))
      ->type_name("NAME[,NAME]");
  command.add_flag("--csv", sweep.csv, "Print the table as CSV")->excludes("--json");
}

void run_sweep(const Arguments& arguments, const Settings& settings, const Profiler& profiler, Console& console) {
  const auto& [setting, values, strategies, csv] = arguments.sweep;
  if (arguments.gives(fmt::format("--{}", setting->name)))
    reject("--{} is both given and varied. Keep one.", setting->name);
  OrderedJson rows = OrderedJson::array();
  MeasurementPtr known;
  for (const SettingValue& value : values) {
    for (const Strategy strategy : strategies) {
      OrderedJson row{{"value", value.is_array() ? value.front() : value}, {"strategy", word_of(strategy)}};
      try {
        const Settings varied = with_changes(settings, {{setting, value}});
        check_recipe(varied.recipe);
        check_options(varied.options);
        known = measurement_for(varied, known, profiler);
        const PlanResult planned = plan_by(strategy, known->profile, varied);
        row.update(plan_report(known->profile, varied, planned).json);
        row["largest_memory_bytes"] = std::llround(std::ranges::max(planned.simulation.peak_memory_bytes));
        row["summary"] = summary_of(planned.plan);
      } catch (const InputError& error) {
        row["error"] = error.what();
      }
      rows.push_back(std::move(row));
    }
  }
  if (std::ranges::all_of(rows, [](const OrderedJson& row) { return row.contains("error"); }))
    reject("No value gives a plan. For the first: {}", rows.front()["error"].get<std::string>());
  console.result({{"setting", setting->name}, {"rows", rows}}, csv ? csv_of(rows) : table_of(rows, setting->name));
}

}  // namespace stagecraft::cli
