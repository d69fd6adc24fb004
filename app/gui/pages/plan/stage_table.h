#pragma once

#include <QAbstractTableModel>
#include <QTableView>

#include "app/gui/document/selection.h"
#include "core/schedule/placement.h"

namespace stagecraft::gui {

/// A row per stage. Setting a cell edits the document.
class StageModel : public QAbstractTableModel {
  Q_OBJECT

 public:
  enum Column { kStage, kNodes, kDevice, kReplicas, kStreams, kRecompute, kLoad, kMemory, kColumns };
  /// How full a cell's bar is: above 1 if it is over its limit.
  static constexpr int kShareRole = Qt::UserRole;
  /// The largest value that a cell takes.
  static constexpr int kMostRole = Qt::UserRole + 1;

  StageModel(Document& document, QObject* parent);

  int rowCount(const QModelIndex& parent) const override;
  int columnCount(const QModelIndex& /*parent*/) const override { return kColumns; }
  QVariant headerData(int column, Qt::Orientation orientation, int role) const override;
  QVariant data(const QModelIndex& index, int role) const override;
  Qt::ItemFlags flags(const QModelIndex& index) const override;
  bool setData(const QModelIndex& index, const QVariant& value, int role) override;

  /// On the fullest of its devices.
  MemoryBreakdown memory_parts_of(int stage) const;
  /// Draws the eye to the cells that hold settings, as a lecture does.
  void highlight_settings(bool on);

 private:
  void show_document();
  QString text(int stage, int column) const;
  double memory_of(int stage) const;

  Document& document_;
  SnapshotPtr shown_;
  Placement placement_;
  bool highlights_ = false;
};

/// The stages' settings, with bars for their load and memory.
class StageTable : public QTableView {
  Q_OBJECT

 public:
  StageTable(Document& document, Selection& selection, QWidget* parent = nullptr);

 protected:
  bool viewportEvent(QEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  Selection& selection_;
};

}  // namespace stagecraft::gui
