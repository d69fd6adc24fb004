#include "core/run/state_dict.h"

#include <algorithm>
#include <array>
#include <regex>
#include <set>

#include "core/base/files.h"
#include "core/base/hub_names.h"
#include "core/base/indices.h"
#include "core/io/byte_source.h"
#include "core/io/json.h"
#include "core/io/torch_file.h"
#include "core/run/checkpoint.h"
#include "core/run/run_control.h"

namespace stagecraft {
namespace {

namespace fs = std::filesystem;

SavedTensors read_one_file(const fs::path& path) {
  if (is_torch_file(path)) return read_torch_file(path);
  const std::string head = ByteSource::of_file(path).head(16);
  if (head.starts_with("version https://"))
    refuse("lfs-pointer", "{}: is a pointer of Git LFS, not the weights. Fetch them with `git lfs pull`.",
           path.string());
  if (head.size() < 9 || head[8] != '{') {
    refuse("not-weights",
           "{}: is not a safetensors file, nor one of torch.save. Write one with safetensors.torch.save_file.",
           path.string());
  }
  SafetensorsFile file(path);
  if (is_checkpoint(file)) file = read_checkpoint(path).tensors;
  SavedTensors tensors;
  for (const auto& [name, type] : file.tensors()) {
    tensors[name] = {type, [file, name](std::span<std::byte> out) { file.read(name, 0, out); }};
  }
  return tensors;
}

/// All of "model-00001-of-00003.safetensors" and its like, given one. Any other file stands alone.
std::vector<fs::path> shards_beside(const fs::path& file) {
  static const std::regex kShard(R"((.*-)\d{5}(-of-(\d{5})\.\w+))");
  const std::string name = file.filename();
  std::smatch parts;
  if (!std::regex_match(name, parts, kShard)) return {file};
  std::vector<fs::path> shards;
  for (int shard = 1; shard <= std::stoi(parts[3]); ++shard)
    shards.push_back(file.parent_path() / fmt::format("{}{:05}{}", parts[1].str(), shard, parts[2].str()));
  return contains(shards, file) ? shards : std::vector{file};
}

SavedTensors read_indexed_shards(const fs::path& index) {
  const Json json = parse_json(read_file(index), index);
  const Json* places = Members(json, index).find("weight_map");
  if (places == nullptr || !places->is_object() || !std::ranges::all_of(*places, &Json::is_string))
    reject("{}: is no index of shards: it has no \"weight_map\". Give the weights' file or folder.", index.string());
  std::map<std::string, SavedTensors> shards;
  SavedTensors tensors;
  for (const auto& [name, place] : places->items()) {
    const auto shard = place.get<std::string>();
    if (fs::path(shard).is_absolute() || contains(fs::path(shard), fs::path("..")))
      reject("{}: names {:?}, which is outside its folder. Put the shards beside it.", index.string(), shard);
    if (!shards.contains(shard)) shards[shard] = read_one_file(index.parent_path() / shard);
    if (!shards[shard].contains(name))
      reject("{}: has {:?} in {}, which lacks it. Copy or save the folder again.", index.string(), name, shard);
    tensors[name] = shards[shard][name];
  }
  return tensors;
}

/// One that has not ended in order has its newest weights in a checkpoint.
fs::path newest_weights_of(const fs::path& run) {
  const RunState state = observe_run(run).state;
  const auto checkpoints = list_checkpoints(run);
  const bool ended = state == RunState::finished || state == RunState::stopped;
  return ended || checkpoints.empty() ? run / kWeightsFile : checkpoints.front().path;
}

}  // namespace

const SavedTensor* StateDict::find(const std::vector<std::string>& names) const {
  for (const std::string& name : names) {
    if (const auto found = tensors_.find(name); found != tensors_.end()) return &found->second;
  }
  return nullptr;
}

bool have_same_values(const SavedTensor& a, const SavedTensor& b) {
  const auto bytes = [](const SavedTensor& tensor) {
    std::vector<std::byte> all(tensor.type.bytes());
    tensor.read(all);
    return all;
  };
  return a.type == b.type && bytes(a) == bytes(b);
}

fs::path weights_file_in(const fs::path& path) {
  std::error_code error;
  if (!fs::is_directory(path, error)) return path;
  if (is_run_folder(path)) return newest_weights_of(path);
  for (const char* name : kUsualWeightFiles) {
    if (is_file(path / name)) return path / name;
  }
  for (const auto& endings :
       std::vector<std::vector<std::string>>{{".index.json"}, {".safetensors"}, {".pth", ".pt", ".bin", ".ckpt"}}) {
    std::set<fs::path> found;
    for (const auto& entry : fs::directory_iterator(path, error)) {
      const std::string name = entry.path().filename();
      if (!name.starts_with('.') && std::ranges::any_of(endings, [&](const auto& it) { return name.ends_with(it); }))
        found.insert(shards_beside(entry.path()).front());
    }
    if (found.size() > 1) {
      refuse("several-weights", "@weights {}: holds both {} and {}. Give one of them.", path.string(),
             found.begin()->string(), found.rbegin()->string());
    }
    if (!found.empty()) return *found.begin();
  }
  refuse("no-weights", "@weights {}: holds no .safetensors, .pth, .pt or .bin file. Give the weights' file or folder.",
         path.string());
}

SavedTensors read_weights(const fs::path& path) {
  const fs::path file = weights_file_in(path);
  if (file.extension() == ".json") return read_indexed_shards(file);
  SavedTensors tensors;
  for (const fs::path& shard : shards_beside(file)) {
    SavedTensors more = read_one_file(shard);
    tensors.merge(more);
    if (!more.empty()) {
      reject("{}: has {:?}, as another shard does. Load and save the model whole.", shard.string(),
             more.begin()->first);
    }
  }
  return tensors;
}

}  // namespace stagecraft
