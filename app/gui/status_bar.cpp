#include "app/gui/status_bar.h"

#include <QProgressBar>
#include <QToolButton>

#include "app/gui/pages/monitor/run_summary.h"
#include "app/gui/widgets/card.h"
#include "app/gui/widgets/controls.h"

namespace stagecraft::gui {
namespace {

constexpr int kProgressSteps = 100;

const Run* newest_active(const RunList& runs) {
  const auto found = std::ranges::find_if(runs.runs(), &Run::active);
  return found == runs.runs().end() ? nullptr : *found;
}

}  // namespace

StatusBar::StatusBar(Document& document, const RunList& runs, QWidget* parent) : QStatusBar(parent) {
  QLabel* activity = make_note();
  activity->setObjectName("activity");
  auto* progress = new QProgressBar;
  progress->setAccessibleName(tr("Progress"));
  progress->setTextVisible(false);
  progress->setFixedSize(120, 6);
  auto* cancel = new QToolButton;
  cancel->setObjectName("cancel");
  cancel->setText(tr("Cancel"));
  auto* run = new QToolButton;
  run->setObjectName("active_run");
  run->setAccessibleName(tr("Show the active run"));
  run->setToolTip(run->accessibleName());
  run->setAutoRaise(true);
  setSizeGripEnabled(false);
  setContentsMargins(6, 0, 4, 0);
  setFixedHeight(cancel->sizeHint().height() + 3);
  for (QWidget* part : std::initializer_list<QWidget*>{activity, progress, cancel, run}) addPermanentWidget(part);

  const auto show_document = [=, &document] {
    for (QWidget* part : std::initializer_list<QWidget*>{activity, progress, cancel})
      part->setVisible(document.busy() && !document.question());
  };
  const auto show_runs = [run, &runs] {
    const Run* active = newest_active(runs);
    run->setVisible(active != nullptr);
    if (active != nullptr) run->setText(without_mnemonic(active->name()) + " · " + progress_text(*active));
  };
  connect(&document, &Document::changed, this, show_document);
  connect(&document, &Document::progress, activity, &QLabel::setText);
  connect(&document, &Document::progress_share, progress, [progress](double share) {
    progress->setRange(0, share < 0 ? 0 : kProgressSteps);
    progress->setValue(qRound(share * kProgressSteps));
  });
  connect(cancel, &QToolButton::clicked, &document, &Document::cancel);
  connect(&runs, &RunList::changed, this, show_runs);
  connect(&runs, &RunList::listed, this, show_runs);
  connect(run, &QToolButton::clicked, this, [this, &runs] {
    if (const Run* active = newest_active(runs)) emit run_requested(*active);
  });
  show_document();
  show_runs();
}

}  // namespace stagecraft::gui
