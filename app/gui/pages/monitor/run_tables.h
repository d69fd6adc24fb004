#pragma once

#include <QCoreApplication>
#include <QStringList>

#include "app/gui/runs/nvml.h"
#include "app/gui/runs/run.h"

namespace stagecraft::gui {

struct Table {
  QStringList headings;
  QList<QStringList> rows;
};

/// What the runs page lists, as text.
class RunTables {
  Q_DECLARE_TR_FUNCTIONS(RunTables)

 public:
  /// A row for each run: the settings that differ among them, then their results.
  static Table comparison(const QList<Run*>& runs);
  /// A row for each setting that the run has.
  static Table settings(const Run& run);
  /// A row for each device, with NVML's figures while the run uses a GPU that it knows.
  static Table devices(const Run& run, Nvml* nvml);
};

}  // namespace stagecraft::gui
