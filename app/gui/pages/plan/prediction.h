#pragma once

#include <QWidget>
#include <array>
#include "app/gui/common/background.h"
#include "app/gui/document/document.h"

class QLabel;

namespace stagecraft::gui {

/// The simulator's main figures for the plan, and how they differ from the baseline's.
class Prediction : public QWidget {
  Q_OBJECT

 public:
  explicit Prediction(Document& document, QWidget* parent = nullptr);

  /// Leaves out all but the first four.
  void set_brief(bool brief);

 private:
  enum Tile { kStep, kThroughput, kBubble, kMemory, kTokens, kMfu, kRun, kBatch, kCost, kTiles };

  void show_document();
  void show_tile(Tile tile, const QString& value, const QString& unit);
  void show_changes(const Snapshot& shown, const Snapshot& baseline);
  void show_memory(const Snapshot& shown);
  void show_totals(const Snapshot& shown);
  void find_largest_batch();
  void place_tiles();

  Document& document_;
  bool brief_ = false;
  QLabel* heading_;
  std::array<QLabel*, kTiles> values_{};
  std::array<QLabel*, kTiles> units_{};
  std::vector<int> placed_;
  SnapshotPtr searched_;  ///< for its largest batch
  Background search_{QThread::LowestPriority};
};

}  // namespace stagecraft::gui
