#include "app/gui/lessons/formula.h"

#include <QCoreApplication>
#include <QRegularExpression>
#include <map>
#include <span>

#include <numeric>
#include "app/gui/common/text.h"
#include "core/base/error.h"
#include "core/schedule/buckets.h"
#include "core/schedule/placement.h"

namespace stagecraft::gui {
namespace {

using Unit = Quantity::Unit;

/// Over all nodes, for one micro-batch.
template <auto kPart>
double whole(const Snapshot& it) {
  double sum = 0;
  for (const NodeCost& node : it.costs().nodes) sum += std::invoke(kPart, node);
  return sum;
}

double pipeline_devices(const Snapshot& it) { return divide_up(place(it.plan).rows, it.plan.stage_streams); }

template <auto kPart>
double per_device(const Snapshot& it) {
  return whole<kPart>(it) / pipeline_devices(it);
}

double slowest_stage(const Snapshot& it) {
  const Costs costs = it.costs();
  std::vector<double> seconds(it.plan.stages.size());
  for (int node = 0; node < count_of(costs.nodes); ++node) seconds[it.plan.stage_of[node]] += costs.nodes[node].total();
  return std::ranges::max(seconds);
}

double weight_bytes(const Snapshot& it) {
  double bytes = 0;
  for (const DagState& state : it.dag().state) bytes += static_cast<double>(state.bytes);
  return bytes;
}

double crossing_bytes(const Snapshot& it) {
  const Costs costs = it.costs();
  double bytes = 0;
  for (int index = 0; index < count_of(it.dag().tensors); ++index) {
    const DagTensor& tensor = it.dag().tensors[index];
    for (const int stage : stages_of(tensor.readers, it.plan)) {
      if (stage != it.plan.stage_of[tensor.producer]) bytes += costs.tensor_bytes[index];
    }
  }
  return bytes;
}

double forks(const Snapshot& it) {
  constexpr int kPasses = 3;
  double count = 0;
  for (int node = 0; node < count_of(it.dag().nodes); ++node) {
    const int streams = it.plan.stages[it.plan.stage_of[node]].layer_streams;
    if (streams > 1 && it.dag().nodes[node].splittable) count += kPasses * streams;
  }
  return count;
}

double holders(const Snapshot& it, Sharding least) {
  return it.plan.sharding >= least ? it.plan.stages.front().replicas : 1;
}

double sending_seconds(const Snapshot& it) {
  double seconds = 0;
  for (const Span& span : it.simulation.trace.spans) seconds += span.action == Action::send ? span.end - span.start : 0;
  return seconds;
}

constexpr Quantity kSymbols[] = {
    {"P", Unit::number, QT_TRANSLATE_NOOP("Quantities", "devices in the pipeline"), pipeline_devices},
    {"S", Unit::number, QT_TRANSLATE_NOOP("Quantities", "stages"),
     [](const Snapshot& it) -> double { return it.stage_count(); }},
    {"V", Unit::number, QT_TRANSLATE_NOOP("Quantities", "stages per device"),
     [](const Snapshot& it) { return it.stage_count() / pipeline_devices(it); }},
    {"M", Unit::number, QT_TRANSLATE_NOOP("Quantities", "micro-batches"),
     [](const Snapshot& it) -> double { return it.plan.micro_batches; }},
    {"R", Unit::number, QT_TRANSLATE_NOOP("Quantities", "replicas"),
     [](const Snapshot& it) -> double { return it.plan.stages.front().replicas; }},
    {"G", Unit::number, QT_TRANSLATE_NOOP("Quantities", "devices that share each layer"),
     [](const Snapshot& it) -> double { return it.plan.tensor_parallel; }},
    {"D", Unit::number, QT_TRANSLATE_NOOP("Quantities", "replicas that divide the weights"),
     [](const Snapshot& it) { return holders(it, Sharding::weights); }},
    {"O", Unit::number, QT_TRANSLATE_NOOP("Quantities", "replicas that divide the optimizer"),
     [](const Snapshot& it) { return holders(it, Sharding::optimizer); }},
    {"N", Unit::number, QT_TRANSLATE_NOOP("Quantities", "layers"),
     [](const Snapshot& it) -> double { return count_of(it.dag().nodes); }},
    {"C", Unit::number, QT_TRANSLATE_NOOP("Quantities", "layers that are recomputed"),
     [](const Snapshot& it) -> double { return recomputed_count(it.plan.stages.front(), count_of(it.dag().nodes)); }},
    {"K", Unit::number, QT_TRANSLATE_NOOP("Quantities", "layer streams"),
     [](const Snapshot& it) -> double { return it.plan.stages.front().layer_streams; }},
    {"n", Unit::number, QT_TRANSLATE_NOOP("Quantities", "buckets of gradients"),
     [](const Snapshot& it) -> double { return count_of(make_buckets(it.dag(), it.plan)); }},
    {"j", Unit::number, QT_TRANSLATE_NOOP("Quantities", "forks per micro-batch: K for each split pass"), forks},
    {"t", Unit::seconds, QT_TRANSLATE_NOOP("Quantities", "all passes of one micro-batch"), whole<&NodeCost::total>},
    {"L", Unit::seconds, QT_TRANSLATE_NOOP("Quantities", "the slowest stage's part of them"), slowest_stage},
    {"F", Unit::seconds, QT_TRANSLATE_NOOP("Quantities", "a device's forward pass"), per_device<&NodeCost::forward>},
    {"I", Unit::seconds, QT_TRANSLATE_NOOP("Quantities", "a device's input gradient"),
     per_device<&NodeCost::input_grad>},
    {"W", Unit::seconds, QT_TRANSLATE_NOOP("Quantities", "a device's weight gradient"),
     per_device<&NodeCost::weight_grad>},
    {"f", Unit::seconds, QT_TRANSLATE_NOOP("Quantities", "one fork to a stream, and its join"),
     [](const Snapshot& it) { return it.profile().machine.fork_seconds; }},
    {"u", Unit::share, QT_TRANSLATE_NOOP("Quantities", "how much of the device one stream fills"),
     [](const Snapshot& it) { return 1 - it.profile().machine.serial_share; }},
    {"w", Unit::bytes, QT_TRANSLATE_NOOP("Quantities", "the model's weights"), weight_bytes},
    {"a", Unit::bytes, QT_TRANSLATE_NOOP("Quantities", "activations saved for one micro-batch"),
     whole<&NodeCost::saved_bytes>},
    {"x", Unit::bytes, QT_TRANSLATE_NOOP("Quantities", "what one micro-batch sends across the cut"), crossing_bytes},
    {"o", Unit::bytes, QT_TRANSLATE_NOOP("Quantities", "the outputs of all layers for one micro-batch"),
     [](const Snapshot& it) {
       const Costs costs = it.costs();
       return std::reduce(costs.tensor_bytes.begin(), costs.tensor_bytes.end());
     }},
    {"b", Unit::bytes_per_second, QT_TRANSLATE_NOOP("Quantities", "a link's bandwidth"),
     [](const Snapshot& it) { return it.plan.bandwidth.value_or(it.profile().machine.bandwidth); }}};

constexpr Quantity kFigures[] = {
    {"step", Unit::seconds, QT_TRANSLATE_NOOP("Quantities", "Step time"),
     [](const Snapshot& it) { return it.simulation.step_seconds; }},
    {"memory", Unit::bytes, QT_TRANSLATE_NOOP("Quantities", "Peak memory"),
     [](const Snapshot& it) { return it.peak_memory(); }},
    {"bubble", Unit::share, QT_TRANSLATE_NOOP("Quantities", "Bubble"),
     [](const Snapshot& it) { return it.simulation.bubble_fraction; }},
    {"idle", Unit::seconds, QT_TRANSLATE_NOOP("Quantities", "Idle time per device"),
     [](const Snapshot& it) { return it.simulation.bubble_fraction * it.simulation.step_seconds; }},
    {"sending", Unit::seconds, QT_TRANSLATE_NOOP("Quantities", "Time spent sending"), sending_seconds}};

const Quantity* named(std::span<const Quantity> quantities, const std::string& name) {
  const auto found = std::ranges::find(quantities, name, &Quantity::name);
  if (found == quantities.end()) reject("A lesson names \"{}\", which is no known symbol or figure.", name);
  return &*found;
}

/// By recursive descent.
class Calculator {
 public:
  Calculator(const Quantity& result, const Snapshot& snapshot) : result_(result), snapshot_(snapshot) {}

  void add(const QString& line) {
    constexpr int kLongestLine = 500;
    line_ = line;
    rest_ = QString(line).replace('-', u'−').replace('*', u'×').trimmed();
    if (line.size() > kLongestLine) refuse();
    const QString name = take();
    expect("=");
    Working::Line worked{.name = name, .symbols = rest_.trimmed()};
    numbers_.clear();
    working_.value = sum();
    if (!rest_.isEmpty()) refuse();
    earlier_[name] = working_.value;
    worked.numbers = numbers_.trimmed();
    working_.lines.push_back(worked);
  }
  const Working& working() const { return working_; }

 private:
  [[noreturn]] void refuse() const { reject("A lesson's formula \"{}\" cannot be read.", line_.toStdString()); }

  /// The next word, number or sign. It is copied to `numbers_` with the space before it.
  QString take() {
    static const QRegularExpression kToken(R"(^\s*([a-z]+|[\d.]+|\S))");
    const auto match = kToken.match(rest_);
    if (!match.hasMatch()) refuse();
    numbers_ += match.captured();
    rest_ = rest_.sliced(match.capturedEnd());
    return match.captured(1);
  }
  bool accept(const QString& sign) { return rest_.trimmed().startsWith(sign) && take() == sign; }
  void expect(const QString& sign) {
    if (!accept(sign)) refuse();
  }

  double sum() {
    for (double value = product();;) {
      const bool adds = accept("+");
      if (!adds && !accept("−")) return value;
      value += adds ? product() : -product();
    }
  }

  double product() {
    for (double value = factor();;) {
      const bool multiplies = accept("×");
      if (!multiplies && !accept("/")) return value;
      value *= multiplies ? factor() : 1 / factor();
    }
  }

  double factor() {
    const QString token = take();
    if (token == "(") return sum_before(")");
    if (token == "min" || token == "max") {
      expect("(");
      const double first = sum_before(","), second = sum_before(")");
      return token == "min" ? std::min(first, second) : std::max(first, second);
    }
    bool is_number = false;
    const double number = token.toDouble(&is_number);
    return is_number ? number : substitute(token);
  }

  double sum_before(const QString& sign) {
    const double value = sum();
    expect(sign);
    return value;
  }

  double substitute(const QString& name) {
    const bool defined = earlier_.contains(name);
    const Quantity* quantity = defined ? &result_ : named(kSymbols, name.toStdString());
    const double value = defined ? earlier_[name] : quantity->of(snapshot_);
    if (!defined && !contains(working_.symbols, quantity)) working_.symbols.push_back(quantity);
    numbers_.chop(name.size());
    numbers_ += quantity->text_of(value);
    return value;
  }

  const Quantity& result_;
  const Snapshot& snapshot_;
  QString line_;
  QString rest_;
  QString numbers_;
  std::map<QString, double> earlier_;
  Working working_;
};

}  // namespace

QString Quantity::meaning() const { return QCoreApplication::translate("Quantities", english); }

QString Quantity::text_of(double value) const {
  const auto unbroken = [](QString text) { return text.replace(' ', QChar::Nbsp); };
  switch (unit) {
    case Unit::share: return percent_text(value, std::lround(1000 * value) % 10 == 0 ? 0 : 1);
    case Unit::seconds: return unbroken(seconds_text(std::round(value * 1e9) / 1e9));  // no idle time is "0 s"
    case Unit::bytes: return unbroken(bytes_text(value));
    case Unit::bytes_per_second: return unbroken(bytes_text(value)) + "/s";
    default: return QLocale().toString(value, 'g', 5);
  }
}

const Quantity& simulated_figure(const std::string& name) { return *named(kFigures, name); }

Working work_out(const QStringList& lines, const Quantity& result, const Snapshot& snapshot) {
  Calculator calculator(result, snapshot);
  for (const QString& line : lines) calculator.add(line);
  return calculator.working();
}

}  // namespace stagecraft::gui
