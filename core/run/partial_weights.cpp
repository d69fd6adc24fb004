#include "core/run/partial_weights.h"

#include <algorithm>
#include <array>
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/indices.h"
#include "core/base/run_layout.h"
#include "core/data/class_names.h"
#include "core/io/json.h"
#include "core/io/safetensors.h"
#include "core/plan/plan_file.h"
#include "core/run/state_dict.h"

namespace stagecraft {
namespace {

constexpr int kMostLayers = 32;

template <typename Value>
Value value_of(const SavedTensor& tensor, const std::string& path) {
  Value value{};
  if (tensor.type.bytes() != sizeof value) reject("{}: is damaged. Restore it from a copy.", path);
  tensor.read(std::as_writable_bytes(std::span(&value, 1)));
  return value;
}

/// Nothing if the name lacks that ending.
std::optional<std::string> without_ending(const std::string& name, std::string_view ending) {
  if (!name.ends_with(ending) || name.starts_with("stagecraft/")) return std::nullopt;
  return name.substr(0, name.size() - ending.size());
}

std::string module_of_weight(const std::string& name) { return name.substr(0, name.rfind('.')); }

LayeredWeights read_layers(const std::string& path, int depth) {
  SavedTensors tensors = read_weights(path);
  LayeredWeights layers;
  for (const auto& [name, tensor] : tensors) {
    if (const auto frozen = without_ending(name, kChecksumEnding))
      layers.checksums[*frozen] = static_cast<std::uint32_t>(value_of<std::int64_t>(tensor, path));
    if (const auto weight = without_ending(name, kAdapterEnding))
      layers.adapter_scales[*weight] = value_of<std::array<float, 2>>(tensor, path)[0];
  }
  if (layers.checksums.empty()) {
    for (const auto& [weight, scale] : layers.adapter_scales) {
      for (const char* part : {".lora_A.weight", ".lora_B.weight"})
        layers.trained.insert(tensors.extract(module_of_weight(weight) + part));
    }
    layers.base = std::move(tensors);
    layers.base_path = path;
    return layers;
  }
  layers.trained = std::move(tensors);
  const auto run = run_of_weights(weights_file_in(path));
  const std::string start = run ? read_plan(*run / kPlanFile).recipe.weights : "";
  if (start.empty()) return layers;
  if (depth == kMostLayers)
    reject("{}: is the last of over {} runs that each start from the one before.", path, kMostLayers);
  LayeredWeights below = read_layers(start, depth + 1);
  layers.trained.merge(below.trained);
  layers.base = std::move(below.base);
  layers.base_path = below.base_path;
  return layers;
}

}  // namespace

LayeredWeights read_layered_weights(const std::string& path) { return read_layers(path, 0); }

void write_adapter(const std::filesystem::path& folder, const std::filesystem::path& weights,
                   const AdapterFacts& facts) {
  const SavedTensors tensors = read_weights(weights);
  std::vector<std::string> targets;
  bool transposed = true;
  for (const auto& [name, tensor] : tensors) {
    const auto weight = without_ending(name, kAdapterEnding);
    if (!weight) continue;
    targets.push_back(module_of_weight(*weight));
    transposed &= value_of<std::array<float, 2>>(tensor, weights)[1] > 0;
  }
  std::vector<NamedType> saved;
  for (std::string name : facts.trained) {
    const TensorType& type = tensors.at(name).type;
    if (contains(targets, module_of_weight(name))) name.insert(name.rfind('.'), ".base_layer");
    saved.push_back({"base_model.model." + name, type});
  }
  std::vector<std::byte> bytes;
  write_safetensors(folder / "adapter_model.safetensors", saved, [&](std::size_t i) {
    bytes.resize(saved[i].type.bytes());
    tensors.at(facts.trained[i]).read(bytes);
    return std::span<const std::byte>(bytes);
  });
  const auto or_null = [](const auto& it) { return it.empty() ? OrderedJson() : OrderedJson(it); };
  const OrderedJson config{{"peft_type", "LORA"},
                           {"base_model_name_or_path", or_null(facts.base_model)},
                           {"task_type", or_null(facts.task)},
                           {"r", facts.rank},
                           {"lora_alpha", facts.alpha},
                           {"lora_dropout", 0.0},
                           {"fan_in_fan_out", transposed},
                           {"bias", "none"},
                           {"inference_mode", true},
                           {"target_modules", targets},
                           {"modules_to_save", or_null(facts.head_modules)}};
  write_file(folder / "adapter_config.json", dump_json(config, 2) + "\n");
}

}  // namespace stagecraft
