#pragma once

#include <QFrame>
#include "app/gui/widgets/offer_row.h"

class QLabel;

namespace stagecraft::gui {

/// The one place for errors and news: a strip across the window that blocks nothing. A new message replaces the last.
class Banner : public QFrame {
  Q_OBJECT

 public:
  explicit Banner(QWidget* parent = nullptr);

  void show_error(const QString& message);
  /// Beside the error that is shown.
  void show_offers(const QList<Offer>& offers) { offers_->show_offers(offers); }
  /// Something that went well.
  void show_news(const QString& message);
  /// Empty while the banner is hidden.
  QString message() const;

 private:
  void show_as(const QString& icon, const QColor& color, const QString& message);

  QLabel* icon_;
  QLabel* label_;
  OfferRow* offers_ = new OfferRow;
};

}  // namespace stagecraft::gui
