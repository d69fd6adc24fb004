#include "app/gui/widgets/plan_text.h"

#include <ranges>
#include "app/gui/common/text.h"
#include "app/gui/document/outline.h"
#include "app/gui/widgets/colors.h"
#include "core/base/indices.h"

namespace stagecraft::gui {
namespace {

constexpr double kNoChange = 0.0005;  // rounds to 0.0%

}  // namespace

NodeCost cost_of(const Costs& costs, const std::function<bool(int)>& counts) {
  NodeCost sum;
  for (int node = 0; node < count_of(costs.nodes); ++node) {
    if (!counts(node)) continue;
    sum.forward += costs.nodes[node].forward;
    sum.input_grad += costs.nodes[node].input_grad;
    sum.weight_grad += costs.nodes[node].weight_grad;
    sum.saved_bytes += costs.nodes[node].saved_bytes;
  }
  return sum;
}

double round_interval(double value) {
  const double power = std::pow(10, std::floor(std::log10(value)));
  const double digit = value / power;
  return power * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
}

QString change_text(double change) {
  return (change >= kNoChange ? "+" : change <= -kNoChange ? "−" : "±") + percent_text(std::abs(change), 1);
}

QColor change_color(const QPalette& palette, double change) {
  return change >= kNoChange ? error_color(palette) : change <= -kNoChange ? good_color(palette) : muted_color(palette);
}

QString shape_text(const std::string& shape) { return QString::fromStdString(shape).replace('x', u'×'); }

QString tensor_text(const Dag& dag, const Costs& costs, int tensor) {
  const std::string& shape = dag.tensors[tensor].shape;
  return (shape.empty() ? QString() : shape_text(shape) + ", ") + bytes_text(costs.tensor_bytes[tensor]);
}

QString operator_name(const DagNode& node) {
  const QString name = QString::fromStdString(node.op);
  return name.endsWith('_') ? name.chopped(1) : name;
}

QString node_name(const Dag& dag, int node) {
  const DagNode& it = dag.nodes[node];
  if (it.module.empty()) return QString::fromStdString(it.name);
  const auto shares_module = [&](const DagNode& other) { return &other != &it && is_within(other.module, it.module); };
  if (std::ranges::none_of(dag.nodes, shares_module)) return QString::fromStdString(it.module);
  const QString module = QString::fromStdString(it.module), op = operator_name(it);
  const QString name = module.section('.', -1) == op ? module : module + '.' + op;
  const auto is_twin = [&](const DagNode& other) { return other.op == it.op && other.module == it.module; };
  const auto earlier = std::count_if(dag.nodes.begin(), dag.nodes.begin() + node, is_twin);
  return earlier > 0 ? QString("%1 #%2").arg(name).arg(earlier + 1) : name;
}

QString node_list(const Dag& dag, const std::vector<int>& nodes, int most) {
  QStringList names;
  for (int i = 0; i < std::min(most, count_of(nodes)); ++i) names << node_name(dag, nodes[i]);
  return names.join(", ") + (count_of(nodes) > most ? QString(" +%1").arg(count_of(nodes) - most) : QString());
}

QString devices_text(const std::vector<int>& devices) {
  constexpr int kMostRuns = 4;
  std::vector<std::pair<int, int>> runs;
  for (const int device : devices) {
    if (runs.empty() || runs.back().second != device) runs.emplace_back(device, device);
    ++runs.back().second;
  }
  QStringList parts;
  for (const auto& [first, end] : std::views::take(runs, kMostRuns)) {
    parts << (end - first == 1 ? QString::number(first)
                               : QString(end - first == 2 ? "%1, %2" : "%1–%2").arg(first).arg(end - 1));
  }
  return parts.join(", ") + (count_of(runs) > kMostRuns ? ", …" : "");
}

QString pass_letter(Action action) {
  switch (action) {
    case Action::forward: return "F";
    case Action::backward: return "B";
    case Action::input_grad: return "I";
    case Action::weight_grad: return "W";
    default: return {};
  }
}

}  // namespace stagecraft::gui
