#pragma once

#include <gmock/gmock.h>

#include <QTest>
#include <filesystem>
#include <ostream>

#include "app/gui/document/document.h"
#include "core/base/files.h"
#include "core/base/indices.h"
#include "core/plan/profile_file.h"
#include "tests/support/scratch.h"

inline void PrintTo(const QString& text, std::ostream* out) { *out << '"' << text.toStdString() << '"'; }

namespace stagecraft::gui {

inline constexpr int kPatience = 240'000;  // milliseconds

inline QString text_of(const std::filesystem::path& path) { return QString::fromStdString(path.string()); }

/// Eight equal nodes. Opening a profile needs no child process.
///
///     n0 - n1 - n2 - n3 - n5 - n6 - n7
///            \           /
///             +-- n4 ---+
inline Profile branched_profile() {
  const std::vector<std::vector<int>> readers{{1}, {2, 4}, {3}, {5}, {5}, {6}, {7}, {}};
  Profile profile{.model = "branched", .costs = {{.samples = 32}}};
  for (int node = 0; node < count_of(readers); ++node) {
    profile.dag.nodes.push_back({.name = "n" + std::to_string(node), .op = "linear"});
    profile.dag.tensors.push_back({.producer = node, .readers = readers[node], .shape = "Bx8"});
    profile.costs[0].nodes.push_back(
        {.forward = 0.001, .input_grad = 0.001, .weight_grad = 0.001, .saved_bytes = 1024});
    profile.costs[0].tensor_bytes.push_back(1024);
  }
  return profile;
}

inline QString write_branched_profile(const testing::Scratch& folder) {
  write_profile(folder / "branched.json", branched_profile());
  return text_of(folder / "branched.json");
}

/// The cut that holds the first nodes of `branched_profile`.
inline Cut first_nodes(int count) {
  Cut cut(8);
  std::fill_n(cut.begin(), count, true);
  return cut;
}

inline void settle(const Document& document) {
  ASSERT_TRUE(QTest::qWaitFor([&] { return !document.busy(); }, kPatience));
}

}  // namespace stagecraft::gui
