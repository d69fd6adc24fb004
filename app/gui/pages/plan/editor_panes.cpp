#include <QComboBox>
#include <QLineEdit>
#include <QScrollArea>
#include <QSplitter>
#include <QTabBar>
#include <QTabWidget>
#include <QToolButton>
#include "app/gui/pages/plan/editor_page.h"
#include "app/gui/pages/plan/inspector.h"
#include "app/gui/pages/plan/plan_form.h"
#include "app/gui/pages/plan/prediction.h"
#include "app/gui/pages/plan/stage_table.h"
#include "app/gui/widgets/controls.h"
#include "app/gui/widgets/diagrams/cost_strip.h"

namespace stagecraft::gui {

QToolButton* EditorPage::make_fill_button(QWidget* pane) {
  auto* button = new QToolButton;
  button->setObjectName("fill");
  button->setIcon(make_icon("fill"));
  button->setAccessibleName(tr("Fill the window"));
  button->setToolTip(with_shortcut(button->accessibleName(), *action("fill")));
  button->setAutoRaise(true);
  button->setCheckable(true);
  connect(button, &QToolButton::clicked, this, [this, pane](bool on) { fill_with(on ? pane : nullptr); });
  return button;
}

void EditorPage::fill_with(QWidget* pane) {
  filling_ = pane;
  for (QToolButton* button : findChildren<QToolButton*>("fill"))
    button->setChecked(pane != nullptr && pane->isAncestorOf(button));
  show_panes();
  if (pane != nullptr && !pane->isAncestorOf(focusWidget())) pane->setFocus();
}

void EditorPage::show_panes() {
  const bool asks = document_.question().has_value();
  // What is on show while another model opens would be taken for that one's.
  const bool has_plan = document_.snapshot() && !document_.incoming();
  const QWidget* filling = asks || !has_plan ? nullptr : filling_;
  const auto wants = [this](const char* view) { return !lecture_ || lecture_->views.contains(view); };
  const auto show = [](QWidget* widget, bool shown) {
    if (widget->isHidden() == shown) widget->setVisible(shown);
  };
  show(side_, filling == nullptr && (asks || has_plan));
  show(graph_card_, filling == nullptr || filling == graph_card_);
  show(charts_, has_plan && (filling == nullptr || filling == charts_));
  show(tables_, has_plan && wants("stages") && (filling == nullptr || filling == tables_));
  show(findChild<Prediction*>(), !asks);
  show(findChild<QSplitter*>("side"), !asks);
  show(findChild<QWidget*>("planning"), !asks && !lecture_);
}

void EditorPage::show_lecture(const std::optional<Lecture>& lecture) {
  if (lecture == lecture_) return;
  if (!lecture_) own_layout_ = save_layout();
  lecture_ = lecture;
  const auto wants = [&](const char* view) { return !lecture || lecture->views.contains(view); };
  const auto frees = [&](const char* key) { return !lecture || lecture->settings.contains(key); };
  form_->show_only(lecture ? std::optional(lecture->settings) : std::nullopt);
  findChild<QSplitter*>("side")->widget(0)->setVisible(form_->has_rows());
  for (const char* name : {"pin", "balance"}) action(name)->setVisible(!lecture);
  findChild<Prediction*>()->set_brief(lecture.has_value());
  findChild<Inspector*>()->setVisible(wants("inspector") || !form_->has_rows());
  findChild<CostStrip*>()->setVisible(wants("costs"));
  search_->setVisible(!lecture);
  overlay_->setVisible(wants("costs"));
  charts_->setTabVisible(static_cast<int>(View::cuts), wants("cuts"));
  charts_->setTabVisible(static_cast<int>(View::sweeps), !lecture);
  charts_->setTabVisible(charts_->count() - 1, wants("devices"));
  for (int tab = 1; tab < tables_->count(); ++tab) tables_->setTabVisible(tab, !lecture);
  auto* stages = findChild<StageTable*>();
  stages->findChild<StageModel*>()->highlight_settings(lecture.has_value());
  for (const auto& [column, key] : {std::pair(StageModel::kDevice, "device_order"),
                                    {StageModel::kReplicas, "replicas"},
                                    {StageModel::kStreams, "layer_streams"},
                                    {StageModel::kRecompute, "recompute"}}) {
    stages->setColumnHidden(column, !frees(key));
  }
  update_actions();
  fill_with(nullptr);
  lecture ? arrange_lecture() : restore_layout(own_layout_);
}

// A lesson on a chain makes its point in the timeline.
void EditorPage::arrange_lecture() {
  const Dag& dag = document_.snapshot()->dag();
  const bool is_chain = edge_count(dag) < count_of(dag.nodes);
  findChild<QSplitter*>("views")->setSizes(is_chain ? QList{2600, 5000, 2400} : QList{4500, 3700, 1800});
  findChild<QSplitter*>("halves")->setSizes({side_->minimumWidth(), width()});
  findChild<QSplitter*>("side")->setSizes({form_->sizeHint().height() + 2, 1});
  for (const auto view : {View::timeline, View::stages}) show_view(view);
}

}  // namespace stagecraft::gui
