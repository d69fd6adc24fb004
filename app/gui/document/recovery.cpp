#include "app/gui/document/recovery.h"

#include <QDir>
#include <QSettings>
#include <QStandardPaths>
#include <QUuid>

#include "app/gui/common/wording.h"
#include "core/api/open.h"
#include "core/api/snapshot.h"
#include "core/base/error.h"
#include "core/planner/edits.h"

namespace stagecraft::gui {
namespace {

constexpr int kDelay = 150;  // milliseconds, so that a held key writes a few drafts and not hundreds

QString lock_of(const QString& file) { return file + ".lock"; }
/// Holds what a plan file has no place for: the document's title and path.
QString label_of(const QString& file) { return file + ".ini"; }

void remove_draft(const QString& file) {
  QFile::remove(file);
  QFile::remove(label_of(file));
}

}  // namespace

Recovery::Recovery(Document& document, QObject* parent)
    : QObject(parent),
      document_(document),
      folder_(QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) + "/stagecraft/drafts"),
      file_(folder_ + '/' + QUuid::createUuid().toString(QUuid::Id128) + ".json"),
      lock_(lock_of(file_)) {
  delay_.setSingleShot(true);
  delay_.setInterval(kDelay);
  connect(&delay_, &QTimer::timeout, this, &Recovery::write);
  connect(&document, &Document::changed, this, [this] {
    if (!delay_.isActive()) delay_.start();
  });
  connect(&document, &Document::requested, this, [this] { restoring_.clear(); });
  connect(&document, &Document::opened, this, [this] {
    write();
    if (!restoring_.isEmpty() && written_) remove_draft(restoring_);
    restoring_.clear();
  });
}

Recovery::~Recovery() { remove_draft(file_); }

void Recovery::write() {
  const SnapshotPtr snapshot = document_.modified() ? document_.committed() : nullptr;
  if (snapshot == written_) return;
  written_.reset();
  if (!snapshot) return remove_draft(file_);
  QDir().mkpath(folder_);
  if (!lock_.isLocked()) lock_.tryLock();
  QSettings label(label_of(file_), QSettings::IniFormat);
  label.setValue("title", document_.title());
  label.setValue("path", document_.path());
  label.sync();
  Settings draft = plan_file_of(*snapshot);
  draft.model = snapshot->request.model;  // an opened profile is opened again, and not measured anew
  try {
    write_plan(file_.toStdString(), draft);
    written_ = snapshot;
  } catch (const InputError& error) {
    if (std::exchange(warned_, true)) return;
    emit document_.failed(tr("Unsaved edits would not survive a crash: %1").arg(message_of(error)));
  }
}

std::vector<Draft> Recovery::abandoned() const {
  std::vector<Draft> drafts;
  for (const QFileInfo& file : QDir(folder_).entryInfoList({"*.json"}, QDir::Files, QDir::Time)) {
    QLockFile lock(lock_of(file.filePath()));
    lock.setStaleLockTime(0);  // only its process's end makes a lock stale
    if (!lock.tryLock()) continue;
    const QSettings label(label_of(file.filePath()), QSettings::IniFormat);
    drafts.push_back({file.filePath(), label.value("title").toString(), file.lastModified()});
  }
  return drafts;
}

void Recovery::restore(const Draft& draft) {
  try {
    const QSettings label(label_of(draft.file), QSettings::IniFormat);
    document_.open_draft(read_plan(draft.file.toStdString()), label.value("path").toString());
    restoring_ = draft.file;
  } catch (const InputError& error) {
    emit document_.failed(message_of(error));
  }
}

void Recovery::discard(const Draft& draft) { remove_draft(draft.file); }

}  // namespace stagecraft::gui
