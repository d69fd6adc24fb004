#pragma once

#include <QWidget>

#include "app/gui/pages/recipe/training.h"

class QLabel;
class QPlainTextEdit;

namespace stagecraft::gui {

class LivePlot;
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
  QWidget* make_settings_card(const QString& title, Group group);
  QWidget* make_launch_card();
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
