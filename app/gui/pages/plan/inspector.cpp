#include "app/gui/pages/plan/inspector.h"

#include <QFileInfo>
#include <map>

#include "app/gui/common/text.h"
#include "app/gui/common/wording.h"
#include "app/gui/document/outline.h"
#include "app/gui/widgets/colors.h"
#include "app/gui/widgets/plan_text.h"
#include "app/gui/widgets/tile_picture.h"
#include "core/estimate/trust.h"
#include "core/simulate/split_costs.h"

namespace stagecraft::gui {
namespace {

constexpr int kMostLines = 24;      // of one list
constexpr int kUnbrokenValue = 12;  // characters

/// Those of the measured size that is nearest to the plan's micro-batch. An estimate for another machine has none.
std::span<const KernelChoice> kernels_of(const Snapshot& snapshot) {
  if (snapshot.profile().machine.estimated) return {};
  const int samples = divide_up(snapshot.plan.batch, snapshot.plan.micro_batches);
  const auto distance = [samples](const Costs& costs) { return std::abs(costs.samples - samples); };
  return std::ranges::min_element(snapshot.profile().costs, {}, distance)->kernels;
}

QString gain_text(double library_seconds, double seconds) {
  return seconds > 0 ? QLocale().toString(library_seconds / seconds, 'f', 2) + "×" : QString();
}

QString extent_text(const std::array<int, 3>& extent) {
  return QString("%1×%2×%3").arg(extent[0]).arg(extent[1]).arg(extent[2]);
}

}  // namespace

/// Builds the HTML. Whatever it is given is plain text.
class Inspector::Sheet {
 public:
  Sheet(const Dag& dag, const QPalette& palette)
      : dag_(dag), muted_(muted_color(palette).name()), accent_(accent_color(palette).name()) {}

  void title(const QString& text) { paragraph("<b>" + text.toHtmlEscaped() + "</b>"); }
  void heading(const QString& text) { paragraph("<b>" + text.toHtmlEscaped() + "</b>", 7); }
  void line(const QString& text) { paragraph(text.toHtmlEscaped()); }
  /// Each is a table of its own, or the longest name would leave no value room.
  void fact(const QString& name, const QString& value) {
    if (value.isEmpty()) return;
    const QString whole = value.size() <= kUnbrokenValue ? QString(value).replace(' ', QChar::Nbsp) : value;
    html_ += QString(
                 "<table width=100% cellspacing=0><tr><td style='color:%1; white-space:nowrap'>%2&nbsp;</td>"
                 "<td align=right>%3</td></tr></table>")
                 .arg(muted_, name.toHtmlEscaped(), whole.toHtmlEscaped());
  }
  /// `number` is the resource's name.
  void picture(int number, QSize size) {
    html_ += QString("<div align=center><img src='%1' width=%2 height=%3></div>")
                 .arg(number)
                 .arg(size.width())
                 .arg(size.height());
  }
  /// A line for each item, up to a limit.
  void list(const QString& name, const std::vector<int>& items, const std::function<void(int)>& add) {
    if (items.empty()) return;
    heading(name);
    for (int i = 0; i < std::min(count_of(items), kMostLines); ++i) add(items[i]);
    if (count_of(items) > kMostLines) line(Inspector::tr("and %n more", nullptr, count_of(items) - kMostLines));
  }
  void node(int node, const QString& detail = {}) {
    paragraph(QString("<a href='%1' style='color:%2; text-decoration:none'>%3</a> <span style='color:%4'>%5</span>")
                  .arg(QString::number(node), accent_, node_name(dag_, node).toHtmlEscaped(), muted_,
                       detail.toHtmlEscaped().replace(' ', "&nbsp;")));
  }
  const QString& html() const { return html_; }

 private:
  void paragraph(const QString& html, int space_above = 0) {
    html_ += QString("<p style='margin:%1px 0 0'>").arg(space_above) + html + "</p>";
  }

  const Dag& dag_;
  QString muted_;
  QString accent_;
  QString html_;
};

Inspector::Inspector(Document& document, Selection& selection, QWidget* parent)
    : QTextBrowser(parent), document_(document), selection_(selection) {
  setAccessibleName(tr("Inspector"));
  setFrameShape(QFrame::NoFrame);
  setOpenLinks(false);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  QTextBrowser::document()->setDocumentMargin(10);
  connect(
      this, &QTextBrowser::anchorClicked, this,
      [this](const QUrl& link) {
        const int node = link.toString().toInt();
        selection_.select(Subject::of_nodes(node, node + 1));
      },
      Qt::QueuedConnection);
  connect(this, &QTextBrowser::highlighted, this, [this](const QUrl& link) {
    const int node = link.toString().toInt();
    selection_.hover(link.isEmpty() ? Subject() : Subject::of_nodes(node, node + 1));
  });
  connect(&document, &Document::changed, this, &Inspector::show_selection);
  connect(&selection, &Selection::selected_changed, this, &Inspector::show_selection);
  show_selection();
}

void Inspector::show_selection() {
  shown_ = document_.snapshot();
  if (!shown_) return;
  costs_ = shown_->costs();
  kernels_ = kernels_of(*shown_);
  Sheet sheet(shown_->dag(), palette());
  const Subject& subject = selection_.selected();
  switch (subject.kind) {
    case Subject::Kind::none: describe_model(sheet); break;
    case Subject::Kind::nodes: describe_nodes(sheet, subject); break;
    case Subject::Kind::stage: describe_stage(sheet, subject.index); break;
    case Subject::Kind::boundary:
      sheet.title(tr("Between stages %1 and %2").arg(subject.index).arg(subject.index + 1));
      if (shown_->pinned[subject.index]) sheet.line(tr("Pinned: the planner leaves it here."));
      describe_cut(sheet, subject.cut_in(*shown_));
      break;
    case Subject::Kind::cut:
      sheet.title(tr("Cut of %n node(s)", nullptr, static_cast<int>(std::ranges::count(subject.cut, true))));
      describe_cut(sheet, subject.cut);
      break;
  }
  if (std::exchange(html_, sheet.html()) != sheet.html()) setHtml(html_);
}

void Inspector::describe_model(Sheet& sheet) const {
  const Machine& machine = shown_->profile().machine;
  const QFileInfo model(QString::fromStdString(shown_->request.model));
  sheet.title(document_.is_exercise() ? document_.title() : model.fileName());
  sheet.fact(tr("Nodes"), QLocale().toString(count_of(shown_->dag().nodes)));
  sheet.fact(machine.estimated ? tr("Estimated for") : tr("Measured on"), QString::fromStdString(machine.device));
  const int tokens = shown_->dag().tokens;
  sheet.fact(tr("Sample"), tokens > 0 ? tr("%L1 tokens").arg(tokens) : shape_text(shown_->dag().input_shape));
  if (!shown_->why.empty()) {
    sheet.heading(tr("Why this plan"));
    sheet.line(message_text(shown_->why));
  }
  if (const auto trust = trust_in(shown_->profile(), shown_->plan)) {
    sheet.heading(tr("How far to trust it"));
    sheet.line(message_text(trust->text()));
  }
  add_costs(sheet, [](int) { return true; });
  add_gains(sheet, [](int) { return true; });
}

void Inspector::describe_nodes(Sheet& sheet, const Subject& subject) const {
  const Dag& dag = shown_->dag();
  const DagNode& node = dag.nodes[subject.index];
  const auto stages = shown_->plan.stage_of.begin();
  const auto [first, last] = std::minmax_element(stages + subject.index, stages + subject.end);
  if (subject.end - subject.index == 1) {
    sheet.title(node_name(dag, subject.index));
    sheet.fact(tr("Operator"), QString::fromStdString(node.op));
    if (node_name(dag, subject.index) == QString::fromStdString(node.name)) {
      sheet.fact(tr("Module"), QString::fromStdString(node.module));
    } else {
      sheet.fact(tr("Node"), QString::fromStdString(node.name));
    }
  } else {
    QString path = QString::fromStdString(node.module);
    const auto is_outside = [&](const DagNode& it) { return !is_within(it.module, path.toStdString()); };
    while (!path.isEmpty() &&
           std::any_of(dag.nodes.begin() + subject.index, dag.nodes.begin() + subject.end, is_outside)) {
      path = path.left(std::max<qsizetype>(path.lastIndexOf('.'), 0));
    }
    sheet.title(path);
    sheet.fact(tr("Nodes"), QLocale().toString(subject.end - subject.index));
  }
  sheet.fact(tr("Stage"), *first == *last ? QString::number(*first) : QString("%1–%2").arg(*first).arg(*last));
  const auto holds = [&](int other) { return subject.holds(other); };
  add_split(sheet, holds);
  add_tensors(sheet, holds);
  add_costs(sheet, holds);
  if (subject.end - subject.index > 1) return add_gains(sheet, holds);
  if (!node.arguments.empty()) {
    sheet.heading(tr("Arguments"));
    sheet.line(QString::fromStdString(node.arguments));
  }
  add_kernels(sheet, subject.index);
}

void Inspector::describe_stage(Sheet& sheet, int stage) const {
  const auto holds = [&](int node) { return shown_->plan.stage_of[node] == stage; };
  sheet.title(tr("Stage %1").arg(stage));
  sheet.fact(tr("Nodes"), QLocale().toString(std::ranges::count(shown_->plan.stage_of, stage)));
  add_costs(sheet, holds);
  add_split(sheet, holds);
  add_tensors(sheet, holds);
  add_gains(sheet, holds);
}

void Inspector::describe_cut(Sheet& sheet, const Cut& cut) const {
  const Dag& dag = shown_->dag();
  const std::vector<int> tensors = crossing_tensors(dag, cut);
  sheet.fact(tr("Per micro-batch"), bytes_text(summed_bytes(costs_, tensors)));
  sheet.list(tr("Antichain"), antichain(dag, cut), [&](int node) { sheet.node(node); });
  sheet.list(tr("Tensors that cross"), tensors,
             [&](int tensor) { sheet.node(dag.tensors[tensor].producer, tensor_text(dag, costs_, tensor)); });
}

void Inspector::add_costs(Sheet& sheet, const std::function<bool(int)>& holds) const {
  const NodeCost cost = cost_of(costs_, holds);
  std::int64_t parameters = 0;
  for (const DagState& state : shown_->dag().state) {
    if (state.parameter && std::ranges::any_of(state.readers, holds)) parameters += state.elements;
  }
  const Plan& plan = shown_->plan;
  const int samples = shown_->sized() ? divide_up(plan.batch, plan.micro_batches) : 0;
  sheet.heading(shown_->profile().machine.estimated ? tr("Estimated costs") : tr("Costs"));
  if (samples > 0) sheet.fact(tr("Micro-batch"), tr("%n sample(s)", nullptr, samples));
  sheet.fact(tr("Forward"), seconds_text(cost.forward));
  sheet.fact(tr("Input gradient"), seconds_text(cost.input_grad));
  if (cost.weight_grad > 0) sheet.fact(tr("Weight gradient"), seconds_text(cost.weight_grad));
  if (const double share = share_of(cost.total(), cost_of(costs_, [](int) { return true; }).total()); share < 1) {
    sheet.fact(tr("Share of the time"), percent_text(share, 1));
  }
  sheet.fact(tr("Kept activations"), bytes_text(cost.saved_bytes));
  if (parameters > 0) sheet.fact(tr("Parameters"), QLocale().toString(parameters));
}

void Inspector::add_split(Sheet& sheet, const std::function<bool(int)>& holds) const {
  const TensorSplit* split = split_of(shown_->dag(), shown_->plan.tensor_parallel);
  if (split == nullptr) return;
  double whole = 0, own = 0;
  for (int node = 0; node < count_of(split->nodes); ++node) {
    const double seconds = holds(node) ? std::max(costs_.nodes[node].total(), 1e-12) : 0;
    whole += seconds;
    own += seconds * split->nodes[node];
  }
  sheet.heading(tr("Tensor parallel"));
  sheet.fact(tr("A device's share"), percent_text(own / whole));
  // In the order of Collective::Kind.
  const std::array names{tr("All-gather"), tr("Reduce-scatter"), tr("All-reduce")};
  std::array<double, 3> bytes{};
  const int samples = divide_up(shown_->plan.batch, shown_->plan.micro_batches);
  for (const Collective& it : split->collectives)
    bytes.at(static_cast<int>(it.kind)) += holds(it.node) ? bytes_of(it, shown_->plan.precision, samples) : 0;
  for (std::size_t kind = 0; kind < names.size(); ++kind)
    sheet.fact(names.at(kind), bytes.at(kind) > 0 ? bytes_text(bytes.at(kind)) : QString());
}

void Inspector::add_tensors(Sheet& sheet, const std::function<bool(int)>& holds) const {
  const Dag& dag = shown_->dag();
  std::vector<int> inputs, outputs;
  for (int index = 0; index < count_of(dag.tensors); ++index) {
    const DagTensor& tensor = dag.tensors[index];
    if (!holds(tensor.producer) && std::ranges::any_of(tensor.readers, holds)) inputs.push_back(index);
    if (holds(tensor.producer) && (tensor.readers.empty() || !std::ranges::all_of(tensor.readers, holds)))
      outputs.push_back(index);
  }
  sheet.list(tr("Inputs"), inputs,
             [&](int tensor) { sheet.node(dag.tensors[tensor].producer, tensor_text(dag, costs_, tensor)); });
  sheet.list(tr("Outputs"), outputs, [&](int tensor) { sheet.line(tensor_text(dag, costs_, tensor)); });
}

void Inspector::add_gains(Sheet& sheet, const std::function<bool(int)>& holds) const {
  std::map<int, std::pair<double, double>> sums;  // the library's seconds, and those of the choices
  for (const KernelChoice& choice : kernels_) {
    if (!holds(choice.node)) continue;
    sums[choice.node].first += choice.library_seconds;
    sums[choice.node].second += choice.seconds;
  }
  const auto nodes = std::views::keys(sums);
  sheet.list(tr("Gain from tuned kernels"), {nodes.begin(), nodes.end()},
             [&](int node) { sheet.node(node, gain_text(sums[node].first, sums[node].second)); });
}

QString Inspector::product_name(const std::string& product) {
  if (product == "forward") return tr("Forward kernel");
  if (product == "input-gradient") return tr("Input-gradient kernel");
  return product == "weight-gradient" ? tr("Weight-gradient kernel") : QString::fromStdString(product);
}

QString Inspector::algorithm_name(const std::string& algorithm) {
  const std::map<std::string, QString> names{{"library", tr("LibTorch's, as none was faster")},
                                             {"matrix", tr("Matrix product")},
                                             {"dense", tr("Matrix product")},
                                             {"dense-bf16", tr("Matrix product") + " (bf16)"},
                                             {"winograd-2", "Winograd F(2×2, 3×3)"},
                                             {"winograd-4", "Winograd F(4×4, 3×3)"},
                                             {"depthwise", tr("Depthwise convolution")},
                                             {"tiled", tr("Direct convolution")}};
  const auto found = names.find(algorithm);
  return found != names.end() ? found->second : QString::fromStdString(algorithm);
}

void Inspector::add_kernels(Sheet& sheet, int node) const {
  for (int index = 0; index < count_of(kernels_); ++index) {
    const KernelChoice& choice = kernels_[index];
    if (choice.node != node) continue;
    sheet.heading(product_name(choice.product));
    sheet.line(algorithm_name(choice.algorithm));
    sheet.fact(tr("%n sample(s)", nullptr, choice.samples), seconds_text(choice.seconds));
    if (choice.algorithm == "library") continue;
    sheet.fact(tr("With LibTorch's"), seconds_text(choice.library_seconds));
    sheet.fact(tr("Gain"), gain_text(choice.library_seconds, choice.seconds));
    sheet.picture(index, TilePicture::size(font()));
    sheet.fact(tr("Result"), extent_text(choice.whole));
    sheet.fact(tr("Block tile"), extent_text(choice.block));
    sheet.fact(shown_->profile().machine.backend == "cuda" ? tr("Thread tile") : tr("Register tile"),
               extent_text(choice.thread));
    if (choice.virtual_threads > 1) sheet.fact(tr("Virtual threads"), QString::number(choice.virtual_threads));
  }
}

QVariant Inspector::loadResource(int /*type*/, const QUrl& name) {
  const int index = name.toString().toInt();
  if (index >= count_of(kernels_)) return {};
  return TilePicture(kernels_[index], palette(), font()).image(devicePixelRatio());
}

}  // namespace stagecraft::gui
