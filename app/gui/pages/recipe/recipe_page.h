#pragma once

#include <QWidget>

#include "app/gui/pages/recipe/training.h"

class QLabel;
class QPlainTextEdit;

namespace stagecraft::gui {

class LivePlot;
class RecipeForm;
class SampleView;

/// What to train on, how, and where: every option of `stagecraft train` that is not the plan's.
class RecipePage : public QWidget {
  Q_OBJECT

 public:
  RecipePage(Document& document, RecipeDraft& draft, Training& training, QWidget* parent = nullptr);

  LivePlot& rate_plot() const { return *rate_; }

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  QWidget* make_problem_bar();
  QWidget* make_data_card();
  QWidget* make_loss_card();
  QWidget* make_optimizer_card();
  QWidget* make_run_card();
  QWidget* make_launch_card();
  /// Hides the control's row for the zoo's models, which leave nothing open.
  void show_for_exports(RecipeForm& form, QWidget* control);
  void show_document();
  void show_rate();

  Document& document_;
  RecipeDraft& draft_;
  Training& training_;
  QWidget* cards_;
  SampleView* samples_;
  LivePlot* rate_;
  QLabel* rate_note_;
  QPlainTextEdit* command_;
};

}  // namespace stagecraft::gui
