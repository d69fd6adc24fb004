#pragma once

#include <QColor>
#include <QPalette>
#include <QString>
#include <functional>
#include <vector>

#include <QStringList>
#include "core/plan/profile.h"
#include "core/schedule/action.h"
#include "core/simulate/simulator.h"

namespace stagecraft::gui {

/// 0 where the whole is.
inline double share_of(double part, double whole) { return whole > 0 ? part / whole : 0; }

/// The times and saved bytes of the nodes that `counts`, added up.
NodeCost cost_of(const Costs& costs, const std::function<bool(int)>& counts);

/// The least of 1, 2 or 5 times a power of ten that is no smaller: the distance of an axis's ticks.
double round_interval(double value);
/// "+4.1%"
QString change_text(double change);
/// For a change in something of which less is better.
QColor change_color(const QPalette& palette, double change);
/// "B×16×32×32"
QString shape_text(const std::string& shape);
/// "B×16×32×32, 1.00 MiB"
QString tensor_text(const Dag& dag, const Costs& costs, int tensor);
/// Without the mark of one that works in place.
QString operator_name(const DagNode& node);
/// As users know it, by its module: "layer1.0.conv1", "layer1.0.add", or "layer1.0.relu #2" for a second call.
QString node_name(const Dag& dag, int node);
/// "relu, conv1 +3"
QString node_list(const Dag& dag, const std::vector<int>& nodes, int most);
/// "0, 2", or "4–7" for three or more in a row. They must ascend.
QString devices_text(const std::vector<int>& devices);
/// As in PyTorch's schedule files; they are notation, and so not translated. Empty for what is no pass.
QString pass_letter(Action action);

}  // namespace stagecraft::gui
