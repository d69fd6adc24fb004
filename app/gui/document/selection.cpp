#include "app/gui/document/selection.h"

#include <numeric>

#include "core/api/open.h"
#include "core/api/snapshot.h"
#include "core/planner/edits.h"

namespace stagecraft::gui {

Selection::Selection(Document& document, QObject* parent)
    : QObject(parent), document_(document), known_(document.snapshot()) {
  connect(&document, &Document::changed, this, &Selection::follow_document);
  connect(&document, &Document::opened, this, [this] {
    hover({});
    select({});
  });
}

void Selection::select(const Subject& subject) {
  if (subject == selected_) return;
  selected_ = subject;
  emit selected_changed();
  emit changed();
}

void Selection::hover(const Subject& subject) {
  if (subject == hovered_) return;
  hovered_ = subject;
  emit changed();
}

int Selection::lit_stage() const {
  if (!known_) return -1;
  const int hovered = hovered_.stage_in(known_->plan);
  return hovered < 0 && selected_.kind == Subject::Kind::stage ? selected_.index : hovered;
}

// No signal is needed: the views are about to hear from the document.
void Selection::follow_document() {
  const SnapshotPtr before = std::exchange(known_, document_.snapshot());
  if (!before) return;
  const bool same_graph = before->measurement == known_->measurement || same_nodes(before->dag(), known_->dag());
  for (Subject* subject : {&selected_, &hovered_}) {
    const bool numbered = subject->kind == Subject::Kind::boundary || subject->kind == Subject::Kind::stage;
    if (!same_graph || (numbered && before->stage_count() != known_->stage_count())) *subject = {};
  }
}

}  // namespace stagecraft::gui
