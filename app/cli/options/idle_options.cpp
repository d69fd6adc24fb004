#include "app/cli/options/idle_options.h"

#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/settings/values.h"

namespace stagecraft::cli {
namespace {

bool runs_a_model(const std::string& command) { return command == "train" || command == "verify" || command == "eval"; }

/// Why a command that runs a model must not be given the setting; null if it may.
const char* objection_to(const Setting& setting, const std::string& command) {
  const auto is_among = [&](const Words& names) { return contains(names, setting.name); };
  if (is_among({"machine", "framework", "channels-last", "calibration", "total-tokens", "epoch-samples", "price"}))
    return "runs on the devices here: it is for planning";
  if (command == "verify" && setting.name == "epochs") return "counts in --steps";
  if (command == "verify" && setting.name == "checkpoint-every") return "saves nothing";
  if (command == "verify" && is_among({"eval-every", "patience", "keep-best"})) return "does not evaluate";
  if (command == "eval" && is_among({"steps", "epochs", "eval", "eval-every", "patience", "keep-best"}))
    return "reads each sample once";
  if (command == "eval" &&
      (setting.group == Group::optimizer || is_among({"label-smoothing", "checkpoint-every", "no-decay", "lr-scale"})))
    return "does not train";
  return nullptr;
}

}  // namespace

bool is_used_by(const Setting& setting, const std::string& command) {
  if (command == "eval" &&
      contains(Words{"shuffle", "augment", "flip", "freeze", "train-only", "fine-tune", "frozen-statistics",
                     "recompute", "recompute-blocks", "selective-recompute", "shard-optimizer", "cuda-graphs"},
               setting.name))
    return false;
  if (runs_a_model(command)) return objection_to(setting, command) == nullptr;
  if (command == "inspect") return setting.reach == Reach::graph;
  // The plan decides which micro-batch sizes are measured.
  if (command == "profile" || command == "tune") return setting.reach <= Reach::costs || setting.group == Group::plan;
  return command == "plan" || setting.reach <= Reach::plan;  // which saves the recipe
}

void reject_idle_options(const Arguments& arguments, const Settings& settings) {
  const PlanRequest given = arguments.given().options;
  for (const Change& change : runs_a_model(arguments.command) ? arguments.changes : std::vector<Change>()) {
    const std::string name(change.setting->name);
    if (const char* reason = objection_to(*change.setting, arguments.command))
      reject("{} has no effect on '{}', which {}. Leave it out.",
             option_text({change.value == false ? "no-" + name : name}), arguments.command, reason);
    // With the backend left open, one command serves machines with and without GPUs.
    if (given.backend != "cpu") continue;
    if (name == "cuda-graphs" && change.value == true)
      reject("--cuda-graphs has no effect with --backend cpu. Leave one out.");
    if (name == "precision" && change.value == "tf32")
      reject("--precision tf32 has no effect with --backend cpu. Leave one out.");
  }
  check_effect(arguments.changes, settings);
  if (settings.options.machine.empty() && (!given.calibration.empty() || given.channels_last))
    reject(
        "--calibration and --channels-last change an estimate, and have no effect without --machine. Give that too.");
  if (!given.pinned.empty() && !given.cut_after.empty())
    reject("--pin-after has no effect beside --cut-after, which places every cut. Use one of them for all.");
  if (!arguments.recompute_stages.empty() && given.recompute == std::vector{false})
    reject("--recompute-stages contradicts --no-recompute. Keep one.");
}

}  // namespace stagecraft::cli
