#include "app/gui/lessons/course.h"

#include "app/gui/common/preferences.h"
#include "core/base/files.h"

namespace stagecraft::gui {
namespace {

Preference<QStringList> stored_progress() { return Preference<QStringList>("lessons"); }

QString id_of(int index) { return QString::fromStdString(lessons().at(index).id); }

}  // namespace

Course::Course(Document& document, QObject* parent)
    : QObject(parent), document_(document), done_(stored_progress().get()) {
  connect(&document, &Document::changed, this, &Course::check);
  connect(&document, &Document::opened, this, [this] {
    attempt_ = {};
    if (lesson() != nullptr) document_.set_title(title());
    emit changed();
  });
}

const Lesson* Course::lesson() const {
  if (!document_.is_exercise()) return nullptr;
  if (current() >= 0) return &lessons()[current()];
  const auto found = std::ranges::find(own_, document_.committed()->profile().model,
                                       [](const Lesson& it) { return it.profile.model; });
  return found == own_.end() ? nullptr : &*found;
}

int Course::current() const {
  if (!document_.is_exercise()) return -1;
  const auto found = std::ranges::find(lessons(), document_.committed()->profile().model, &Lesson::id);
  return found == lessons().end() ? -1 : static_cast<int>(found - lessons().begin());
}

QString Course::title() const {
  return current() >= 0 ? tr("Lesson %1").arg(current() + 1) : lesson()->title.translated();
}

void Course::begin(const Lesson& lesson) { document_.open(lesson.start, lesson.profile, lesson.title.translated()); }

void Course::open(int index) { begin(lessons().at(index)); }

void Course::start_over() {
  if (lesson() != nullptr) begin(*lesson());
}

void Course::open_file(const QString& path) {
  Lesson lesson = parse_lesson(read_file(path.toStdString()), path.toStdString());
  // The teacher learns of a fault now, and not the class.
  const auto costs = std::make_shared<Measurement>(lesson.profile);
  const Snapshot start = plan_request(lesson.start, costs), solution = plan_request(lesson.solution, costs);
  for (const Lesson::Formula& formula : lesson.formulas) work_out(formula.lines, *lesson.figure, start);
  if (lesson.solved_by(start) || !lesson.solved_by(solution)) {
    throw InputError((lesson.solved_by(start)
                          ? tr("%1: its plan meets the goals before anything is changed.")
                          : tr("%1: its solution misses a goal, or changes a setting that is not free."))
                         .arg(path)
                         .toStdString());
  }
  // The file may be opened again after an edit.
  lesson.profile.model = fmt::format("#{}", own_.size());
  begin(own_.emplace_back(std::move(lesson)));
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

void Course::predict(int choice) {
  attempt_.choice = choice;
  check();
}

void Course::help() {
  const Lesson* it = lesson();
  if (it == nullptr) return;
  if (attempt_.hints < count_of(it->hints)) {
    ++attempt_.hints;
    emit changed();
    return;
  }
  attempt_.saw_solution = true;
  document_.edit(tr("Show Solution"), [&](Settings& next) { next = it->solution; });
}

// A drag that only passes through a solution does not count.
void Course::check() {
  const Lesson* it = lesson();
  // This comes before `opened`, and the new lesson may have fewer hints than were shown of the last.
  if (const std::string id = it != nullptr ? it->profile.model : ""; std::exchange(begun_, id) != id) attempt_ = {};
  if (it != nullptr && !attempt_.solved && !attempt_.saw_solution && !awaits_prediction() &&
      it->solved_by(*document_.committed())) {
    attempt_.solved = true;
    if (current() >= 0 && !is_done(current())) {
      done_ = stored_progress().get() << id_of(current());  // with what other windows have added
      stored_progress().set(done_);
      emit progress_changed();
    }
  }
  emit changed();
}

}  // namespace stagecraft::gui
