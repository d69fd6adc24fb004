#include "app/gui/pages/plan/advice_panel.h"

#include "app/gui/widgets/card.h"

namespace stagecraft::gui {
namespace {

constexpr int kPause = 120;  // milliseconds

}  // namespace

AdvicePanel::AdvicePanel(Document& document, QWidget* parent)
    : QWidget(parent), document_(document), shown_(document.committed()) {
  on_card(this);
  delay_.setSingleShot(true);
  connect(&delay_, &QTimer::timeout, this, [this] {
    if (shown_) refresh();
  });
  connect(&document, &Document::changed, this, [this] {
    if (std::exchange(shown_, document_.committed()) == document_.committed()) return;
    refresh_soon();
    outdate();
  });
}

void AdvicePanel::refresh_soon() {
  background_.cancel();
  finished_ = false;
  if (isVisible()) delay_.start(kPause);
}

void AdvicePanel::showEvent(QShowEvent* /*event*/) {
  if (!finished_) delay_.start(0);
}

void AdvicePanel::hideEvent(QHideEvent* /*event*/) {
  delay_.stop();
  background_.cancel();
}

}  // namespace stagecraft::gui
