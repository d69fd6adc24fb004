#pragma once

#include <QHBoxLayout>
#include <QPushButton>

#include "app/gui/common/wording.h"

namespace stagecraft::gui {

/// A button for each fix that a message offers.
class OfferRow : public QWidget {
 public:
  OfferRow() { (new QHBoxLayout(this))->setContentsMargins({}); }

  void show_offers(const QList<Offer>& offers) {
    // Later, since this may be a call from one of them.
    for (QPushButton* old : findChildren<QPushButton*>()) {
      old->setParent(nullptr);
      old->deleteLater();
    }
    for (const Offer& offer : offers) {
      auto* button = new QPushButton(QString(offer.text).replace('&', "&&"));
      button->setObjectName("offer");
      connect(button, &QPushButton::clicked, button, offer.act);
      layout()->addWidget(button);
    }
  }
};

}  // namespace stagecraft::gui
