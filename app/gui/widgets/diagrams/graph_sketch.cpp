#include <QFontMetricsF>
#include <QRegularExpression>
#include <cmath>
#include <map>
#include <span>
#include "app/gui/widgets/diagrams/graph_layout.h"
#include "app/gui/widgets/plan_text.h"
#include "core/base/indices.h"

namespace stagecraft::gui {
namespace {

constexpr double kNodePadding = 5;
constexpr double kBlockPadding = 12;
constexpr double kMaxLabelWidth = 120;
constexpr int kFewestRepeats = 8;
constexpr double kSliceWidth = 2;  // for Graphviz; a slice then takes the gaps beside it too

/// "model.layers" and "3" of "model.layers.3". The number may be empty.
std::pair<QString, QString> family_of(const Outline::Block& block) {
  static const QRegularExpression kNumbered(R"(^(.*?)[._]?(\d*)$)", QRegularExpression::DotMatchesEverythingOption);
  const auto match = kNumbered.match(QString::fromStdString(block.path));
  return {match.captured(1), match.captured(2)};
}

/// A node that is a whole module goes by that module's own name, as in the model's source; any other by its operator.
QString node_label(const DagNode& node, const std::map<std::string, int>& module_sizes) {
  const QString leaf = QString::fromStdString(node.module).section('.', -1);
  const auto next = module_sizes.lower_bound(node.module + '.');
  const bool has_children = next != module_sizes.end() && next->first.starts_with(node.module + '.');
  const bool named = module_sizes.at(node.module) == 1 && !has_children && !leaf.isEmpty() && !leaf.front().isDigit();
  return named ? leaf : operator_name(node);
}

/// "self_attn", "layers.3"
QString block_label(const Outline::Block& block) {
  const QString path = QString::fromStdString(block.path);
  const QString leaf = path.section('.', -1);
  return !leaf.isEmpty() && leaf.front().isDigit() ? path.section('.', -2) : leaf;
}

/// Finds the rows of numbered blocks that have the same operators, and of which each feeds only the next.
void fold_repeats(GraphLayout& layout, const Dag& dag, const Outline& outline) {
  std::vector<int> last_reader(layout.boxes.size());
  for (const GraphLayout::Edge& edge : layout.edges) last_reader[edge.from] = std::max(last_reader[edge.from], edge.to);
  const auto family = [&](int box) { return family_of(outline.blocks()[layout.boxes[box].item.block]); };
  const auto nodes = [&](const Outline::Item& it) { return std::span(dag.nodes).subspan(it.first, it.end - it.first); };
  const auto repeats_last = [&](int box) {
    const Outline::Item &own = layout.boxes[box].item, &last = layout.boxes[box - 1].item;
    return own.block >= 0 && last.block >= 0 && last_reader[box - 1] == box && !family(box).second.isEmpty() &&
           family(box).first == family(box - 1).first &&
           std::ranges::equal(nodes(own), nodes(last), {}, &DagNode::op, &DagNode::op);
  };
  for (int first = 0, end = 1; first < count_of(layout.boxes); first = end++) {
    while (end < count_of(layout.boxes) && repeats_last(end)) ++end;
    for (int box = first; box < end && end - first >= kFewestRepeats; ++box) {
      layout.boxes[box].repeats = end - first;
      std::tie(layout.boxes[box].family, layout.boxes[box].label) = family(box);
      layout.boxes[box].rect.setWidth(kSliceWidth);
    }
  }
}

/// Of a box with many readers, only the edges to the first and the last need Graphviz. Those to the readers that lie on
/// a path between these two can branch off the longest.
void find_trunks(GraphLayout& layout) {
  std::vector<std::vector<int>> outputs(layout.boxes.size());
  for (int edge = 0; edge < count_of(layout.edges); ++edge) outputs[layout.edges[edge].from].push_back(edge);
  const auto reaches = [&](int from, int to) {
    std::vector<bool> reached(to - from + 1);
    reached[0] = true;
    for (int box = from; box < to; ++box) {
      for (const int edge : outputs[box]) {
        if (reached[box - from] && layout.edges[edge].to <= to) reached[layout.edges[edge].to - from] = true;
      }
    }
    return static_cast<bool>(reached.back());
  };
  for (const std::vector<int>& edges : outputs) {
    const auto reader = [&](int place) { return layout.edges[edges[place]].to; };
    // A reader that leads to the next one lies in an earlier column.
    for (int place = count_of(edges) - 2; place > 0 && reaches(reader(place), reader(place + 1)); --place) {
      if (reaches(reader(place - 1), reader(place))) layout.edges[edges[place]].trunk = edges.back();
    }
  }
}

}  // namespace

GraphLayout sketch_layout(const Dag& dag, const Outline& outline) {
  std::map<std::string, int> module_sizes;
  for (const DagNode& node : dag.nodes) ++module_sizes[node.module];
  const QFontMetricsF metrics(graph_font());
  GraphLayout layout;
  for (const Outline::Item& item : outline.items()) {
    const bool is_block = item.block >= 0;
    const QString name =
        is_block ? block_label(outline.blocks()[item.block]) : node_label(dag.nodes[item.first], module_sizes);
    const QString label = metrics.elidedText(name, Qt::ElideMiddle, kMaxLabelWidth);
    const double width = std::ceil(metrics.horizontalAdvance(label)) + 2 * (is_block ? kBlockPadding : kNodePadding);
    layout.box_of.resize(item.end, count_of(layout.boxes));
    layout.boxes.push_back({.rect = {0, 0, width, GraphLayout::kBoxHeight}, .item = item, .label = label});
  }
  std::map<std::pair<int, int>, std::vector<int>> edges;  // by head, so that they come in a topological order
  for (int tensor = 0; tensor < count_of(dag.tensors); ++tensor) {
    const int from = layout.box_of[dag.tensors[tensor].producer];
    for (const int reader : dag.tensors[tensor].readers) {
      if (layout.box_of[reader] != from) edges[{layout.box_of[reader], from}].push_back(tensor);
    }
  }
  for (auto& [ends, tensors] : edges) layout.edges.push_back({ends.second, ends.first, std::move(tensors)});
  fold_repeats(layout, dag, outline);
  find_trunks(layout);
  return layout;
}

}  // namespace stagecraft::gui
