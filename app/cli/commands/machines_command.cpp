#include "app/cli/console.h"
#include "app/cli/options/options.h"
#include "core/api/output_file.h"
#include "core/base/files.h"
#include "core/base/units.h"
#include "core/estimate/machine_file.h"

namespace stagecraft::cli {
namespace {

Report list_of_presets() {
  Report report{{{"machines", OrderedJson::array()}},
                fmt::format("{:<16}{:<26}{:>9}{:>15}{:>15}{:>13}\n", "preset", "device", "memory", "fp32 TFLOP/s",
                            "bf16 TFLOP/s", "link GB/s")};
  for (const Hardware& it : machine_presets()) {
    report.json["machines"].push_back(OrderedJson::parse(format_machine(it)));
    report.json["machines"].back()["preset"] = it.name;
    report.text +=
        fmt::format("{:<16}{:<26}{:>9}{:>15.4g}{:>15.4g}{:>13.4g}\n", it.name, it.device->name, format_bytes(it.memory),
                    it.device->fp32_flops / 1e12, it.device->bf16_flops / 1e12, it.link->bandwidth / 1e9);
  }
  report.text += "\nThese are data-sheet figures. Times planned from them are estimates, not measurements.\n";
  return report;
}

int run(const Arguments& arguments, Console& console) {
  if (arguments.model.empty()) {
    console.result(list_of_presets());
    return 0;
  }
  const std::string text = format_machine(load_machine(arguments.model));
  if (!arguments.output.empty()) {
    check_outputs({{arguments.output, OutputKind::machine, "-o"}}, {arguments.model});
    write_file(arguments.output, text);
  }
  console.result(OrderedJson::parse(text),
                 arguments.output.empty() ? text : fmt::format("The machine file is {}\n", arguments.output));
  return 0;
}

}  // namespace

void add_machines_command(CLI::App& app, Arguments& arguments) {
  CLI::App* command = app.add_subcommand("machines", "List the presets for --machine, or write one as a file to edit");
  CLI::Option* preset = command->add_option("PRESET", arguments.model, "The one to show");
  add_value(*command, "-o,--out", arguments.output, "Write it here")->type_name("FILE")->needs(preset);
  add_json_flag(*command, arguments);
  command->callback([&arguments] { arguments.action = run; });
}

}  // namespace stagecraft::cli
