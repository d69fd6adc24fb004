#pragma once

#include <optional>
#include <vector>

#include "core/partition/search/load_graph.h"

namespace stagecraft {

/// Splits one topological order into consecutive stages, by dynamic programming over the boundaries' positions.
class OrderSplitter {
 public:
  /// `beam` positions are kept for each boundary. With one for every node, the results are exact for this order.
  OrderSplitter(const LoadGraph& graph, std::vector<int> order, int beam);

  /// Stages of about equal node seconds, whatever the transfers cost.
  Assignment even() const;
  /// The split with the smallest bottleneck, if that is below `ceiling`. None is sought below `floor`.
  std::optional<Assignment> tightest(double floor, double ceiling, Budget& budget) const;
  /// The split with the least sum of squared loads, none above `limit`: even stages with little traffic.
  std::optional<Assignment> balanced(double limit, Budget& budget) const;

 private:
  struct Read {
    int previous;  ///< the position of the tensor's previous reader, else of its producer
    int closes;    ///< the producer's position if this is the last read, else -1
    double seconds;
  };
  struct Boundary {
    int position = 0;
    int parent = 0;  ///< among the boundaries before the stage
    double squares = 0;
  };
  enum class Keep { kFurthest, kMostEven };

  std::optional<Assignment> split(double limit, Keep keep, Budget& budget) const;
  int extend(const Boundary& from, int parent, int stage, double limit, std::vector<Boundary>& ends) const;
  void thin(std::vector<Boundary>& boundaries, int stage, Keep keep) const;

  const LoadGraph& graph_;
  std::vector<int> order_;
  int beam_;
  std::vector<double> before_;   ///< per position: the seconds of the nodes before it
  std::vector<Footprint> used_;  ///< likewise, their memory
  std::vector<double> made_;     ///< per position: the seconds of the node's outputs
  std::vector<int> first_read_;  ///< per position: where the node's entries of `reads_` begin
  std::vector<Read> reads_;
};

}  // namespace stagecraft
