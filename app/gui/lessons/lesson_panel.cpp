#include "app/gui/lessons/lesson_panel.h"

#include <QGridLayout>
#include <QPushButton>
#include <QScrollArea>
#include <QScrollBar>
#include <QTimer>
#include <QToolButton>

#include "app/gui/widgets/card.h"
#include "app/gui/widgets/controls.h"
#include "app/gui/widgets/entry_list.h"

namespace stagecraft::gui {
namespace {

constexpr int kMargin = 12;
constexpr double kSmall = 0.9;

QLabel* add_text(QLayout* layout, const char* name, double scale = 1, QFont::Weight weight = QFont::Normal) {
  auto* label = new QLabel;
  label->setObjectName(name);
  label->setFont(scaled(label->font(), scale, weight));
  label->setTextFormat(Qt::RichText);
  label->setWordWrap(true);
  label->setMinimumWidth(1);
  if (layout != nullptr) layout->addWidget(label);
  return label;
}

QString colored(const QString& html, const QColor& color) {
  return "<span style='color:" + color.name() + "'>" + html + "</span>";
}

QString paragraph(const QString& html) { return "<p style='margin:0 0 6px; line-height:115%'>" + html + "</p>"; }

QVBoxLayout* make_box(QWidget* box) {
  auto* column = new QVBoxLayout(on_card(box));
  column->setContentsMargins(kMargin, 10, kMargin, 8);
  column->setSpacing(7);
  return column;
}

QPushButton* add_button(QLayout* layout, const char* name, const QString& text) {
  auto* button = new QPushButton(text);
  button->setObjectName(name);
  layout->addWidget(button);
  return button;
}

}  // namespace

LessonPanel::LessonPanel(Document& document, Course& course, QWidget* parent)
    : QWidget(parent), document_(document), course_(course), scroll_(new QScrollArea) {
  on_card(this);
  setMinimumWidth(fontMetrics().horizontalAdvance('n') * 32);
  auto* body = new QWidget;
  auto* text = new QVBoxLayout(body);
  text->setContentsMargins({});
  text->setSpacing(0);
  idea_ = add_text(text, "lesson_idea");
  idea_->setContentsMargins(kMargin, 4, kMargin, 10);
  text->addWidget(make_task());
  text->addWidget(make_formula());
  text->addStretch();
  scroll_->setAccessibleName(tr("Lesson"));
  scroll_->setFrameShape(QFrame::NoFrame);
  scroll_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  scroll_->setWidgetResizable(true);
  scroll_->setWidget(body);
  body->setBackgroundRole(QPalette::Base);

  auto* column = new QVBoxLayout(this);
  column->setContentsMargins({});
  column->setSpacing(0);
  column->addLayout(make_header());
  column->addWidget(scroll_, 1);
  column->addLayout(make_buttons());
  connect(&course, &Course::changed, this, &LessonPanel::show_lesson);
  connect(&document, &Document::opened, this, [this] { scroll_->verticalScrollBar()->setValue(0); });
  show_lesson();
}

QLayout* LessonPanel::make_header() {
  auto* header = new QVBoxLayout;
  header->setContentsMargins(kMargin, 7, kMargin, 4);
  header->setSpacing(1);
  place_ = add_text(header, "lesson_place", kSmall);
  title_ = add_text(header, "lesson_title", 1.25, QFont::Bold);
  return header;
}

QWidget* LessonPanel::make_task() {
  task_box_ = new QWidget;
  QVBoxLayout* column = make_box(task_box_);
  state_ = add_text(column, "lesson_state", 1, QFont::Bold);
  task_ = add_text(column, "lesson_task");
  goals_ = add_text(column, "lesson_goals");
  advice_ = add_text(column, "lesson_advice");
  return task_box_;
}

QWidget* LessonPanel::make_formula() {
  auto* box = new QWidget;
  QVBoxLayout* column = make_box(box);
  figure_ = add_text(column, "lesson_figure", 1, QFont::Bold);
  working_ = add_text(column, "lesson_working");
  auto* pair = new QGridLayout;
  pair->setSpacing(0);
  by_formula_ = add_text(nullptr, "lesson_formula", 1.25, QFont::Bold);
  sign_ = add_text(nullptr, "lesson_sign", 1.25);
  simulated_ = add_text(nullptr, "lesson_simulated", 1.25, QFont::Bold);
  int place = 0;
  for (QLabel* label :
       {by_formula_, sign_, simulated_, make_note(tr("by the formula")), make_note(), make_note(tr("simulated"))}) {
    label->setAlignment(Qt::AlignCenter);
    label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    label->setWordWrap(false);
    if (place >= 3) label->setFont(scaled(font(), kSmall));
    pair->addWidget(label, place / 3, place % 3);
    pair->setColumnStretch(place % 3, place % 3 == 1 ? 1 : 5);
    ++place;
  }
  column->addLayout(pair);
  remark_ = add_text(column, "lesson_remark", kSmall);
  symbols_ = add_text(column, "lesson_symbols", kSmall);
  return box;
}

QLayout* LessonPanel::make_buttons() {
  auto* row = new QHBoxLayout;
  row->setContentsMargins(kMargin, 6, kMargin, 8);
  row->setSpacing(5);
  const auto add_icon = [row](const char* name, const char* icon, const QString& text) {
    QPushButton* button = add_button(row, name, {});
    button->setIcon(make_icon(icon));
    button->setAccessibleName(text);
    button->setToolTip(text);
    return button;
  };
  help_ = add_button(row, "lesson_help", {});
  QPushButton* again = add_icon("lesson_again", "restart", tr("Start over"));
  row->addStretch();
  previous_ = add_icon("lesson_previous", "back", tr("Previous lesson"));
  next_ = add_button(row, "lesson_next", {});
  connect(help_, &QPushButton::clicked, &course_, &Course::help);
  connect(again, &QPushButton::clicked, this, [this] { course_.open(course_.current()); });
  connect(previous_, &QPushButton::clicked, this, [this] { course_.open(course_.current() - 1); });
  connect(next_, &QPushButton::clicked, this, [this] {
    const int next = course_.current() + 1;
    next < count_of(lessons()) ? course_.open(next) : emit finished();
  });
  return row;
}

void LessonPanel::show_lesson() {
  const int index = course_.current();
  setVisible(index >= 0);
  if (index < 0) return;
  const Lesson& lesson = lessons()[index];
  QString place = colored(tr("Lesson %1 of %2").arg(index + 1).arg(lessons().size()), muted_color(palette()));
  if (course_.is_done(index)) place += " &nbsp;" + colored(tr("✓ Done"), good_color(palette()));
  place_->setText(place);
  title_->setText(lesson.title.translated());
  QString idea;
  for (const Lesson::Text& text : lesson.idea) idea += paragraph(text.translated());
  idea_->setText(idea);
  previous_->setEnabled(index > 0);
  next_->setText(index + 1 < count_of(lessons()) ? tr("Next") : tr("Finish"));
  show_task(lesson, *document_.snapshot());
  show_advice(lesson, *document_.committed());
  show_formula(lesson, *document_.snapshot());
}

void LessonPanel::show_task(const Lesson& lesson, const Snapshot& snapshot) {
  task_->setText(paragraph(lesson.task.translated()));
  QString rows;
  for (const Lesson::Goal& goal : lesson.goals) {
    const Quantity& figure = *goal.figure;
    const bool met = goal.met_by(snapshot);
    const QColor color = met ? good_color(palette()) : error_color(palette());
    rows += QString("<tr><td>%1 ≤ %2</td><td align='right'><b>%3</b></td></tr>")
                .arg(figure.meaning(), figure.text_of(goal.at_most),
                     colored(figure.text_of(figure.of(snapshot)) + (met ? "&nbsp;✓" : "&nbsp;✗"), color));
  }
  goals_->setText("<table width='100%' cellspacing='0'>" + rows + "</table>");
}

// From the plan without a drag's preview, so that the text does not jump about under the learner's eyes.
void LessonPanel::show_advice(const Lesson& lesson, const Snapshot& snapshot) {
  const bool solved = lesson.solved_by(snapshot);
  const int hints = course_.hints_shown();
  QString advice;
  if (const QStringList broken = lesson.broken_rules(snapshot); !broken.isEmpty()) {
    advice = colored(tr("Try what you like, but the task only counts with these as they were: %1. Undo, or start over.")
                         .arg(broken.join(tr(", "))),
                     error_color(palette()));
  } else if (solved) {
    advice = lesson.takeaway.translated();
  } else if (hints > 0) {
    advice = tr("<b>Hint %1:</b> %2").arg(hints).arg(lesson.hints[hints - 1].translated());
  }
  if (paragraph(advice) != advice_->text() && !advice.isEmpty()) {
    QTimer::singleShot(0, this, [this] { scroll_->ensureWidgetVisible(advice_, 0, kMargin); });  // once it has a size
  }
  advice_->setText(paragraph(advice));
  advice_->setVisible(!advice.isEmpty());
  task_->setVisible(!solved);

  const QColor color = solved ? good_color(palette()) : accent_color(palette());
  QPalette colors = palette();
  colors.setColor(QPalette::Base, tint(colors, color, 0.11F));
  task_box_->setPalette(colors);
  state_->setText(colored(solved ? tr("✓ Solved") : tr("Your task"), color));
  help_->setText(hints == count_of(lesson.hints) ? tr("Show solution") : hints > 0 ? tr("Next hint") : tr("Hint"));
  if (solved && help_->hasFocus()) next_->setFocus();  // rather than on "Start over", which comes after it
  help_->setEnabled(!solved);
  next_->setPalette({});
  next_->setFont({});
  if (solved) make_primary(next_);
}

void LessonPanel::show_formula(const Lesson& lesson, const Snapshot& snapshot) {
  const Quantity& figure = *lesson.figure;
  const QColor muted = muted_color(palette());
  const std::optional<Lesson::Comparison> comparison = lesson.compare(snapshot);
  figure_->setText(figure.meaning());
  simulated_->setText(figure.text_of(figure.of(snapshot)));
  by_formula_->setText(comparison ? figure.text_of(comparison->working.value) : "–");
  sign_->setText(!comparison ? "" : comparison->agrees() ? "=" : "≠");
  remark_->setText(comparison ? lesson.assumption.translated() : tr("This lesson has no formula for that schedule."));
  remark_->setVisible(!comparison || !comparison->agrees());
  working_->setVisible(comparison.has_value());
  symbols_->setVisible(comparison.has_value());
  if (!comparison) return;
  QString lines, symbols;
  for (const Working::Line& line : comparison->working.lines) {
    lines += QString("<tr><td>%1&nbsp;</td><td>=&nbsp;</td><td>%2</td></tr><tr><td></td><td>%3</td><td>%4</td></tr>")
                 .arg(line.name, line.symbols, colored("=", muted), colored(line.numbers, muted));
  }
  for (const Quantity* symbol : comparison->working.symbols) {
    symbols +=
        QString("<tr><td>%1&nbsp;&nbsp;</td><td>%2</td></tr>").arg(symbol->name, colored(symbol->meaning(), muted));
  }
  working_->setText("<table cellspacing='0'>" + lines + "</table>");
  symbols_->setText("<table cellspacing='0'>" + symbols + "</table>");
}

QWidget* LessonPanel::make_list(Course& course, const std::function<void(int)>& open) {
  auto* list = new EntryList(tr("Lessons"));
  list->setObjectName("lessons");
  for (int index = 0; index < count_of(lessons()); ++index) {
    list->add(QString("%1. %2").arg(index + 1).arg(lessons()[index].title.translated()), {},
              [open, index] { open(index); });
  }
  QLabel* note = make_note();
  note->setObjectName("lesson_progress");
  auto* forget = new QToolButton;
  forget->setObjectName("forget_progress");
  forget->setText(tr("Reset"));
  forget->setToolTip(tr("Mark all lessons as not done"));
  forget->setAutoRaise(true);
  forget->setFixedHeight(note->sizeHint().height());
  auto* beside = new QWidget;
  auto* row = new QHBoxLayout(beside);
  row->setContentsMargins({});
  row->addWidget(note, 1);
  row->addWidget(forget);

  const auto show_progress = [&course, list, note, forget] {
    const int done = course.done_count();
    note->setText(done == 0 ? tr("simulated, with no training") : tr("%1 of %2 done").arg(done).arg(list->count()));
    forget->setVisible(done > 0);
    for (int index = 0; index < list->count(); ++index) {
      const QString summary = lessons()[index].summary.translated();
      EntryList::set_detail(*list->item(index), course.is_done(index) ? "✓ " + summary : summary,
                            course.is_done(index) ? good_color(list->palette()) : QColor());
    }
  };
  connect(forget, &QToolButton::clicked, &course, &Course::forget_progress);
  connect(&course, &Course::progress_changed, list, show_progress);
  show_progress();
  return make_card(tr("Lessons"), beside, list);
}

}  // namespace stagecraft::gui
