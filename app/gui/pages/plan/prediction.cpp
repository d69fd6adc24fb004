#include "app/gui/pages/plan/prediction.h"

#include <QGridLayout>

#include "app/gui/widgets/card.h"

namespace stagecraft::gui {

Prediction::Prediction(Document& document, QWidget* parent)
    : QWidget(parent), document_(document), heading_(make_heading(tr("Predicted"))) {
  on_card(this);
  auto* grid = new QGridLayout(this);
  grid->setContentsMargins(10, 7, 10, 6);
  grid->setSpacing(0);
  heading_->setObjectName("prediction");
  heading_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  grid->addWidget(heading_, 0, 0, 1, 2);
  const std::pair<QString, QString> figures[] = {
      {tr("per step"), tr("The simulated time of one training step.")},
      {tr("samples/s"), tr("What a step trains on, divided by its time.")},
      {tr("bubble"), tr("The share of the step in which the lanes that compute are idle.")},
      {tr("peak memory"), tr("On the fullest device.")}};
  for (int index = 0; index < count_of(values_); ++index) {
    QLabel* value = values_[index] = new QLabel;
    QLabel* unit = units_[index] = make_note(figures[index].first);
    value->setFont(scaled(font(), 1.25, QFont::Bold));
    value->setContentsMargins(0, 3, 0, 0);
    unit->setFont(scaled(font(), 0.85));
    int row = 1 + index / 2 * 2;
    for (QLabel* label : {value, unit}) {
      label->setToolTip(figures[index].second);
      label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
      grid->addWidget(label, row++, index % 2);
    }
  }
  connect(&document, &Document::changed, this, &Prediction::show_document);
  show_document();
}

void Prediction::show_document() {
  const SnapshotPtr shown = document_.snapshot();
  for (QLabel* value : values_) {
    if (!shown) value->setText("–");
  }
  if (!shown) return;
  heading_->setText(shown->profile().machine.estimated ? tr("Estimated from a data sheet")
                    : shown->plan.cuda_graphs          ? tr("Predicted (CUDA graphs on)")
                                                       : tr("Predicted"));
  values_[0]->setText(seconds_text(shown->simulation.step_seconds));
  values_[1]->setText(rate_text(shown->throughput()));
  units_[1]->setText(shown->sized() ? tr("samples/s") : tr("micro-batches/s"));
  values_[2]->setText(percent_text(shown->simulation.bubble_fraction));
  values_[3]->setText(bytes_text(shown->peak_memory()) + (shown->fits() ? "" : " !"));
  QPalette colors = palette();
  if (!shown->fits()) colors.setColor(QPalette::Text, error_color(colors));
  values_[3]->setPalette(colors);
}

}  // namespace stagecraft::gui
