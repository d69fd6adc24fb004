#include <QFileDialog>
#include <QMenu>
#include "app/gui/pages/results/gallery.h"
#include "app/gui/pages/results/results_page.h"
#include "app/gui/widgets/controls.h"
#include "app/gui/widgets/exports.h"
#include "core/api/output_file.h"
#include "core/base/files.h"

namespace stagecraft::gui {

void ResultsPage::fill_exports(QMenu& menu) {
  menu.clear();
  const QDir folder(run_->folder());
  for (const auto& [name, text] : {std::pair(kModelFolder, tr("Model for Transformers…")),
                                   {kAdapterFolder, tr("Adapter for PEFT…")},
                                   {kWeightsFile, tr("Weights…")}}) {
    if (folder.exists(name))
      menu.addAction(text, this, [this, source = folder.filePath(name)] { export_copy(source); });
  }
  if (menu.isEmpty())
    menu.addAction(run_->is_remote() ? tr("Fetch the run's results for its weights")
                                     : tr("Stop the run for its weights"))
        ->setEnabled(false);
  menu.addSeparator();
  menu.addAction(tr("Scores as CSV…"), this, [this] { export_text("scores", scores_csv(*scores_)); })
      ->setEnabled(!figures().isEmpty());
  menu.addAction(tr("Samples as CSV…"), this, [this] { export_text("samples", outcomes_csv(gallery_->outcomes())); })
      ->setEnabled(!gallery_->outcomes().empty());
}

void ResultsPage::export_text(const QString& proposal, const std::string& text) {
  const QString path = ask_where_to_save(this, tr("Export"), proposal, {"CSV (*.csv)"});
  if (path.isEmpty()) return;
  try {
    check_outputs({{path.toStdString(), OutputKind::results}});
    write_file(path.toStdString(), text);
    emit reported(tr("Wrote %1.").arg(short_path(path)));
  } catch (const InputError& error) {
    emit failed(message_of(error));
  }
}

void ResultsPage::export_copy(const QString& source) {
  const QString place = QFileDialog::getExistingDirectory(this, tr("Export into"));
  if (place.isEmpty()) return;
  const QFileInfo given(source);
  const QString copy = QDir(place).filePath(given.dir().dirName() + '-' + given.fileName());
  if (QFileInfo::exists(copy) || QFileInfo(place).canonicalFilePath().startsWith(given.canonicalFilePath())) {
    emit failed(tr("%1 exists, or lies in what is copied. Choose another folder.").arg(short_path(copy)));
    return;
  }
  emit reported(tr("Copying to %1…").arg(short_path(copy)));
  auto* copier = new Background;  // its own, or a second export would stop this one
  copier->setParent(this);
  copier->ask(
      [source, copy](const std::stop_token&) {
        std::filesystem::copy(source.toStdString(), copy.toStdString(), std::filesystem::copy_options::recursive);
        return QString(copy);
      },
      [this](const QString& path) { emit reported(tr("Wrote %1.").arg(short_path(path))); },
      [this](const QString& message) { emit failed(message); });
}

}  // namespace stagecraft::gui
