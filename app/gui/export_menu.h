#pragma once

#include <QMenu>

#include "app/gui/document/document.h"
#include "app/gui/widgets/figure.h"
#include "core/api/output_file.h"

namespace stagecraft::gui {

class RunsPage;

/// Offers what is on the screen as pictures, the plan in other programs' formats, and the shown runs' metrics.
class ExportMenu : public QMenu {
  Q_OBJECT

 public:
  ExportMenu(const Document& document, const RunsPage& runs, std::function<QList<Figure>()> figures, QWidget* parent);

 signals:
  void reported(const QString& news);
  void failed(const QString& message);

 private:
  /// Writes the file, on another thread, and returns what the user should know of it.
  using Writer = std::function<QStringList(const QString& path)>;

  void fill();
  void add_figure(const Figure& figure);
  void add_plan_files(const SnapshotPtr& snapshot);
  /// `prepare` may refuse, and comes before the question where to save.
  void add_file(const QString& text, const QString& proposal, const QString& filter, OutputKind kind,
                const std::function<Writer()>& prepare);

  const Document& document_;
  const RunsPage& runs_;
  std::function<QList<Figure>()> figures_;
};

}  // namespace stagecraft::gui
