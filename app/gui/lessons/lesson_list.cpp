#include "app/gui/lessons/lesson_list.h"

#include <QToolButton>
#include "app/gui/lessons/lesson_panel.h"
#include "app/gui/widgets/card.h"
#include "app/gui/widgets/entry_list.h"

namespace stagecraft::gui {

QWidget* make_lesson_list(Course& course, const std::function<void(int)>& open) {
  auto* list = new EntryList(LessonPanel::tr("Lessons"));
  list->setObjectName("lessons");
  for (int index = 0; index < count_of(lessons()); ++index) {
    list->add(QString("%1. %2").arg(index + 1).arg(lessons()[index].title.translated()), {},
              [open, index] { open(index); });
  }
  QLabel* note = make_note();
  note->setObjectName("lesson_progress");
  auto* forget = new QToolButton;
  forget->setObjectName("forget_progress");
  forget->setText(LessonPanel::tr("Reset"));
  forget->setToolTip(LessonPanel::tr("Mark all lessons as not done"));
  forget->setAutoRaise(true);
  forget->setFixedHeight(note->sizeHint().height());
  auto* beside = new QWidget;
  auto* row = new QHBoxLayout(beside);
  row->setContentsMargins({});
  row->addWidget(note, 1);
  row->addWidget(forget);

  const auto show_progress = [&course, list, note, forget] {
    const int done = course.done_count();
    note->setText(done == 0 ? LessonPanel::tr("simulated, with no training")
                            : LessonPanel::tr("%1 of %2 done").arg(done).arg(list->count()));
    forget->setVisible(done > 0);
    for (int index = 0; index < list->count(); ++index) {
      const QString summary = lessons()[index].summary.translated();
      EntryList::set_detail(*list->item(index), course.is_done(index) ? "✓ " + summary : summary,
                            course.is_done(index) ? good_color(list->palette()) : QColor());
    }
  };
  QObject::connect(forget, &QToolButton::clicked, &course, &Course::forget_progress);
  QObject::connect(&course, &Course::progress_changed, list, show_progress);
  show_progress();
  return make_card(LessonPanel::tr("Lessons"), beside, list);
}

}  // namespace stagecraft::gui
