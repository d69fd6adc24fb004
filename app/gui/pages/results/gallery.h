#pragma once

#include <QListWidget>
#include "app/gui/common/background.h"
#include "app/gui/pages/results/scores.h"

namespace stagecraft::gui {

/// Inputs with what the model made of them: pictures where there are any, and else texts.
class Gallery : public QListWidget {
  Q_OBJECT

 public:
  explicit Gallery(QWidget* parent = nullptr);

  /// Where the samples that have an index are loaded from.
  void set_source(const Settings& run, bool on_test);
  void show_outcomes(std::vector<Outcome> outcomes);
  const std::vector<Outcome>& outcomes() const { return outcomes_; }

 private:
  class Source;

  void list(const QList<QImage>& pictures);

  std::shared_ptr<Source> source_;
  std::vector<Outcome> outcomes_;
  Background loader_;
};

}  // namespace stagecraft::gui
