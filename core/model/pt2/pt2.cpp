#include "core/model/pt2/pt2.h"

#include <map>

#include "core/base/indices.h"
#include "core/io/zip_archive.h"
#include "core/model/pt2/pt2_operations.h"
#include "core/model/pt2/pt2_types.h"
#include "core/settings/recipe.h"

namespace stagecraft {
namespace {

constexpr int kSchemaMajor = 8;
// What stagecraft.export adds to the archive.
constexpr int kNotesVersion = 1;
constexpr const char* kNotesEntry = "stagecraft/notes.json";
constexpr const char* kEvaluationFolder = "stagecraft/evaluation/";

void clear_doubts(std::vector<Operation>& operations) {
  for (Operation& operation : operations) {
    operation.doubt = Doubt::none;
    for (Block& block : operation.blocks) clear_doubts(block.operations);
  }
}

/// A name for each leaf of an output tree: the key or field that it is under, else nothing.
void name_leaves(const Json& tree, const Json& tuples, const std::string& name, std::vector<std::string>& names) {
  if (tree.at("type").is_null()) return names.push_back(name);
  Json keys = tree.value("context", Json());
  if (keys.is_string()) {
    keys = tuples.contains(keys) ? tuples[keys.get<std::string>()].at("field_names")
                                 : Json::parse(keys.get<std::string>(), nullptr, false);
  }
  std::size_t index = 0;
  for (const Json& child : tree.at("children_spec")) {
    const bool keyed = keys.is_array() && index < keys.size() && keys[index].is_string();
    name_leaves(child, tuples, keyed ? keys[index].get<std::string>() : name, names);
    ++index;
  }
}

/// The description of an input or output has one member, named for its kind.
void check_spec(const Json& spec) {
  if (!spec.is_object() || spec.size() != 1) reject("it has an input or output of no known kind. Export it again");
}

class Importer {
 public:
  explicit Importer(const std::filesystem::path& path) : path_(path.string()), archive_(path) {
    const auto entries = archive_.entries();
    const auto model = std::ranges::find_if(entries, [](const std::string& it) {
      return it.ends_with("/models/model.json") && it.find(kEvaluationFolder) == std::string::npos;
    });
    if (model != entries.end()) {
      root_ = model->substr(0, model->size() - std::string_view("models/model.json").size());
    } else if (std::ranges::any_of(entries, [](const std::string& it) { return it.ends_with("/data.pkl"); })) {
      reject("{}: is from torch.save or TorchScript, not from torch.export.save. Export the model with torch.export.",
             path_);
    } else {
      reject(
          "{}: holds no models/model.json: it is another kind of zip, its save failed, or it is from a PyTorch before "
          "2.10. Save it again with torch.export.save.",
          path_);
    }
  }

  Graph run() {
    if (!archive_.size_of(root_ + kNotesEntry)) return read_graph();
    const Json json = json_of(kNotesEntry);
    check_header(json, "export", kNotesVersion, path_);
    const Members notes(json, path_);
    for (const auto& names : notes.required<std::vector<std::vector<std::string>>>("ties")) {
      for (const std::string& name : names) tie_of_[name] = names.front();
    }
    Importer other = *this;
    other.root_ += kEvaluationFolder;
    Graph graph = read_graph(), evaluation = other.read_graph();
    // Each graph numbers its constants by itself.
    const auto shared = notes.required<std::vector<std::string>>("shared");
    for (State& state : evaluation.state) {
      if (!state.persistent && !contains(shared, state.names.front()))
        state.names = {kEvaluationFolder + state.names.front()};
    }
    clear_doubts(evaluation.operations);
    if (notes.required<bool>("checked")) clear_doubts(graph.operations);
    graph.evaluation = std::make_shared<const Graph>(std::move(evaluation));
    return graph;
  }

 private:
  Graph read_graph() {
    const Json model = model_json();
    const Json weights = json_of("data/weights/model_weights_config.json");
    const Json constants = json_of("data/constants/model_constants_config.json");
    try {
      if (const auto major = pt2::read_integer(model.at("schema_version").at("major")); major != kSchemaMajor) {
        reject("it has export schema {}, but Stagecraft reads {}. Export it with PyTorch 2.10 or a later 2.x", major,
               kSchemaMajor);
      }
      graph_.archive = path_;
      read_state(weights.at("config"), "data/weights/", true);
      read_state(constants.at("config"), "data/constants/", false);
      const Json& module = model.at("graph_module");
      read_inputs(module);
      pt2::read_operations(module.at("graph"), scope_, graph_);
      read_outputs(module);
    } catch (const InputError& error) {
      reject("{}: {}.", path_, error.what());
    } catch (const std::exception& error) {
      reject("{}: is not a well-formed export ({}). Export it again.", path_, error.what());
    }
    return std::move(graph_);
  }

  Json json_of(const std::string& entry) const {
    return parse_json(archive_.text_of(root_ + entry), path_ + ": " + entry);
  }

  /// Counting the operators takes a fiftieth of the time that parsing them does.
  Json model_json() const {
    constexpr std::string_view kKey = "\"target\":";
    const std::string text = archive_.text_of(root_ + "models/model.json");
    std::int64_t operators = 0;
    for (auto at = text.find(kKey); at != std::string::npos; at = text.find(kKey, at + 1)) ++operators;
    if (operators > kMaxNodes) {
      reject(
          "{}: has {} operators, over the limit of {}. Export a part of the model, or one with fewer unrolled loops.",
          path_, operators, kMaxNodes);
    }
    return parse_json(text, path_ + ": models/model.json");
  }

  /// Checks that the tensor lies within its entry.
  std::optional<StoredData> stored_data(const std::string& name, const std::string& entry, const Json& meta,
                                        const TensorType& type) const {
    StoredData data{entry, pt2::read_size(meta.at("storage_offset")), pt2::read_sizes(meta.at("strides"))};
    const auto size = archive_.size_of(entry);
    if (size == 0 && type.elements() > 0) return std::nullopt;
    auto last = static_cast<double>(data.offset);
    for (std::size_t axis = 0; axis < type.shape.size(); ++axis) {
      last += static_cast<double>(type.shape[axis] - 1) * static_cast<double>(data.strides[axis]);
    }
    if (!size || data.offset < 0 ||
        (type.elements() > 0 && (last + 1) * size_of(type.dtype) > static_cast<double>(*size))) {
      reject("the data of '{}' is missing or cut short. Export it again", name);
    }
    return data;
  }

  void read_state(const Json& list, const std::string& folder, bool persistent) {
    for (const auto& [name, facts] : list.items()) {
      if (facts.value("use_pickle", false)) {
        reject("'{}' is stored as a pickle, which Stagecraft never runs. Make it a plain tensor and export again",
               name);
      }
      const Json& meta = facts.at("tensor_meta");
      Value value = pt2::read_tensor(name, meta);
      const std::string entry = root_ + folder + facts.at("path_name").get<std::string>();
      const auto data = stored_data(name, entry, meta, value.type);
      // Tensors on the meta device have no memory, so one file for two of them does not mean that they are tied.
      const auto key = std::tuple(entry, meta["storage_offset"].dump() + meta["strides"].dump(), value.type.shape);
      const auto [tied, added] = by_data_.try_emplace(key, count_of(graph_.state));
      int& index = state_by_name_[name] =
          added || !data || value.type.elements() == 0 ? count_of(graph_.state) : tied->second;
      if (tie_of_.contains(name)) index = by_tie_.try_emplace(tie_of_[name], index).first->second;
      if (index < count_of(graph_.state)) {
        graph_.state[index].names.push_back(name);
        continue;
      }
      State state{.names = {name}, .parameter = facts.value("is_param", false), .persistent = persistent};
      state.trainable = state.parameter && meta.value("requires_grad", true);
      state.value = graph_.add(std::move(value));
      if (data) state.source = *data;
      graph_.state.push_back(std::move(state));
    }
  }

  ValueId state_value(const std::string& name) const {
    const auto found = state_by_name_.find(name);
    if (found == state_by_name_.end()) reject("it lacks the tensor '{}'. Export it again", name);
    return graph_.state[found->second].value;
  }

  void read_inputs(const Json& module) {
    for (const Json& spec : module.at("signature").at("input_specs")) {
      check_spec(spec);
      const std::string& kind = spec.begin().key();
      const Json& facts = spec.front();
      if (kind == "parameter" || kind == "buffer" || kind == "tensor_constant") {
        scope_[facts.at("arg").at("name")] = state_value(facts.at(kind + "_name"));
      } else if (kind == "user_input" && facts.at("arg").contains("as_tensor")) {
        const std::string name = facts["arg"]["as_tensor"].at("name");
        scope_[name] = graph_.add(pt2::read_tensor(name, module.at("graph").at("tensor_values").at(name)));
        graph_.inputs.push_back({name, scope_[name]});
      } else if (kind != "constant_input" && !(kind == "user_input" && facts["arg"].contains("as_none"))) {
        reject("it has an input of the kind '{}' that is no tensor. Export it with tensors and constants alone", kind);
      }
    }
    find_batch_axis();
  }

  void find_batch_axis() {
    const auto first_size = [&](const Port& input, bool dynamic) -> std::int64_t {
      const Value& value = graph_.values[input.value];
      return !value.dynamic.empty() && value.dynamic[0] == dynamic ? value.type.shape[0] : 0;
    };
    for (const bool dynamic : {true, false}) {
      const auto first =
          std::ranges::find_if(graph_.inputs, [&](const Port& it) { return first_size(it, dynamic) > 0; });
      if (first == graph_.inputs.end()) continue;
      const std::int64_t batch = first_size(*first, dynamic);
      if (batch > kMaxBatch) reject("its batch of {} is over the limit of {}", batch, kMaxBatch);
      graph_.dynamic_batch = dynamic;
      graph_.example_batch = static_cast<int>(batch);
      for (Port& input : graph_.inputs) input.batched = first_size(input, dynamic) == batch;
      return;
    }
    reject("it has no input with a batch axis. Export it with an example batch");
  }

  void read_outputs(const Json& module) {
    std::vector<std::string> names;
    const Json tree =
        parse_json(module.at("module_call_graph").at(0).at("signature").at("out_spec").get<std::string>(), "out_spec");
    name_leaves(tree.at(1), module.value("treespec_namedtuple_fields", Json::object()), "", names);
    std::size_t leaf = 0;
    for (const Json& spec : module.at("signature").at("output_specs")) {
      check_spec(spec);
      const Json& facts = spec.front();
      if (spec.contains("buffer_mutation")) {
        const Ref buffer{state_value(facts.at("buffer_name"))}, value{pt2::look_up(scope_, facts.at("arg").at("name"))};
        graph_.operations.push_back(
            {.name = "store", .target = kStore, .arguments = {{"self", {buffer}}, {"value", {value}}}});
      } else if (spec.contains("parameter_mutation")) {
        reject("its forward pass changes a parameter, which pipelined training cannot follow. Make that a buffer");
      } else if (spec.contains("user_output") || spec.contains("loss_output")) {
        const std::string name = leaf < names.size() ? names[leaf] : "";
        const auto position = static_cast<int>(leaf++);
        if (!facts.at("arg").contains("as_tensor")) continue;
        const ValueId value = pt2::look_up(scope_, facts["arg"]["as_tensor"].at("name"));
        graph_.outputs.push_back({.name = name, .value = value, .position = position});
      }
    }
    if (graph_.outputs.empty()) reject("it returns no tensor, so there is nothing to train");
  }

  std::string path_;
  ZipArchive archive_;
  std::string root_;  ///< the zip's one folder, named after the file when it was saved
  Graph graph_;
  pt2::Scope scope_;
  std::map<std::string, int> state_by_name_;
  std::map<std::string, std::string> tie_of_;  ///< by the notes: a tied tensor's first name
  std::map<std::string, int> by_tie_;
  std::map<std::tuple<std::string, std::string, Shape>, int> by_data_;
};

}  // namespace

Graph read_pt2(const std::filesystem::path& path) { return Importer(path).run(); }

}  // namespace stagecraft
