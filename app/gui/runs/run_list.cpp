#include "app/gui/runs/run_list.h"

#include <QSet>
#include <QStandardPaths>

#include "app/gui/common/preferences.h"
#include "core/base/error.h"

namespace stagecraft::gui {
namespace {

constexpr int kFollowMilliseconds = 500;
constexpr int kScanMilliseconds = 3000;
constexpr int kListSliceMilliseconds = 20;

bool holds_run(const QString& folder) {
  return QDir(folder).exists(kStatusFile) || QDir(folder).exists(kRemoteFile) ||
         (QFileInfo(folder).isDir() && Launch(folder).exists());
}

}  // namespace

QString runs_folder() {
  QString folder = preference::runs_folder.get();
  if (folder.isEmpty())
    folder = QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) + "/stagecraft/runs";
  std::error_code ignored;
  const auto real = std::filesystem::weakly_canonical(QDir(folder).absolutePath().toStdString(), ignored);
  return real.empty() ? folder : QString::fromStdString(real.string());
}

QString new_run_folder(const std::string& model) {
  const QString name = QFileInfo(QString::fromStdString(model)).completeBaseName();
  const QString stem = runs_folder() + '/' + name + QDateTime::currentDateTime().toString("-yyyyMMdd-HHmmss");
  QString path = stem;
  for (int copy = 2; QFileInfo::exists(path); ++copy) path = stem + '-' + QString::number(copy);
  return path;
}

QString run_folder_at(const QString& path) {
  const QFileInfo info(path);
  const QStringList own_files{kStatusFile, kMetricsFile, kTraceFile, kLogFile, kWeightsFile};
  const QString folder = own_files.contains(info.fileName()) ? info.canonicalPath() : info.canonicalFilePath();
  return info.exists() && holds_run(folder) ? folder : QString();
}

RunList::RunList(QObject* parent) : QObject(parent) {
  connect(&follow_, &QTimer::timeout, this, [this] {
    for (Run* run : QList(runs_)) {
      if (run->active()) run->refresh();
    }
  });
  connect(&scan_, &QTimer::timeout, this, &RunList::scan);
  follow_.start(kFollowMilliseconds);
  scan();
}

Run* RunList::find(const QString& folder) const {
  const auto found = std::ranges::find(runs_, folder, &Run::folder);
  return found == runs_.end() ? nullptr : *found;
}

Run& RunList::add(Run* run) {
  runs_.insert(std::ranges::lower_bound(runs_, run->created(), std::greater(), &Run::created), run);
  connect(run, &Run::changed, this, [this, run] { emit changed(*run); });
  connect(run, &Run::ended, this, [this, run] { emit ended(*run); });
  return *run;
}

void RunList::drop(Run* run) {
  runs_.removeAll(run);
  run->disconnect(this);
  run->deleteLater();
}

void RunList::scan() {
  QSet<QString> folders;
  for (const QString& folder : preference::other_runs.get()) folders << folder;
  for (const QFileInfo& entry : QDir(runs_folder()).entryInfoList(QDir::Dirs | QDir::NoDotAndDotDot)) {
    folders << entry.canonicalFilePath();
  }
  const QList<Run*> before = runs_;
  for (Run* run : before) {
    if ((folders.remove(run->folder()) || run->active()) && QFileInfo::exists(run->folder())) {
      run->refresh();
    } else {
      drop(run);
    }
  }
  // Hundreds of runs come in by slices, so that the window appears at once.
  const QDeadlineTimer deadline(kListSliceMilliseconds);
  bool more = false;
  for (const QString& folder : std::as_const(folders)) {
    if (!holds_run(folder)) continue;
    add(new Run(folder, this));
    more = deadline.hasExpired();
    if (more) break;
  }
  scan_.start(more ? kListSliceMilliseconds : kScanMilliseconds);
  if (runs_ != before) emit listed();
}

Run& RunList::start(const Settings& plan, const QStringList& target_options) {
  const QString folder = new_run_folder(plan.model);
  if (!QDir().mkpath(folder)) {
    throw InputError(
        tr("%1 cannot be created. Choose another folder for runs on the Recipe page.").arg(folder).toStdString());
  }
  auto run = std::make_unique<Run>(folder, this);
  try {
    run->start(plan, target_options);
  } catch (const InputError&) {
    Launch(folder).forget();
    QDir().rmdir(folder);
    throw;
  }
  Run& added = add(run.release());
  emit listed();
  return added;
}

Run& RunList::open(const QString& folder) {
  if (Run* known = find(folder)) return *known;
  Run& run = add(new Run(folder, this));
  if (is_from_elsewhere(run)) preference::other_runs.set(preference::other_runs.get() << folder);
  emit listed();
  return run;
}

bool RunList::is_from_elsewhere(const Run& run) { return QFileInfo(run.folder()).path() != runs_folder(); }

void RunList::remove(Run& run) {
  if (!is_from_elsewhere(run)) {
    if (run.active() || !QFile::moveToTrash(run.folder())) {
      throw InputError(tr("%1 cannot be moved to the trash. Stop the run, or delete the folder yourself.")
                           .arg(run.folder())
                           .toStdString());
    }
    Launch(run.folder()).forget();
  }
  QStringList others = preference::other_runs.get();
  others.removeAll(run.folder());
  preference::other_runs.set(others);
  drop(&run);
  emit listed();
}

}  // namespace stagecraft::gui
