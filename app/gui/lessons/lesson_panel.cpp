#include "app/gui/lessons/lesson_panel.h"

#include <QCheckBox>
#include <QGridLayout>
#include <QPushButton>
#include <QScrollArea>
#include <QScrollBar>
#include <QTimer>

#include "app/gui/widgets/card.h"
#include "app/gui/widgets/controls.h"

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
  text->addWidget(make_question());
  text->addWidget(make_task());
  text->addWidget(formula_box_ = make_formula());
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
  everything_ = new QCheckBox(tr("Show all controls"));
  everything_->setObjectName("lesson_everything");
  auto* option = new QHBoxLayout;
  option->setContentsMargins(kMargin, 4, kMargin, 0);
  option->addWidget(everything_);
  column->addLayout(option);
  column->addLayout(make_buttons());
  connect(everything_, &QCheckBox::toggled, this, &LessonPanel::lecture_changed);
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

std::optional<Lecture> LessonPanel::lecture() const {
  return shown_ != nullptr && !everything_->isChecked() ? std::optional(shown_->lecture) : std::nullopt;
}

QWidget* LessonPanel::make_question() {
  question_box_ = new QWidget;
  QVBoxLayout* column = make_box(question_box_);
  question_ = add_text(column, "lesson_question");
  choices_ = new QWidget;
  (new QVBoxLayout(choices_))->setContentsMargins({});
  column->addWidget(choices_);
  reply_ = add_text(column, "lesson_reply");
  return question_box_;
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
  connect(again, &QPushButton::clicked, this, [this] { course_.start_over(); });
  connect(previous_, &QPushButton::clicked, this, [this] { course_.open(course_.current() - 1); });
  connect(next_, &QPushButton::clicked, this, [this] {
    const int next = course_.current() + 1;
    next > 0 && next < count_of(lessons()) ? course_.open(next) : emit finished();
  });
  return row;
}

void LessonPanel::show_lesson() {
  const int index = course_.current();
  setVisible(course_.lesson() != nullptr);
  if (std::exchange(shown_, course_.lesson()) != course_.lesson()) {
    qDeleteAll(choices_->findChildren<QPushButton*>());
    for (int choice = 0; shown_ != nullptr && choice < count_of(shown_->choices); ++choice) {
      QPushButton* button = add_button(choices_->layout(), qPrintable(QString("lesson_choice_%1").arg(choice)),
                                       without_mnemonic(shown_->choices[choice].text.translated()));
      button->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
      connect(button, &QPushButton::clicked, this, [this, choice] { course_.predict(choice); });
    }
    emit lecture_changed();
  }
  if (shown_ == nullptr) return;
  const Lesson& lesson = *shown_;
  QString place = colored(index < 0 ? tr("From a file") : tr("Lesson %1 of %2").arg(index + 1).arg(lessons().size()),
                          muted_color(palette()));
  if (index >= 0 && course_.is_done(index)) place += " &nbsp;" + colored(tr("✓ Done"), good_color(palette()));
  place_->setText(place);
  title_->setText(lesson.title.html());
  QString idea;
  for (const Lesson::Text& text : lesson.idea) idea += paragraph(text.html());
  idea_->setText(idea);
  previous_->setEnabled(index > 0);
  next_->setText(index >= 0 && index + 1 < count_of(lessons()) ? tr("Next") : tr("Finish"));
  show_question(lesson);
  show_task(lesson, *document_.snapshot());
  show_advice(lesson, *document_.committed());
  if (lesson.figure != nullptr) show_formula(lesson, *document_.snapshot());
}

void LessonPanel::show_question(const Lesson& lesson) {
  const bool asks = course_.awaits_prediction();
  const int choice = course_.attempt().choice;
  question_box_->setVisible(!lesson.choices.empty());
  choices_->setVisible(asks);
  reply_->setVisible(choice >= 0);
  task_box_->setVisible(!asks);
  // It would give the answer away.
  formula_box_->setVisible(!asks && lesson.figure != nullptr);
  QPalette colors = palette();
  if (asks) colors.setColor(QPalette::Base, tint(colors, series_color(1), 0.18F));
  question_box_->setPalette(colors);
  question_->setText(paragraph(tr("<b>Predict:</b> %1").arg(lesson.question.html())));
  if (choice < 0) return;
  const bool right = choice == lesson.answer;
  const QString verdict = colored((right ? "✓ " : "✗ ") + lesson.choices[choice].text.html(),
                                  right ? good_color(palette()) : error_color(palette()));
  reply_->setText(paragraph("<b>" + verdict + "</b><br>" + lesson.choices[choice].reply.html()));
}

QString LessonPanel::misses(const Lesson& lesson, const Snapshot& snapshot) const {
  QStringList reasons;
  for (const Lesson::Goal& goal : lesson.goals) {
    if (document_.undo_stack().index() > 0 && !goal.met_by(snapshot) && !goal.miss.english.empty())
      reasons << goal.miss.html();
  }
  return reasons.isEmpty() ? QString() : tr("<b>Not yet.</b> %1").arg(reasons.join(' '));
}

void LessonPanel::show_task(const Lesson& lesson, const Snapshot& snapshot) {
  task_->setText(paragraph(lesson.task.html()));
  QString rows;
  for (const Lesson::Goal& goal : lesson.goals) {
    const Quantity& figure = *goal.figure;
    const bool met = goal.met_by(snapshot);
    const bool explores = course_.attempt().solved;
    const QColor color = met ? good_color(palette()) : explores ? text_color(palette()) : error_color(palette());
    rows += QString("<tr><td>%1 ≤ %2</td><td align='right'><b>%3</b></td></tr>")
                .arg(figure.meaning(), figure.text_of(goal.at_most),
                     colored(figure.text_of(figure.of(snapshot)) + (met        ? "&nbsp;✓"
                                                                    : explores ? ""
                                                                               : "&nbsp;✗"),
                             color));
  }
  goals_->setText("<table width='100%' cellspacing='0'>" + rows + "</table>");
}

// From the plan without a drag's preview, so that the text does not jump about under the learner's eyes.
void LessonPanel::show_advice(const Lesson& lesson, const Snapshot& snapshot) {
  const Course::Attempt& attempt = course_.attempt();
  const bool solved = attempt.solved || (attempt.saw_solution && lesson.solved_by(snapshot));
  const int hints = attempt.hints;
  QStringList parts;
  if (solved) {
    parts << lesson.takeaway.html();
    if (!attempt.solved) parts << tr("Start over, and solve it yourself to mark it as done.");
  } else if (const QStringList broken = lesson.broken_rules(snapshot); !broken.isEmpty()) {
    parts << colored(tr("Try what you like, but the task only counts with these as they were: %1. Undo, or start over.")
                         .arg(broken.join(tr(", "))),
                     error_color(palette()));
  } else {
    parts << misses(lesson, snapshot);
    if (hints > 0) parts << tr("<b>Hint %1:</b> %2").arg(hints).arg(lesson.hints[hints - 1].html());
  }
  parts.removeAll(QString());
  const QString advice = parts.join("<br>");
  if (paragraph(advice) != advice_->text() && !advice.isEmpty()) {
    QTimer::singleShot(0, this, [this] { scroll_->ensureWidgetVisible(advice_, 0, kMargin); });  // once it has a size
  }
  advice_->setText(paragraph(advice));
  advice_->setVisible(!advice.isEmpty());
  task_->setVisible(!solved);

  const QColor color = attempt.solved ? good_color(palette()) : accent_color(palette());
  QPalette colors = palette();
  colors.setColor(QPalette::Base, tint(colors, color, 0.11F));
  task_box_->setPalette(colors);
  state_->setText(colored(attempt.solved ? tr("✓ Solved") : solved ? tr("The solution") : tr("Your task"), color));
  help_->setText(hints == count_of(lesson.hints) ? tr("Show solution") : hints > 0 ? tr("Next hint") : tr("Hint"));
  if (solved && help_->hasFocus()) next_->setFocus();  // rather than on "Start over", which comes after it
  help_->setEnabled(!solved && !course_.awaits_prediction());
  next_->setPalette({});
  next_->setFont({});
  if (attempt.solved) make_primary(next_);
}

void LessonPanel::show_formula(const Lesson& lesson, const Snapshot& snapshot) {
  const Quantity& figure = *lesson.figure;
  const QColor muted = muted_color(palette());
  const std::optional<Lesson::Comparison> comparison = lesson.compare(snapshot);
  figure_->setText(figure.meaning());
  simulated_->setText(figure.text_of(figure.of(snapshot)));
  by_formula_->setText(comparison ? figure.text_of(comparison->working.value) : "–");
  sign_->setText(!comparison ? "" : comparison->agrees() ? "=" : "≠");
  remark_->setText(comparison ? lesson.assumption.html() : tr("This lesson has no formula for that schedule."));
  remark_->setVisible(!comparison || !comparison->agrees());
  working_->setVisible(comparison.has_value());
  symbols_->setVisible(comparison.has_value());
  if (!comparison) return;
  QString lines, symbols;
  for (const Working::Line& line : comparison->working.lines) {
    lines += QString("<tr><td>%1&nbsp;</td><td>=&nbsp;</td><td>%2</td></tr><tr><td></td><td>%3</td><td>%4</td></tr>")
                 .arg(line.name.toHtmlEscaped(), line.symbols.toHtmlEscaped(), colored("=", muted),
                      colored(line.numbers.toHtmlEscaped(), muted));
  }
  for (const Quantity* symbol : comparison->working.symbols) {
    symbols +=
        QString("<tr><td>%1&nbsp;&nbsp;</td><td>%2</td></tr>").arg(symbol->name, colored(symbol->meaning(), muted));
  }
  working_->setText("<table cellspacing='0'>" + lines + "</table>");
  symbols_->setText("<table cellspacing='0'>" + symbols + "</table>");
}

}  // namespace stagecraft::gui
