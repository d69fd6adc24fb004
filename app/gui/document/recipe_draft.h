#pragma once

#include <QMap>

#include "app/gui/document/document.h"

namespace stagecraft::gui {

/// The settings of the Recipe page as its form shows them. Each change goes to the document, but a refused one stays
/// here, because some settings work only together, such as data and its loss.
class RecipeDraft : public QObject {
  Q_OBJECT

 public:
  RecipeDraft(Document& document, QObject* parent);

  const Settings& settings() const { return draft_; }
  const Recipe& recipe() const { return draft_.recipe; }

  void change(const Change& change);
  /// For text that is no value of its field. It counts as a problem until the field is changed again.
  void refuse(const Setting& setting, const QString& why);
  bool refused(const Setting& setting) const { return typos_.contains(&setting); }
  /// Whether the document is working on a change from here, whose refusal `problem` would tell.
  bool pending() const { return sent_.has_value(); }
  void revert();
  /// Why the form is not what would be trained; empty if it is.
  QString problem() const;
  /// The changes that would fix that.
  QList<Offer> offers();

 signals:
  void changed();

 private:
  void follow_document();

  Document& document_;
  Settings draft_;
  Settings in_use_;
  std::optional<SettingValue> sent_;  ///< the page's values, while the document works on them
  Diagnostic refusal_;
  QMap<const Setting*, QString> typos_;
};

}  // namespace stagecraft::gui
