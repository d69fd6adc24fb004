#include <cmath>
#include <sstream>
#include "core/base/files.h"
#include "core/estimate/machine_file.h"
#include "core/estimate/rings.h"
#include "tests/calibration/rows.h"

namespace stagecraft::calibration {
namespace {

const DataSheet& sheet_of(const Cells& cells) {
  static std::map<std::string, DataSheet> sheets;
  const std::string& gpu = cells.at("gpu");
  if (!sheets.contains(gpu)) sheets[gpu] = *load_machine(gpu == "a100-40gb-pcie" ? "a100-40gb" : gpu).device;
  return sheets[gpu];
}

Arithmetic arithmetic_in(const Cells& cells) {
  const std::string& precision = cells.at("precision");
  return precision == "fp32" ? Arithmetic::fp32 : precision == "fp16" ? Arithmetic::fp16 : Arithmetic::bf16;
}

double width_in(const Cells& cells) { return arithmetic_in(cells) == Arithmetic::fp32 ? 4 : 2; }

/// Every second row is held out.
void add_kernel(const Tables& tables, const Cells& cells, const char* column,
                const std::function<KernelTime(const KernelTimes&)>& time, std::vector<Row>& rows) {
  const bool waits = cells.at("source").starts_with("neusight");
  const auto estimate = [&tables, &sheet = sheet_of(cells), time, waits] {
    return time(KernelTimes(sheet, tables.constants)).seconds + (waits ? tables.overheads.neusight : 0);
  };
  rows.push_back(
      {cells.at("gpu") + " " + cells.at("precision"), number(cells, column) / 1e3, estimate, rows.size() % 2 == 1});
}

}  // namespace

std::vector<Cells> read_table(const std::filesystem::path& path) {
  std::istringstream lines(read_file(path));
  std::vector<std::string> columns;
  std::vector<Cells> table;
  for (std::string line; std::getline(lines, line);) {
    std::vector<std::string> cells;
    std::istringstream parts(line);
    for (std::string cell; std::getline(parts, cell, '\t');) cells.push_back(cell);
    if (columns.empty()) {
      columns = cells;
      continue;
    }
    cells.resize(columns.size());
    Cells& row = table.emplace_back();
    for (std::size_t i = 0; i < cells.size(); ++i) row[columns[i]] = cells[i];
  }
  return table;
}

std::vector<Row> Tables::products() const {
  // Training has no use for the single rows of an inference engine, or for products that are over at once.
  constexpr double kFewestRows = 32, kFewestOperations = 1e8;
  std::vector<Row> rows;
  for (const Cells& it : read_table(data / "calibration/matmul.tsv")) {
    const ProductShape shape{ProductShape::Kind::batched, number(it, "batch"), number(it, "m"), number(it, "k"),
                             number(it, "n")};
    if (std::min({shape.rows, shape.depth, shape.columns}) < kFewestRows ||
        2 * shape.batches * shape.rows * shape.depth * shape.columns < kFewestOperations)
      continue;
    const double bytes =
        width_in(it) * shape.batches * (shape.rows * shape.depth + (shape.rows + shape.depth) * shape.columns);
    add_kernel(
        *this, it, "ms",
        [shape, bytes, arithmetic = arithmetic_in(it)](const KernelTimes& times) {
          return times.product(shape, Product::forward, arithmetic, bytes);
        },
        rows);
  }
  return rows;
}

std::vector<Row> Tables::elementwise() const {
  std::vector<Row> rows;
  for (const Cells& it : read_table(data / "calibration/elementwise.tsv")) {
    const std::string& op = it.at("op");
    const double bytes = 4 * number(it, "rows") * number(it, "columns") * (op == "add" || op == "mul" ? 3 : 2);
    if (constexpr double kBeyondTheCache = 1e8; bytes < kBeyondTheCache) continue;
    const double* passes = op == "softmax"      ? &constants.layers.softmax
                           : op == "layer_norm" ? &constants.layers.layer_norm
                                                : nullptr;
    add_kernel(
        *this, it, "ms",
        [=](const KernelTimes& times) { return times.traffic(bytes * (passes != nullptr ? *passes : 1)); }, rows);
  }
  return rows;
}

std::vector<Row> Tables::attention() const {
  constexpr double kShortest = 128;
  std::vector<Row> rows;
  for (const Cells& it : read_table(data / "calibration/attention.tsv")) {
    const double length = number(it, "seq"), size = number(it, "head_size");
    if (length < kShortest) continue;
    const ProductShape shape{.kind = ProductShape::Kind::attention,
                             .batches = number(it, "batch") * number(it, "heads"),
                             .rows = length,
                             .depth = size,
                             .columns = length,
                             .causal = true};
    const double bytes = 4 * number(it, "batch") * (number(it, "heads") + number(it, "kv_heads")) * length * size;
    add_kernel(
        *this, it, "ms", [=](const KernelTimes& times) { return times.attention(shape, Arithmetic::bf16, bytes); },
        rows);
  }
  return rows;
}

// DeepBench's are the layers of real networks, and have all three passes.
std::vector<Row> Tables::convolutions() const {
  std::vector<Row> rows;
  for (const Cells& it : read_table(data / "calibration/convolution.tsv")) {
    if (it.at("source") != "deepbench" || number(it, "kernel_h") != number(it, "kernel_w")) continue;
    const auto side = [&](const char* size, const std::string& axis) {
      return std::floor((number(it, size) + 2 * number(it, "pad" + axis) - number(it, "kernel" + axis)) /
                        number(it, "stride" + axis)) +
             1;
    };
    const double taps = number(it, "kernel_h") * number(it, "kernel_w"), channels = number(it, "in_channels");
    const ProductShape shape{ProductShape::Kind::convolution,
                             1,
                             number(it, "batch") * side("height", "_h") * side("width", "_w"),
                             channels * taps,
                             number(it, "out_channels"),
                             taps,
                             number(it, "stride_h") > 1};
    const double bytes = width_in(it) * (number(it, "batch") * number(it, "height") * number(it, "width") * channels +
                                         (shape.rows + shape.depth) * shape.columns);
    for (const auto& [column, product] : {std::pair("forward_ms", Product::forward),
                                          {"input_gradient_ms", Product::input_gradient},
                                          {"weight_gradient_ms", Product::weight_gradient}}) {
      if (it.at(column).empty()) continue;
      add_kernel(
          *this, it, column,
          [shape, bytes, which = product, arithmetic = arithmetic_in(it)](const KernelTimes& times) {
            return times.convolution(shape, which, arithmetic, bytes, true);
          },
          rows);
    }
  }
  return rows;
}

// Those through an NVSwitch, from the sources whose smallest sizes are not lost in their timers.
std::vector<Row> Tables::collectives() const {
  std::vector<Row> rows;
  for (const Cells& it : read_table(data / "calibration/collectives.tsv")) {
    const std::string& gpu = it.at("gpu");
    if (it.at("source") == "vidur" || it.at("op") == "all_to_all" || gpu == "l40s" || gpu == "v100") continue;
    const auto estimate = [this, node = load_machine(gpu == "a100" ? "a100-80gb" : gpu),
                           gpus = std::stoi(it.at("gpus")), bytes = number(it, "bytes"),
                           rounds = it.at("op") == "all_reduce" ? 2 : 1] {
      const Machine machine{
          .bandwidth = node.link->bandwidth * constants.links.share,
          .latency = constants.peaks.at(static_cast<std::size_t>(node.device->architecture)).collective_start,
          .hop_latency = constants.links.hop,
          .ramp_seconds = constants.links.ramp};
      return ring_over(machine, {}, gpus, 1, 1).seconds(bytes, rounds);
    };
    rows.push_back({gpu + " " + it.at("op"), number(it, "ms") / 1e3, estimate, rows.size() % 2 == 1});
  }
  return rows;
}

}  // namespace stagecraft::calibration
