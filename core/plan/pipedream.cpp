#include "core/plan/pipedream.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <queue>
#include <unordered_map>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/indices.h"
#include "core/base/text.h"

namespace stagecraft {
namespace {

constexpr std::string_view kSeparator = " -- ";
constexpr double kSecondsPerMs = 1e-3;
constexpr std::int64_t kBytesPerParameter = 4;
constexpr double kLargestCost = 1e15;  // ms or bytes; whole numbers up to here are exact

struct Place {
  std::string_view source;
  int line = 0;

  template <typename... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) const {
    reject("{}, line {}: {}", source, line, fmt::format(message, std::forward<Args>(args)...));
  }
};

struct Link {
  int node = 0;
  Place place;
};

struct Layer {
  Place place;
  std::string_view name;
  std::string_view op;
  std::string_view arguments;
  double forward = 0;
  double backward = 0;
  double activation_bytes = 0;
  double parameter_bytes = 0;
  std::vector<Link> inputs;
  std::vector<int> readers;

  bool is_input() const { return op.starts_with("Input"); }
};

struct Edge {
  Place place;
  std::string_view from;
  std::string_view to;
};

std::string_view trim(std::string_view text, std::string_view unwanted = " \t") {
  text.remove_prefix(std::min(text.find_first_not_of(unwanted), text.size()));
  return text.substr(0, text.find_last_not_of(unwanted) + 1);
}

/// Removes and returns the text before the next separator, or all of it.
std::string_view take(std::string_view& text, std::string_view separator) {
  const std::string_view head = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(head.size() + separator.size(), text.size()));
  return trim(head);
}

/// "key=1.5", or the sum of "key=[1.0; 0.5]".
double parse_cost(std::string_view fields, std::string_view key, const Place& place) {
  while (!fields.empty()) {
    std::string_view value = take(fields, ",");
    if (take(value, "=") != key) continue;
    value = trim(value, " []");
    double sum = 0;
    do {
      const std::string_view word = take(value, ";");
      double number = 0;
      const auto [end, error] = std::from_chars(word.begin(), word.end(), number);
      if (error != std::errc() || end != word.end() || std::isnan(number) || number < 0 || number > kLargestCost) {
        place.fail("{} is '{:.40}'; it must be a number from 0 to {:g}", key, word, kLargestCost);
      }
      sum += number;
    } while (!value.empty());
    return sum;
  }
  place.fail("the node has no {}; add it, or copy the profile again if it was cut short", key);
}

Layer parse_layer(std::string_view name, std::string_view rest, const Place& place) {
  const std::string_view description = take(rest, kSeparator);
  const std::string_view fields = take(rest, kSeparator);  // PipeDream's optimizer appends " -- stage_id=N"
  std::string_view arguments = description.substr(std::min(description.find('('), description.size()));
  if (arguments.ends_with(')')) arguments = arguments.substr(1, arguments.size() - 2);
  return {.place = place,
          .name = name,
          .op = trim(description.substr(0, description.find('('))),
          .arguments = arguments,
          .forward = parse_cost(fields, "forward_compute_time", place) * kSecondsPerMs,
          .backward = parse_cost(fields, "backward_compute_time", place) * kSecondsPerMs,
          .activation_bytes = parse_cost(fields, "activation_size", place),
          .parameter_bytes = parse_cost(fields, "parameter_size", place)};
}

void connect(std::vector<Layer>& layers, const std::vector<Edge>& edges) {
  std::unordered_map<std::string_view, int> index;
  for (const Layer& layer : layers) {
    const auto [first, added] = index.emplace(layer.name, count_of(index));
    if (!added) {
      layer.place.fail("duplicate node '{}', first defined on line {}; rename or remove one", layer.name,
                       layers[first->second].place.line);
    }
  }
  for (const Edge& edge : edges) {
    for (const std::string_view name : {edge.from, edge.to}) {
      if (!index.contains(name)) edge.place.fail("unknown node '{:.80}'; define it or remove the edge", name);
    }
    const int from = index[edge.from];
    const int to = index[edge.to];
    if (layers[from].is_input() || layers[to].is_input()) continue;
    layers[from].readers.push_back(to);
    layers[to].inputs.push_back({from, edge.place});
  }
}

std::vector<Layer> parse_layers(std::string_view text, std::string_view source) {
  std::vector<Layer> layers;
  std::vector<Edge> edges;
  int nodes = 0;
  for (Place place{source, 1}; !text.empty(); ++place.line) {
    std::string_view rest = take(text, "\n");
    if (rest.empty()) continue;
    const std::string_view name = take(rest, kSeparator);
    if (rest.empty()) place.fail("expected a node, 'NAME -- LAYER -- COSTS', or an edge, 'NAME -- NAME'");
    if (rest.find(kSeparator) == std::string_view::npos) {
      edges.push_back({place, name, trim(rest)});
      continue;
    }
    layers.push_back(parse_layer(name, rest, place));
    if (!layers.back().is_input() && ++nodes > kMaxNodes) {
      place.fail("more than {} nodes, which is the limit; profile larger modules as single nodes", kMaxNodes);
    }
  }
  if (nodes == 0) reject("{}: the profile has no layers; give the graph.txt that PipeDream's profiler wrote", source);
  connect(layers, edges);
  return layers;
}

/// Every unsorted layer waits for another, so following those links ends up going round a cycle. Its last line in the
/// file is the edge that closed it.
[[noreturn]] void reject_cycle(const std::vector<Layer>& layers, const std::vector<int>& waiting) {
  const auto blocker = [&](int layer) {
    return *std::ranges::find_if(layers[layer].inputs, [&](const Link& link) { return waiting[link.node] > 0; });
  };
  int start = static_cast<int>(std::ranges::max_element(waiting) - waiting.begin());
  for (std::vector<bool> seen(layers.size()); !seen[start]; start = blocker(start).node) seen[start] = true;
  int last = start;
  for (int layer = blocker(start).node; layer != start; layer = blocker(layer).node) {
    if (blocker(layer).place.line > blocker(last).place.line) last = layer;
  }
  const Link link = blocker(last);
  link.place.fail("the edge '{} -- {}' closes a cycle; remove one of the cycle's edges", layers[link.node].name,
                  layers[last].name);
}

/// The file's lines are in no order, but PipeDream numbers its nodes as they run: node9 before node10.
std::vector<int> sort_layers(const std::vector<Layer>& layers) {
  const auto later = [&](int a, int b) {
    return std::pair(layers[a].name.size(), layers[a].name) > std::pair(layers[b].name.size(), layers[b].name);
  };
  std::priority_queue<int, std::vector<int>, decltype(later)> ready(later);
  std::vector<int> waiting;
  for (const Layer& layer : layers) {
    if (layer.inputs.empty() && !layer.is_input()) ready.push(count_of(waiting));
    waiting.push_back(count_of(layer.inputs));
  }
  std::vector<int> order;
  while (!ready.empty()) {
    order.push_back(ready.top());
    ready.pop();
    for (const int reader : layers[order.back()].readers) {
      if (--waiting[reader] == 0) ready.push(reader);
    }
  }
  if (std::ranges::max(waiting) > 0) reject_cycle(layers, waiting);
  return order;
}

}  // namespace

Profile parse_pipedream(std::string_view text, const std::string& source) {
  const std::string lines = with_plain_line_breaks(without_byte_order_mark(text));
  const std::vector<Layer> layers = parse_layers(lines, source);
  const std::vector<int> order = sort_layers(layers);
  std::vector<int> node_of(layers.size());
  for (int node = 0; node < count_of(order); ++node) node_of[order[node]] = node;

  Profile profile{.model = source};
  Costs& costs = profile.costs.emplace_back();
  for (int node = 0; node < count_of(order); ++node) {
    const Layer& layer = layers[order[node]];
    profile.dag.nodes.push_back(
        {.name = std::string(layer.name), .op = std::string(layer.op), .arguments = std::string(layer.arguments)});

    DagTensor& tensor = profile.dag.tensors.emplace_back(DagTensor{.producer = node});
    for (const int reader : layer.readers) tensor.readers.push_back(node_of[reader]);
    sort_unique(tensor.readers);
    costs.tensor_bytes.push_back(layer.activation_bytes);

    const std::int64_t bytes = std::llround(layer.parameter_bytes);
    if (bytes > 0) {
      profile.dag.state.push_back({.name = fmt::format("{}.parameters", layer.name),
                                   .elements = bytes / kBytesPerParameter,
                                   .bytes = bytes,
                                   .readers = {node}});
    }
    const double weight_grad = bytes > 0 ? layer.backward / 2 : 0;
    costs.nodes.push_back({.forward = layer.forward,
                           .input_grad = layer.backward - weight_grad,
                           .weight_grad = weight_grad,
                           .saved_bytes = layer.activation_bytes});
  }
  return profile;
}

Profile read_pipedream(const std::filesystem::path& path) { return parse_pipedream(read_file(path), path.string()); }

}  // namespace stagecraft
