#include "app/gui/lessons/course.h"

#include "app/gui/common/preferences.h"

namespace stagecraft::gui {
namespace {

Preference<QStringList> stored_progress() { return Preference<QStringList>("lessons"); }

QString id_of(int index) { return QString::fromStdString(lessons().at(index).id); }

}  // namespace

Course::Course(Document& document, QObject* parent)
    : QObject(parent), document_(document), done_(stored_progress().get()) {
  connect(&document, &Document::changed, this, &Course::check);
  connect(&document, &Document::opened, this, [this] {
    hints_shown_ = 0;
    emit changed();
  });
}

int Course::current() const {
  if (!document_.is_exercise()) return -1;
  const auto found = std::ranges::find(lessons(), document_.committed()->profile().model, &Lesson::id);
  return found == lessons().end() ? -1 : static_cast<int>(found - lessons().begin());
}

void Course::open(int index) {
  const Lesson& lesson = lessons().at(index);
  document_.open(lesson.start, lesson.profile, tr("Lesson %1").arg(index + 1));
}

bool Course::is_done(int index) const { return done_.contains(id_of(index)); }

int Course::done_count() const {
  int count = 0;
  for (int index = 0; index < count_of(lessons()); ++index) count += is_done(index) ? 1 : 0;
  return count;
}

void Course::forget_progress() {
  done_.clear();
  stored_progress().set(done_);
  emit progress_changed();
  emit changed();
}

void Course::help() {
  if (current() < 0) return;
  const Lesson& lesson = lessons()[current()];
  if (hints_shown_ == count_of(lesson.hints))
    return document_.edit(tr("Show Solution"), [&](Settings& next) { next = lesson.solution; });
  ++hints_shown_;
  emit changed();
}

// A drag that only passes through a solution does not count.
void Course::check() {
  const int index = current();
  const SnapshotPtr before = std::exchange(checked_, document_.committed());
  // This comes before `opened`, and the new lesson may have fewer hints than were shown of the last.
  if (before && before->profile().model != checked_->profile().model) hints_shown_ = 0;
  if (before != checked_ && index >= 0 && !is_done(index) && lessons()[index].solved_by(*checked_)) {
    done_ = stored_progress().get() << id_of(index);  // with what other windows have added
    stored_progress().set(done_);
    emit progress_changed();
  }
  emit changed();
}

}  // namespace stagecraft::gui
