#pragma once

#include <QTimer>
#include <QWidget>

#include "app/gui/common/background.h"
#include "app/gui/document/document.h"

namespace stagecraft::gui {

/// A view whose content takes a while to work out. It does so only while it is shown, and once edits have paused.
class AdvicePanel : public QWidget {
  Q_OBJECT

 public:
  /// Whether it shows the whole result for the document's plan.
  bool up_to_date() const { return finished_ && shown_ == document_.committed(); }

 protected:
  explicit AdvicePanel(Document& document, QWidget* parent);

  /// Starts work on `shown_`, and sees to it that `finish` is called.
  virtual void refresh() = 0;
  /// What is on show no longer holds.
  virtual void outdate() = 0;
  void finish() { finished_ = true; }
  /// Asks for `refresh` though the plan is the same.
  void refresh_soon();
  void showEvent(QShowEvent* event) override;
  void hideEvent(QHideEvent* event) override;

  Document& document_;
  SnapshotPtr shown_;
  Background background_{QThread::LowestPriority};

 private:
  QTimer delay_;
  bool finished_ = false;
};

}  // namespace stagecraft::gui
