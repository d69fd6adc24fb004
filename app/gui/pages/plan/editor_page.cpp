#include "app/gui/pages/plan/editor_page.h"

#include <QComboBox>
#include <QDataStream>
#include <QKeyEvent>
#include <QLineEdit>
#include <QScrollArea>
#include <QSplitter>
#include <QTabBar>
#include <QTabWidget>
#include <QToolBar>
#include <QToolButton>

#include <QMenu>
#include <QPushButton>
#include "app/gui/pages/plan/alternatives_panel.h"
#include "app/gui/pages/plan/cut_diagram.h"
#include "app/gui/pages/plan/cuts_panel.h"
#include "app/gui/pages/plan/inspector.h"
#include "app/gui/pages/plan/plan_for_panel.h"
#include "app/gui/pages/plan/plan_form.h"
#include "app/gui/pages/plan/prediction.h"
#include "app/gui/pages/plan/problems_panel.h"
#include "app/gui/pages/plan/stage_table.h"
#include "app/gui/pages/plan/sweep_panel.h"
#include "app/gui/widgets/card.h"
#include "app/gui/widgets/controls.h"
#include "app/gui/widgets/diagrams/cost_strip.h"
#include "app/gui/widgets/diagrams/device_map.h"
#include "app/gui/widgets/diagrams/graph_view.h"
#include "app/gui/widgets/diagrams/timeline_view.h"

namespace stagecraft::gui {
namespace {

constexpr int kLayoutVersion = 1;
constexpr int kChartViews = 3;

QScrollArea* scrolled(QWidget* view) {
  auto* area = new QScrollArea;
  area->setFrameShape(QFrame::NoFrame);
  area->setFocusPolicy(Qt::NoFocus);
  area->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  area->setWidgetResizable(true);
  area->setBackgroundRole(QPalette::Base);
  area->setWidget(view);
  view->setBackgroundRole(QPalette::Base);
  return area;
}

QSplitter* make_splitter(const char* name, Qt::Orientation orientation, const QList<QWidget*>& parts,
                         const QList<int>& sizes) {
  auto* splitter = new QSplitter(orientation);
  splitter->setObjectName(name);
  splitter->setHandleWidth(4);
  splitter->setChildrenCollapsible(false);
  for (QWidget* part : parts) splitter->addWidget(part);
  splitter->setSizes(sizes);
  return splitter;
}

QToolBar* make_tools(const QList<QAction*>& actions) {
  auto* tools = new QToolBar;
  const int side = tools->fontMetrics().height() + 1;
  tools->setIconSize({side, side});
  tools->setStyleSheet("QToolBar {border: none; background: transparent; spacing: 0}");
  for (QAction* action : actions)
    action == nullptr ? static_cast<void>(tools->addSeparator()) : tools->addAction(action);
  return tools;
}

QTabWidget* make_tabs(const QString& name, const QList<std::pair<QWidget*, QString>>& pages) {
  auto* tabs = new QTabWidget;
  on_card(tabs);
  tabs->setDocumentMode(true);
  tabs->setAccessibleName(name);
  tabs->tabBar()->setAccessibleName(name);
  for (const auto& [page, title] : pages) tabs->addTab(page, title);
  return tabs;
}

}  // namespace

EditorPage::EditorPage(Document& document, QWidget* parent)
    : QWidget(parent),
      document_(document),
      selection_(document),
      playback_(document),
      graph_(new GraphView(document, selection_, playback_)),
      timeline_(new TimelineView),
      cuts_(new CutsPanel(document, selection_)),
      sweeps_(new SweepPanel(document)),
      form_(new PlanForm(document)),
      search_(new QLineEdit),
      overlay_(new QComboBox),
      devices_(new DeviceMap(document, selection_)) {
  make_edit_actions();
  make_view_actions();
  make_playback_actions();
  QWidget* side = side_ = make_side();
  QWidget* graph = graph_card_ = make_graph_card();
  charts_ = make_charts();
  tables_ = make_tables();
  QSplitter* views = make_splitter("views", Qt::Vertical, {graph, charts_, tables_}, {4200, 3700, 2100});
  QSplitter* halves = make_splitter("halves", Qt::Horizontal, {side, views}, {side->minimumWidth() * 5 / 4, 1});
  halves->setStretchFactor(1, 1);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->addWidget(halves);
  setFocusProxy(graph_);
  link_timeline();

  connect(graph_, &GraphView::failed, this, &EditorPage::failed);
  connect(graph_, &GraphView::laid_out, this, &EditorPage::update_actions);
  connect(&document, &Document::changed, this, &EditorPage::update_actions);
  connect(&document, &Document::changed, this, &EditorPage::show_panes);
  connect(findChild<PlanForPanel*>(), &PlanForPanel::answered, graph_, qOverload<>(&QWidget::setFocus));
  connect(form_, &PlanForm::entered, graph_, qOverload<>(&QWidget::setFocus));
  connect(&selection_, &Selection::selected_changed, this, &EditorPage::update_actions);
  connect(&playback_, &Playback::changed, this, &EditorPage::update_actions);
  connect(&document, &Document::opened, this, [this] {
    search_->clear();
    timeline_->fit();
  });
  update_actions();
  show_panes();
}

// The views refer to the selection and the playback, which as members would go before them.
EditorPage::~EditorPage() {
  document_.disconnect(this);
  selection_.disconnect(this);
  graph_->disconnect(this);
  delete findChild<QSplitter*>("halves");
}

QWidget* EditorPage::make_side() {
  QScrollArea* form = scrolled(form_);
  form->setMinimumHeight(4 * fontMetrics().height());
  QSplitter* parts = make_splitter("side", Qt::Vertical, {form, new Inspector(document_, selection_)},
                                   {form_->sizeHint().height() + 2, 1});
  parts->setStretchFactor(1, 1);
  connect(&form_->more_button(), &QToolButton::clicked, this, [this, parts] {
    const int wanted = std::min(form_->sizeHint().height() + 2, parts->height() * 3 / 4);
    parts->setSizes({wanted, parts->height() - parts->handleWidth() - wanted});
  });
  auto* side = new QWidget;
  side->setMinimumWidth(fontMetrics().horizontalAdvance('n') * 24);
  auto* column = new QVBoxLayout(side);
  column->setContentsMargins({});
  column->setSpacing(parts->handleWidth());
  QPushButton* plan = make_button(action("plan_anew"));
  make_primary(plan);
  QToolButton* more = make_more_button(tr("More ways to plan"));
  more->setObjectName("more_planning");
  auto* menu = new QMenu(more);
  menu->addActions({action("ask"), action("measure_again"), action("baseline")});
  connect(more, &QToolButton::clicked, menu,
          [more, menu] { menu->popup(more->mapToGlobal(more->rect().bottomLeft())); });
  QWidget* buttons = on_card(new QWidget);
  buttons->setObjectName("planning");
  auto* row = new QHBoxLayout(buttons);
  row->setContentsMargins(10, 6, 10, 6);
  row->addWidget(plan, 1);
  row->addWidget(more);
  column->addWidget(new PlanForPanel(document_), 1);
  column->addWidget(new Prediction(document_));
  column->addWidget(buttons);
  column->addWidget(parts, 1);
  return side;
}

QWidget* EditorPage::make_graph_card() {
  search_->setObjectName("search");
  search_->setAccessibleName(tr("Search nodes"));
  search_->setPlaceholderText(tr("Search nodes"));
  search_->setToolTip(tr("By name, operator or module. Enter goes to the next match."));
  search_->setClearButtonEnabled(true);
  search_->setMinimumWidth(fontMetrics().horizontalAdvance('n') * 12);
  search_->setMaximumWidth(fontMetrics().horizontalAdvance('n') * 26);
  overlay_->setObjectName("overlay");
  overlay_->setAccessibleName(tr("Colour by"));
  overlay_->setToolTip(tr("Colour by"));
  overlay_->addItems({tr("Stages"), tr("Time"), tr("Memory")});
  connect(overlay_, &QComboBox::currentIndexChanged, this,
          [this](int index) { graph_->set_overlay(static_cast<GraphView::Overlay>(index)); });

  QLabel* status = make_note();
  status->setObjectName("graph_status");
  status->setContentsMargins(12, 1, 12, 4);
  status->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  const auto show_status = [this, status] {
    status->setText(graph_->status());
    graph_->setAccessibleDescription(status->text());
  };
  show_status();
  connect(graph_, &GraphView::status_changed, status, show_status);
  connect(search_, &QLineEdit::textChanged, status, [this, show_status](const QString& text) {
    graph_->search(text);
    show_status();
  });

  auto* header = new QHBoxLayout;
  header->setContentsMargins(6, 4, 6, 0);
  header->setSpacing(6);
  header->addWidget(make_tools(
      {action("undo"), action("redo"), nullptr, action("split"), action("merge"), action("pin"), action("balance")}));
  header->addStretch();
  header->addWidget(search_, 1);
  header->addWidget(overlay_);
  QToolBar* view_tools = make_tools({action("collapse"), action("expand"), action("fit")});
  header->addWidget(view_tools);
  QWidget* card = on_card(new QWidget);
  view_tools->addWidget(make_fill_button(card));
  auto* column = new QVBoxLayout(card);
  column->setContentsMargins({});
  column->setSpacing(0);
  column->addLayout(header);
  column->addWidget(graph_, 1);
  column->addWidget(new CostStrip(document_, selection_));
  column->addWidget(status);
  return card;
}

QTabWidget* EditorPage::make_charts() {
  QTabWidget* tabs =
      make_tabs(tr("Charts"),
                {{timeline_, tr("Timeline")}, {cuts_, tr("Cuts")}, {sweeps_, tr("Sweeps")}, {devices_, tr("Devices")}});
  QToolBar* playback =
      make_tools({action("step_back"), action("play"), action("step_forward"), action("end_playback")});
  playback->addWidget(make_fill_button(tabs));
  playback->setContentsMargins(0, 0, 6, 0);
  tabs->setCornerWidget(playback);
  return tabs;
}

QTabWidget* EditorPage::make_tables() {
  QWidget* stages = on_card(new QWidget);
  auto* margins = new QVBoxLayout(stages);
  margins->setContentsMargins(8, 0, 0, 0);
  stages->setFocusProxy(new StageTable(document_, selection_));
  margins->addWidget(stages->focusProxy());
  auto* problems = new ProblemsPanel(document_, selection_);
  QTabWidget* tabs = make_tabs(
      tr("Tables"), {{stages, tr("Stages")}, {new AlternativesPanel(document_), tr("Alternatives")}, {problems, {}}});
  QToolBar* corner = make_tools({});
  corner->addWidget(make_fill_button(tabs));
  corner->setContentsMargins(0, 0, 6, 0);
  tabs->setCornerWidget(corner);
  const auto show_count = [tabs, problems] {
    const std::vector<Problem>& found = problems->problems();
    const bool grave = !found.empty() && found.front().severity <= Problem::Severity::warning;
    tabs->setTabText(tabs->indexOf(problems), found.empty() ? tr("Problems") : tr("Problems (%1)").arg(found.size()));
    tabs->setTabIcon(tabs->indexOf(problems), grave ? problems->icon_of(found.front().severity) : QIcon());
  };
  connect(problems, &ProblemsPanel::problems_changed, tabs, show_count);
  show_count();
  return tabs;
}

void EditorPage::link_timeline() {
  const auto show_plan = [this, last = std::pair<SnapshotPtr, SnapshotPtr>()]() mutable {
    const SnapshotPtr shown = document_.snapshot(), baseline = document_.baseline();
    if (std::exchange(last, {shown, baseline}) == std::pair(shown, baseline)) return;
    std::vector<TimelineTrack> tracks;
    for (const auto& [it, heading] : {std::pair(shown, tr("This plan")), std::pair(baseline, tr("Baseline"))}) {
      if (!it) continue;
      tracks.push_back(TimelineTrack::of({it, &it->simulation.trace}, it->simulation.step_seconds, it->plan));
      tracks.back().heading = heading;
    }
    if (shown != document_.committed() && document_.previewed().isEmpty())
      return timeline_->follow_tracks(std::move(tracks), {shown, &shown->simulation});
    timeline_->show_tracks(std::move(tracks), {shown, &shown->simulation}, shown->memory_limit(),
                           shown->profile().machine.estimated);
    timeline_->set_lit_stage(selection_.lit_stage());
  };
  auto first = show_plan;
  first();
  connect(&document_, &Document::changed, timeline_, show_plan);
  connect(&selection_, &Selection::changed, timeline_, [this] { timeline_->set_lit_stage(selection_.lit_stage()); });
  connect(&playback_, &Playback::changed, timeline_, [this] { timeline_->set_cursor_time(playback_.time()); });
  connect(timeline_, &TimelineView::stage_hovered, this,
          [this](int stage) { selection_.hover(Subject::of_stage(stage)); });
  connect(timeline_, &TimelineView::stage_clicked, this,
          [this](int stage) { selection_.select(Subject::of_stage(stage)); });
  connect(timeline_, &TimelineView::sought, &playback_, &Playback::seek);
}

void EditorPage::show_view(View view) {
  if (view == View::devices) return charts_->setCurrentWidget(devices_);
  const int index = static_cast<int>(view);
  (index < kChartViews ? charts_ : tables_)->setCurrentIndex(index % kChartViews);
}

void EditorPage::showEvent(QShowEvent* /*event*/) { update_actions(); }

void EditorPage::hideEvent(QHideEvent* /*event*/) {
  playback_.pause();
  update_actions();
}

// These keys come up from whichever view has the focus and no use for them.
void EditorPage::keyPressEvent(QKeyEvent* event) {
  if (is_enter(event->key()) && search_->hasFocus()) {
    graph_->go_to_match(event->modifiers().testFlag(Qt::ShiftModifier) ? -1 : 1);
  } else if (event->key() == Qt::Key_Escape && search_->hasFocus()) {
    search_->clear();
    graph_->setFocus();
  } else if (event->key() == Qt::Key_Escape && filling_ != nullptr) {
    fill_with(nullptr);
  } else if (event->key() == Qt::Key_Escape) {
    selection_.select({});
    playback_.stop();
  } else if (event->key() == Qt::Key_Space && (graph_->hasFocus() || timeline_->hasFocus())) {
    action("play")->trigger();
  } else {
    QWidget::keyPressEvent(event);
  }
}

QList<QSplitter*> EditorPage::splitters() const {
  return {findChild<QSplitter*>("halves"), findChild<QSplitter*>("side"), findChild<QSplitter*>("views"),
          findChild<QSplitter*>("cut_halves")};
}

QByteArray EditorPage::save_layout() const {
  if (lecture_) return own_layout_;
  QVariantMap layout{{"charts", charts_->currentIndex()},
                     {"tables", tables_->currentIndex()},
                     {"more", form_->more_button().isChecked()},
                     {"line", fontMetrics().height()}};
  for (const QSplitter* splitter : splitters()) layout[splitter->objectName()] = splitter->saveState();
  for (const QAction* shown :
       {action("shapes"), action("critical_path"), action("fold_views"), action("fold_devices"), action("by_stage")})
    layout[shown->objectName()] = shown->isChecked();
  QByteArray bytes;
  QDataStream stream(&bytes, QIODevice::WriteOnly);
  stream << kLayoutVersion << layout;
  return bytes;
}

void EditorPage::restore_layout(const QByteArray& bytes) {
  QDataStream stream(bytes);
  int version = 0;
  stream >> version;
  if (version != kLayoutVersion) return;
  QVariantMap layout;
  stream >> layout;
  charts_->setCurrentIndex(layout["charts"].toInt());
  tables_->setCurrentIndex(layout["tables"].toInt());
  form_->more_button().setChecked(layout["more"].toBool());
  // The side panel's sizes were chosen for its text, whose size goes with the language and the projector.
  const bool same_text = layout["line"].toInt() == fontMetrics().height();
  for (QSplitter* splitter : splitters()) {
    if (same_text || !splitter->isAncestorOf(form_))
      splitter->restoreState(layout[splitter->objectName()].toByteArray());
  }
  for (QAction* shown :
       {action("shapes"), action("critical_path"), action("fold_views"), action("fold_devices"), action("by_stage")})
    shown->setChecked(layout.value(shown->objectName(), shown->isChecked()).toBool());
}

QList<Figure> EditorPage::figures() const {
  QList<Figure> figures{graph_->figure(), timeline_->figure(), devices_->figure()};
  if (cuts_->up_to_date()) figures << cuts_->diagram().figure();
  if (sweeps_->up_to_date()) figures << sweeps_->figure();
  return figures;
}

}  // namespace stagecraft::gui
