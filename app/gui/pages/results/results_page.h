#pragma once

#include <QPointer>
#include <QWidget>
#include "app/gui/common/command.h"
#include "app/gui/pages/results/scores.h"
#include "app/gui/runs/run_list.h"
#include "app/gui/widgets/figure.h"

class QComboBox;
class QLabel;
class QLineEdit;
class QMenu;
class QPushButton;
class QTableWidget;

namespace stagecraft::gui {

class ConfusionMatrix;
class Gallery;

/// What a run has learnt: on its test data, class by class, and on new inputs.
class ResultsPage : public QWidget {
  Q_OBJECT

 public:
  explicit ResultsPage(RunList& runs, QWidget* parent = nullptr);

  /// Null for the newest. One that has ended is evaluated as soon as the page is on the screen.
  void select(Run* run);
  QList<Figure> figures() const;

 signals:
  void reported(const QString& news);
  void failed(const QString& message);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  QWidget* make_header();
  void list_runs();
  void show_run();
  void ask(const QStringList& arguments);
  void predict(const QString& path);
  void show_scores(std::shared_ptr<const Scores> scores);
  void show_cell(int label, int predicted);
  void show_predictions(const QJsonArray& predictions);
  // In result_exports.cpp.
  void fill_exports(QMenu& menu);
  void export_text(const QString& proposal, const std::string& text);
  void export_copy(const QString& source);

  RunList& runs_;
  QPointer<Run> run_;
  std::pair<QString, std::int64_t> evaluated_;  ///< the folder and the step that were last asked about
  std::shared_ptr<const Scores> scores_;
  QComboBox* choice_;
  QWidget* controls_;
  QPushButton* try_file_ = nullptr;
  QLineEdit* prompt_;
  QLabel* note_;
  QTableWidget* classes_;
  ConfusionMatrix* matrix_;
  Gallery* gallery_;
  QLabel* gallery_note_;
  QList<QWidget*> class_cards_;
  QPointer<Command> command_;
};

}  // namespace stagecraft::gui
