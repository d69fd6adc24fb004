#pragma once

#include <QWidget>

#include "app/gui/pages/recipe/training.h"

class QFormLayout;
class QLabel;
class QPlainTextEdit;

namespace stagecraft::gui {

class LivePlot;
class SampleView;
class TargetRows;

/// What to train on, how, and where: every option of `stagecraft train` that is not the plan's.
class RecipePage : public QWidget {
  Q_OBJECT

 public:
  RecipePage(Document& document, RecipeDraft& draft, Training& training, QWidget* parent = nullptr);

  LivePlot& rate_plot() const { return *rate_; }
  void show_document();

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  QWidget* make_problem_bar();
  QWidget* make_settings_card(const QString& title, Group group);
  QWidget* make_launch_card();

  void show_rate();

  Document& document_;
  RecipeDraft& draft_;
  Training& training_;
  QWidget* cards_;
  SampleView* samples_;
  LivePlot* rate_;
  QLabel* rate_note_;
  QPlainTextEdit* command_;
  TargetRows* target_rows_ = nullptr;
  QFormLayout* launch_form_ = nullptr;
  QWidget* launcher_ = nullptr;
};

}  // namespace stagecraft::gui
