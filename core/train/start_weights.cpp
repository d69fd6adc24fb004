#include "core/train/start_weights.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/base/text.h"

namespace stagecraft {
namespace {

/// The file's type for the tensor, under any of its names; null if it has none.
const TensorType* type_in(const SafetensorsFile& file, const State& state) {
  for (const std::string& name : state.names) {
    if (const TensorType* type = file.find(name)) return type;
  }
  return nullptr;
}

/// Whether these entries of the state are the last layers: every parameter read with or after them is one of them.
bool is_head(const Dag& dag, const std::vector<int>& entries) {
  std::vector<bool> reached(dag.nodes.size());
  for (const int index : entries) {
    for (const int node : dag.state[index].readers) reached[node] = true;
  }
  const Adjacency adjacency = adjacency_of(dag);
  for (int node = 0; node < count_of(dag.nodes); ++node) {
    for (const int next : adjacency.successors[node]) reached[next] = reached[next] || reached[node];
  }
  bool has_body = false;
  for (int index = 0; index < count_of(dag.state); ++index) {
    if (!dag.state[index].parameter || contains(entries, index)) continue;
    if (std::ranges::any_of(dag.state[index].readers, [&](int node) { return reached[node]; })) return false;
    has_body = true;
  }
  return has_body;
}

/// As a strict load in PyTorch, the file must give every tensor of the state_dict, but for a head of another size.
void check_weights(Model& model, const SafetensorsFile& file, const std::string& path) {
  Graph& graph = model.graph;
  std::vector<int> misfits;
  std::vector<std::string> faults;
  for (int index = 0; index < count_of(graph.state); ++index) {
    const State& state = graph.state[index];
    const Shape& shape = graph.values[state.value].type.shape;
    const TensorType* given = type_in(file, state);
    const std::string& name = state.names.front();
    // PyTorch too does without the counters, which the older of torchvision's files lack.
    if (given != nullptr ? given->shape == shape : !state.persistent || name.ends_with("num_batches_tracked")) continue;
    misfits.push_back(index);
    model.left_out.push_back(name);
    faults.push_back(given == nullptr ? fmt::format("has no tensor '{}'", name)
                                      : fmt::format("'{}' is {}, but the model's is {}", name,
                                                    format_shape(given->shape), format_shape(shape)));
  }
  if (misfits.empty()) return;
  const auto is_resized = [&](int index) {
    return graph.state[index].parameter && type_in(file, graph.state[index]) != nullptr;
  };
  const auto wants_colour = [&](int index) {
    const TensorType* given = type_in(file, graph.state[index]);
    const Shape& own = graph.values[graph.state[index].value].type.shape;
    return given != nullptr && given->shape.size() == 4 && own.size() == 4 && given->shape[1] == 3 && own[1] == 1;
  };
  if (graph.archive.empty() && std::ranges::any_of(misfits, wants_colour)) {
    reject(
        "--weights {}: are for colour images, but the data's are grey. To read them as colour, give three means: "
        "--mean 0.485,0.456,0.406.",
        path);
  }
  if (!std::ranges::all_of(misfits, is_resized) || !is_head(model.nodes.dag, misfits)) {
    reject("--weights {}: {}. Give the weights of this model{}.", path, faults.front(),
           graph.archive.empty() ? ", or the --image-size that they were made for" : "");
  }
  graph.notes.push_back(fmt::format("--weights {}: its head is left out, and the model's own is trained: {}.", path,
                                    fmt::join(faults, "; ")));
}

/// The weights of a deeper model of the same family would otherwise load without a word.
void note_unused_weights(Graph& graph, const SafetensorsFile& file, const std::string& path) {
  const std::vector<std::string> unused = unused_weights(graph, file);
  if (unused.empty()) return;
  graph.notes.push_back(fmt::format("--weights {}: the model has no place for {} of it, such as {:?}.", path,
                                    counted(count_of(unused), "tensor"), unused.front()));
}

}  // namespace

std::vector<std::string> unused_weights(const Graph& graph, const SafetensorsFile& file) {
  std::set<std::string_view> known;
  for (const State& state : graph.state) known.insert(state.names.begin(), state.names.end());
  std::vector<std::string> unused;
  for (const NamedType& tensor : file.tensors()) {
    // What a checkpoint holds beside the weights has a slash in its name.
    if (!known.contains(tensor.name) && tensor.name.find('/') == std::string::npos) unused.push_back(tensor.name);
  }
  return unused;
}

void attach_weights(Model& model, const std::string& path) {
  model.weights = std::make_shared<const StateDict>(path);
  check_weights(model, *model.weights, path);
  note_unused_weights(model.graph, *model.weights, path);
}

void check_runnable(const Model& model) {
  for (const State& state : model.graph.state) {
    if (!std::holds_alternative<std::monostate>(state.source)) continue;
    const std::string& name = state.names.front();
    if (contains(model.left_out, name)) {
      reject("{}: has no data for '{}', and --weights has it in another size. Export the head on the CPU.",
             model.source, name);
    }
    if (model.weights && type_in(*model.weights, state) != nullptr) continue;
    if (!state.persistent) {
      reject(
          "{}: has no data for '{}', which no state_dict holds. Create it on the CPU before exporting, or add it to "
          "the --weights file.",
          model.source, name);
    }
    reject("{}: has no data for '{}': it was exported on the meta device. Give --weights FILE.safetensors.",
           model.source, name);
  }
}

}  // namespace stagecraft
