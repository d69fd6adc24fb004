#pragma once

#include <QStatusBar>

#include "app/gui/document/document.h"
#include "app/gui/runs/run_list.h"

namespace stagecraft::gui {

/// What goes on in the background: profiling and planning, which it can cancel, and the newest active run.
class StatusBar : public QStatusBar {
  Q_OBJECT

 public:
  StatusBar(Document& document, const RunList& runs, QWidget* parent = nullptr);

 signals:
  void run_requested(const stagecraft::gui::Run& run);
};

}  // namespace stagecraft::gui
