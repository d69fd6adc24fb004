#pragma once

#include <QObject>

#include "app/gui/document/document.h"
#include "core/api/subject.h"

namespace stagecraft::gui {

/// What is selected and what is pointed at, shared by all views. Both always exist in the document's snapshot, provided
/// that this is made before the views and so hears of a change before them.
class Selection : public QObject {
  Q_OBJECT

 public:
  explicit Selection(Document& document, QObject* parent = nullptr);

  const Subject& selected() const { return selected_; }
  const Subject& hovered() const { return hovered_; }
  void select(const Subject& subject);
  void hover(const Subject& subject);
  /// The stage to light up in every view: the one pointed at, else the one selected; -1 for none.
  int lit_stage() const;

 signals:
  void selected_changed();
  /// Either of the two.
  void changed();

 private:
  void follow_document();

  Document& document_;
  SnapshotPtr known_;
  Subject selected_;
  Subject hovered_;
};

}  // namespace stagecraft::gui
