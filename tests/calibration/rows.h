#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>
#include "core/estimate/constants.h"

namespace stagecraft::calibration {

/// One published measurement.
struct Row {
  std::string group;  ///< that its error is reported under
  double seconds = 0;
  std::function<double()> estimate;  ///< under the constants as they are
  bool held_out = false;
};

/// What the tables' own ways of timing add. The product has no use for these.
struct Overheads {
  double neusight = 20e-6;  ///< for each kernel, which it waits for
  double copy = 3e-3;       ///< of a batch from the host, in pytorch-gpu-benchmark
};

/// The rows refer to it, and so it must outlive them.
struct Tables {
  std::filesystem::path data, profiles;
  Constants constants;
  Overheads overheads;

  std::vector<Row> products() const;
  std::vector<Row> elementwise() const;
  std::vector<Row> attention() const;
  std::vector<Row> convolutions() const;
  std::vector<Row> collectives() const;
  /// Of the models that have a profile.
  std::vector<Row> steps(const std::string& source) const;
  std::vector<Row> clusters() const;
};

using Cells = std::map<std::string, std::string>;

std::vector<Cells> read_table(const std::filesystem::path& path);
inline double number(const Cells& cells, const std::string& column) { return std::stod(cells.at(column)); }

}  // namespace stagecraft::calibration
