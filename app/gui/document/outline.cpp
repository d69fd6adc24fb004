#include "app/gui/document/outline.h"

#include <array>
#include <string_view>
#include "core/base/indices.h"

namespace stagecraft::gui {
namespace {

constexpr int kReadableItems = 130;
constexpr auto kViews =
    std::to_array<std::string_view>({"view", "reshape", "_unsafe_view", "transpose", "permute", "t", "contiguous",
                                     "expand", "flatten", "unflatten", "squeeze", "unsqueeze", "alias", "detach"});

std::vector<int> viewed_nodes(const Dag& dag) {
  std::vector<int> viewed(dag.nodes.size(), -1);
  for (const DagTensor& tensor : dag.tensors) {
    for (const int reader : tensor.readers) {
      if (contains(kViews, dag.nodes[reader].op)) viewed[reader] = std::max(viewed[reader], tensor.producer);
    }
  }
  return viewed;
}

}  // namespace

Outline::Outline(const Dag& dag) : viewed_(viewed_nodes(dag)) {
  const int count = count_of(dag.nodes);
  int open = -1;
  int deepest = 0;
  for (int node = 0; node < count; ++node) {
    while (open >= 0 && blocks_[open].end <= node) open = blocks_[open].parent;
    const std::string& module = dag.nodes[node].module;
    for (std::size_t length = open < 0 ? 0 : blocks_[open].path.size(); length < module.size();) {
      length = std::min(module.find('.', length + 1), module.size());
      const std::string path = module.substr(0, length);
      if (node > 0 && is_within(dag.nodes[node - 1].module, path)) continue;
      int end = node + 1;
      while (end < count && is_within(dag.nodes[end].module, path)) ++end;
      const int around = open < 0 ? count : blocks_[open].end - blocks_[open].first;
      if (end - node < 2 || end - node == around) continue;
      blocks_.push_back({path, node, end, open, open < 0 ? 0 : blocks_[open].depth + 1});
      open = count_of(blocks_) - 1;
      deepest = std::max(deepest, blocks_[open].depth);
    }
    block_of_.push_back(open);
  }
  // A few huge boxes would hide every cut worth making, so the top level stays open if anything lies below it.
  for (int depth = deepest; depth >= std::min(deepest, 1) && count_of(items()) > kReadableItems; --depth) {
    collapse_from(depth);
  }
}

std::vector<Outline::Item> Outline::items() const {
  std::vector<Item> items;
  for (int node = 0; node < count_of(block_of_); node = items.back().end) {
    Item item{node, node + 1, -1, block_of_[node]};
    for (int block = block_of_[node]; block >= 0; block = blocks_[block].parent) {
      if (blocks_[block].collapsed) item = {node, blocks_[block].end, block, blocks_[block].parent};
    }
    const bool is_view = folds_views_ && item.block < 0 && viewed_[node] >= 0;
    if (is_view && viewed_[node] >= items.back().first && items.back().block < 0 &&
        items.back().parent == item.parent) {
      items.back().end = item.end;
    } else {
      items.push_back(item);
    }
  }
  return items;
}

int Outline::common_block(int a, int b) const {
  while (a != b) {
    int& later = a > b ? a : b;
    later = blocks_[later].parent;
  }
  return a;
}

void Outline::reveal(int node) {
  for (int block = block_of_[node]; block >= 0; block = blocks_[block].parent) blocks_[block].collapsed = false;
}

bool Outline::open_across(const Cut& cut) {
  const std::vector<int> before = std::exchange(opened_across_, {});
  for (const int block : before) blocks_[block].collapsed = true;
  for (int block = 0; block < count_of(blocks_) && !cut.empty(); ++block) {
    Block& it = blocks_[block];
    const auto inside = std::count(cut.begin() + it.first, cut.begin() + it.end, true);
    if (inside > 0 && inside < it.end - it.first && std::exchange(it.collapsed, false)) opened_across_.push_back(block);
  }
  return opened_across_ != before;
}

void Outline::expand_level() {
  for (const Item& item : items()) {
    if (item.block >= 0) blocks_[item.block].collapsed = false;
  }
}

void Outline::collapse_level() {
  int depth = 0;
  for (const Item& item : items()) {
    if (item.parent >= 0) depth = std::max(depth, blocks_[item.parent].depth);
  }
  collapse_from(depth);
}

void Outline::collapse_from(int depth) {
  for (Block& block : blocks_) block.collapsed |= block.depth >= depth;
}

}  // namespace stagecraft::gui
