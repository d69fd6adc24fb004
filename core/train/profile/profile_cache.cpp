#include "core/train/profile/profile_cache.h"

#include <fmt/ranges.h>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/hash.h"
#include "core/base/indices.h"
#include "core/plan/profile_file.h"
#include "core/simulate/cost_model.h"

namespace stagecraft {
namespace {

/// Raise this when the executor's speed changes, so that older measurements are not used.
constexpr int kExecutorVersion = 7;

void describe(const Argument& argument, std::string& text) {
  text += fmt::format(" {}:", argument.value.index());
  if (const auto* ref = argument.as<Ref>()) text += std::to_string(ref->id);
  if (const auto* flag = argument.as<bool>()) text += *flag ? "1" : "0";
  if (const auto* integer = argument.as<std::int64_t>()) text += std::to_string(*integer);
  if (const auto* real = argument.as<double>()) text += std::to_string(*real);
  if (const auto* word = argument.as<std::string>()) text += *word;
  if (const auto* list = argument.as<Argument::List>()) {
    for (const Argument& element : *list) describe(element, text);
  }
}

/// Everything that the costs depend on. Weights and the model's path do not count.
std::filesystem::path cache_file(const Model& model, const Machine& machine, Precision precision) {
  std::string text = fmt::format("{} {} {} {} {} {} {}", kExecutorVersion, machine.backend, machine.device,
                                 machine.cores, machine.device_cores, static_cast<int>(precision), model.nodes.output);
  if (!model.kernels) text += " library";
  for (const TensorType& input : model.input_types) text += fmt::format(" {}", input.shape);
  for (ValueId id = 0; id < count_of(model.graph.values); ++id) {
    const TensorType& type = model.graph.values[id].type;
    text += fmt::format(" {}{}{}", name_of(type.dtype), type.shape, model.nodes.gradient[id]);
  }
  for_each_operation(model.graph.operations, [&](const Operation& operation) {
    text += fmt::format("\n{} {} {}", operation.target, operation.overload, operation.autocast.has_value());
    for (const NamedArgument& named : operation.arguments) describe(named.argument, text);
  });
  return cache_folder() / "profiles" / fmt::format("{:016x}.json", hash_text(text));
}

Profile stored_in(const std::filesystem::path& file, const Profile& blank) {
  try {
    Profile stored = read_profile(file);
    const bool fits =
        stored.dag.nodes.size() == blank.dag.nodes.size() && stored.dag.tensors.size() == blank.dag.tensors.size();
    return fits ? stored : blank;
  } catch (const InputError&) {
    return blank;
  }
}

auto settings_of(const Costs& costs) { return std::tuple(costs.samples, costs.stage_streams, costs.layer_streams); }

}  // namespace

ProfileCache::ProfileCache(const Model& model, const Profile& blank, Precision precision)
    : file_(cache_file(model, blank.machine, precision)), stored_(stored_in(file_, blank)) {}

const Costs* ProfileCache::find(int samples, int stage_streams, int layer_streams) const {
  const auto& list = stage_streams * layer_streams == 1 ? stored_.costs : stored_.stream_costs;
  const auto found = std::ranges::find(list, std::tuple(samples, stage_streams, layer_streams), settings_of);
  return found != list.end() ? &*found : nullptr;
}

void ProfileCache::add(const std::vector<Costs>& fresh) {
  double now = 0, before = 0;
  for (const Costs& costs : fresh) {
    const Costs* old = find(costs.samples, costs.stage_streams, costs.layer_streams);
    now += old != nullptr ? total_seconds(costs) : 0;
    before += old != nullptr ? total_seconds(*old) : 0;
  }
  const double drift = before > 0 ? now / before : 1;
  for (std::vector<Costs>* list : {&stored_.costs, &stored_.stream_costs}) {
    for (Costs& costs : *list) {
      for (NodeCost& node : costs.nodes) {
        for (double* seconds : {&node.forward, &node.input_grad, &node.weight_grad, &node.packing}) *seconds *= drift;
      }
    }
  }
  for (const Costs& costs : fresh) {
    auto& list = costs.stage_streams * costs.layer_streams == 1 ? stored_.costs : stored_.stream_costs;
    std::erase_if(list, [&](const Costs& it) { return settings_of(it) == settings_of(costs); });
    list.insert(std::ranges::lower_bound(list, costs.samples, {}, &Costs::samples), costs);
  }
}

void ProfileCache::save(const Machine& machine) {
  stored_.machine = machine;
  try {
    std::error_code ignored;
    std::filesystem::create_directories(file_.parent_path(), ignored);
    write_profile(file_, stored_);
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): a read-only cache is no fault of the run
  }
}

}  // namespace stagecraft
