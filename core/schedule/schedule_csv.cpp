#include "core/schedule/schedule_csv.h"

#include <map>
#include <regex>
#include <sstream>

#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/base/text.h"
#include "core/plan/plan.h"

namespace stagecraft {
namespace {

constexpr std::size_t kMaxCellLength = 100;

/// The cells of a line. A spreadsheet may have used semicolons or tabs, and quotes; a pair in brackets stays whole.
std::vector<std::string> cells_of(std::string_view line) {
  std::vector<std::string> cells(1);
  bool in_pair = false;
  for (const char c : line) {
    if (c == '(' || c == ')') in_pair = c == '(';
    if (!in_pair && (c == ',' || c == ';' || c == '\t')) {
      cells.emplace_back();
    } else if (c != '"' && c != ' ') {
      cells.back() += static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
    }
  }
  return cells;
}

/// Appends the passes that a cell holds; false if it is no action.
bool read_cell(const std::string& cell, std::vector<Pass>& row) {
  static const std::regex kPair(R"(\((\w+);(\w+)\)OVERLAP_F_B)");
  static const std::regex kPass(R"((\d{1,6})([FBIW])(\d{1,6}))");
  static const std::regex kOther(R"(\d+(((WAIT_)?SEND|RECV)_[FB]\d+|(WAIT_)?REDUCE_GRAD|UNSHARD|RESHARD))");
  if (cell.size() > kMaxCellLength) return false;
  std::smatch match;
  if (std::regex_match(cell, match, kPair)) return read_cell(match[1], row) && read_cell(match[2], row);
  if (!std::regex_match(cell, match, kPass)) return cell.empty() || std::regex_match(cell, kOther);
  const auto action = static_cast<Action>(std::string_view("FBIW").find(match.str(2)));
  row.push_back({action, std::stoi(match[1]), std::stoi(match[3])});
  return true;
}

void check_complete(const Schedule& schedule, const std::string& source) {
  std::map<int, int> row_of;
  std::map<std::pair<int, int>, std::string> history;
  for (int row = 0; row < count_of(schedule.rows); ++row) {
    for (const Pass& pass : schedule.rows[row]) {
      if (const int first = row_of.try_emplace(pass.stage, row).first->second; first != row) {
        reject("{}: stage {} is in the rows of both rank {} and rank {}. Keep a stage in one row.", source, pass.stage,
               first, row);
      }
      history[{pass.stage, pass.micro_batch}] += "FBIW"[static_cast<int>(pass.action)];
    }
  }
  for (int stage = 0; stage < schedule.stages; ++stage) {
    for (int i = 0; i < schedule.micro_batches; ++i) {
      const std::string& seen = history[{stage, i}];
      if (seen == "FB" || seen == "FIW") continue;
      reject(
          "{0}: stage {1} has {2} for micro-batch {3}. It needs {1}F{3}, then either {1}B{3} or {1}I{3} and {1}W{3}.",
          source, stage, seen.empty() ? "no action" : "the actions " + seen.substr(0, 10), i);
    }
  }
}

}  // namespace

Schedule parse_schedule_csv(std::string_view text, const std::string& source) {
  Schedule schedule;
  std::istringstream lines{with_plain_line_breaks(without_byte_order_mark(text))};
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    std::vector<Pass> row;
    int column = 0;
    for (const std::string& cell : cells_of(line)) {
      ++column;
      if (read_cell(cell, row)) continue;
      reject("{}: line {}, cell {}: {:?} is not an action such as 2F0. Use UTF-8, a row per rank, and no header.",
             source, number, column, cell.substr(0, 40));
    }
    for (const Pass& pass : row) {
      schedule.stages = std::max(schedule.stages, pass.stage + 1);
      schedule.micro_batches = std::max(schedule.micro_batches, pass.micro_batch + 1);
    }
    if (!row.empty()) schedule.rows.push_back(std::move(row));
  }
  if (schedule.rows.empty()) reject("{}: holds no forward or backward pass. Give a row of actions per rank.", source);
  if (schedule.micro_batches > kMaxMicroBatches) {
    reject("{}: has {} micro-batches, over the limit of {}.", source, schedule.micro_batches, kMaxMicroBatches);
  }
  check_complete(schedule, source);
  return schedule;
}

}  // namespace stagecraft
