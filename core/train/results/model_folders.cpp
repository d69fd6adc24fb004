#include "core/train/results/model_folders.h"

#include <algorithm>
#include <map>
#include "core/base/files.h"
#include "core/base/hub_names.h"
#include "core/base/indices.h"
#include "core/base/words.h"
#include "core/data/class_names.h"
#include "core/hub/hub_model.h"
#include "core/run/partial_weights.h"

namespace stagecraft {
namespace {

namespace fs = std::filesystem;

/// The largest modules that lie wholly in the head. PEFT takes any module whose name ends in one of them for such a
/// one.
std::vector<std::string> modules_of_head(const Model& model, const std::vector<std::string>& head) {
  const auto is_only_head = [&](const std::string& module) {
    return std::ranges::all_of(model.graph.state, [&](const State& it) {
      const std::string& name = it.names.front();
      return name.find(module + ".") == std::string::npos || (contains(head, name) && it.trainable);
    });
  };
  std::vector<std::string> modules;
  for (const std::string& name : head) {
    auto dot = name.find('.');
    while (dot != std::string::npos && !is_only_head(name.substr(0, dot))) dot = name.find('.', dot + 1);
    if (dot != std::string::npos) modules.push_back(name.substr(0, dot));
  }
  sort_unique(modules);
  return modules;
}

AdapterFacts adapter_facts(const Job& job, const Settings& settings) {
  const Model& model = *job.model;
  const Recipe& recipe = settings.recipe;
  AdapterFacts facts{.rank = *recipe.lora, .alpha = recipe.lora_alpha};
  for (int index = 0; index < count_of(model.graph.state); ++index) {
    const State& state = model.graph.state[index];
    if (state.persistent && is_changed(model, index)) facts.trained.push_back(state.names.front());
  }
  if (!job.hub) return facts;
  static const std::map<std::string, std::string> kPeftTasks{{"causal-lm", "CAUSAL_LM"},
                                                             {"seq2seq", "SEQ_2_SEQ_LM"},
                                                             {"classification", "SEQ_CLS"},
                                                             {"token-classification", "TOKEN_CLS"}};
  facts.head_modules = modules_of_head(model, job.hub->head);
  // Under a classifier's task, PEFT expects the head in the file.
  const bool lacks_head = !job.hub->head.empty() && facts.head_modules.empty();
  if (kPeftTasks.contains(job.hub->task) && !lacks_head) facts.task = kPeftTasks.at(job.hub->task);
  if (recipe.weights.empty() && is_pretrained(settings.model))
    facts.base_model = fs::exists(settings.model) ? fs::canonical(settings.model).string() : settings.model;
  return facts;
}

/// Once it is whole, so that a failure leaves the one before.
void replace_folder(const fs::path& draft, const fs::path& folder) {
  fs::remove_all(folder);
  fs::rename(draft, folder);
}

}  // namespace

std::vector<std::string> write_model_folders(const Job& job, const Settings& settings, const RunFolder& folder,
                                             const Activity& activity) {
  const Recipe& recipe = settings.recipe;
  std::vector<std::string> names;
  if (job.hub) names.emplace_back(kModelFolder);
  if (recipe.lora) names.emplace_back(kAdapterFolder);
  if (names.empty()) return names;
  fs::path run;
  folder.visit([&](const fs::path& place) { run = fs::canonical(place); });  // as another process can reach it
  const auto draft_of = [&](const std::string& name) { return run / (name + ".part"); };
  try {
    for (const std::string& name : names) {
      fs::remove_all(draft_of(name));
      fs::create_directory(draft_of(name));
    }
    const AdapterFacts facts = recipe.lora ? adapter_facts(job, settings) : AdapterFacts();
    if (recipe.lora) {
      write_adapter(draft_of(kAdapterFolder), run / kWeightsFile, facts);
      if (is_file(run / kClassesFile)) fs::copy_file(run / kClassesFile, draft_of(kAdapterFolder) / kClassesFile);
    }
    if (job.hub) {
      if (activity) activity("Writing the model", -1);
      // Transformers loads an adapter over its base, but takes a head and its labels only from a whole model.
      const bool refers_to_base = !facts.base_model.empty() && facts.trained.size() == 2 * job.model->adapters.size();
      ask_about({.model = settings.model, .recipe = recipe, .settled = job.hub->settled, .has_data = false}, "save",
                {{"weights", (run / kWeightsFile).string()},
                 {"model", draft_of(kModelFolder).string()},
                 {"adapter", recipe.lora ? draft_of(kAdapterFolder).string() : ""},
                 {"refers_to_base", refers_to_base}});
    }
    for (const std::string& name : names) replace_folder(draft_of(name), run / name);
  } catch (const std::exception& error) {
    throw std::runtime_error(
        fmt::format("The weights are saved, but not yet the folder '{}': {} To try again: stagecraft train --resume {}",
                    names.front(), error.what(), shell_word(run.string())));
  }
  return names;
}

}  // namespace stagecraft
