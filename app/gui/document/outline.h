#pragma once

#include <string>
#include <vector>

#include "core/model/dag.h"
#include "core/partition/cut.h"

namespace stagecraft::gui {

/// The graph's modules as a tree of blocks, some of them collapsed.
///
/// A block is one call of a module: two or more nodes in a row with its path. Nodes are in a topological order, so
/// drawing such a row as one box cannot make a cycle, even for a module that is called twice.
class Outline {
 public:
  struct Block {
    std::string path;
    int first = 0;  ///< its nodes run from here to before `end`
    int end = 0;
    int parent = -1;
    int depth = 0;
    bool collapsed = false;
  };
  /// What is drawn as one box: a node with the views that follow it, or a collapsed block.
  struct Item {
    int first = 0;
    int end = 0;
    int block = -1;   ///< the one that it stands for, if any
    int parent = -1;  ///< the block around it
  };

  /// Collapses as little as leaves a graph that can be read at a glance.
  explicit Outline(const Dag& dag);

  /// Parents come before their children.
  const std::vector<Block>& blocks() const { return blocks_; }
  std::vector<Item> items() const;
  /// The innermost block that holds both; -1 if there is none.
  int common_block(int a, int b) const;

  void set_collapsed(int block, bool collapsed) { blocks_[block].collapsed = collapsed; }
  void fold_views(bool on) { folds_views_ = on; }
  /// Expands the blocks that the cut divides, and collapses again what the last call expanded. Returns whether that
  /// changed anything. The cut may be empty.
  bool open_across(const Cut& cut);
  /// Expands the blocks around the node.
  void reveal(int node);
  /// The blocks in view that are collapsed open by one level.
  void expand_level();
  /// The innermost level of the blocks that are open closes.
  void collapse_level();

 private:
  void collapse_from(int depth);

  std::vector<Block> blocks_;
  std::vector<int> block_of_;  ///< per node, the innermost
  std::vector<int> viewed_;  ///< per node: if it only views a tensor in another shape, the node that made that; else -1
  bool folds_views_ = true;
  std::vector<int> opened_across_;
};

}  // namespace stagecraft::gui
